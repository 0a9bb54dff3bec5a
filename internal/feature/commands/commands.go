// Package commands holds the slash commands by which people look at the
// assistant and steer it. None calls a model or waits for the network.
//
// An answer holds only what its audience may see: a typed command is answered
// in the open unless it is in a DM, and in a separate agent's conversation the
// answer keeps to that agent's tickets, reminders and memory.
package commands

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/workers"
	"justin/mindsets"
	"justin/scheduler"
)

// Setup is what the commands need of the configuration.
type Setup interface {
	// ModelOf returns a mindset's own model, or "" if that is only known once it is called.
	ModelOf(id journal.MindsetID) model.Ref
	// Aliases returns the models' short names, in lower case.
	Aliases() map[string]model.Ref
	// AddMindset writes a new mindset's files and settings, and returns its ID.
	AddMindset(id, name, role string) (journal.MindsetID, error)
	// Reload puts the settings into effect. It is called outside any transaction.
	Reload() error
}

// Assistant is what the commands need of the assistant.
type Assistant interface {
	Settings() *assistant.Settings
	Mindset(tx *journal.Tx, id journal.MindsetID) (mindsets.Mindset, error)
	Viewer(m mindsets.Mindset, from journal.Conversation) forum.Viewer
	Place(id journal.MindsetID) (place chat.Place, known bool)
	Workload(id journal.ConversationID) workers.Load
	Stop(tx *journal.Tx, which assistant.WorkFilter) bool
}

type commands struct {
	Assistant
	tracker   *forum.Tracker
	scheduler *scheduler.Scheduler
	intake    *intake.Receiver
	setup     Setup
}

// New returns the commands as a feature.
func New(a Assistant, t *forum.Tracker, s *scheduler.Scheduler, in *intake.Receiver, setup Setup) assistant.Feature {
	c := commands{a, t, s, in, setup}
	type spec = chat.CommandSpec
	return assistant.Feature{Ending: forgetAfterTurn, Commands: []intake.Command{
		{Run: c.board, CommandSpec: spec{Name: "board", Help: "List the open tickets, and the week's closed ones", Private: true}},
		{Run: c.status, CommandSpec: spec{Name: "status", Help: "Show who answers here, and how the accounts are doing", Private: true}},
		{Run: c.stop, CommandSpec: spec{Name: "stop", Help: "Stop what is running here",
			Args: []chat.Arg{{Name: "all", Help: `"all" also stops the tickets that were opened from here`}}}},
		{Run: c.fresh, CommandSpec: spec{Name: "new", Help: "Start this conversation afresh"}},
		{Run: c.model, CommandSpec: spec{Name: "model", Help: "Show or set this conversation's model",
			Args: []chat.Arg{{Name: "model", Help: `provider/id, an alias, or "reset"`}}}},
		{Run: c.think, CommandSpec: spec{Name: "think", Help: "Show or set how hard the model thinks here",
			Args: []chat.Arg{{Name: "effort", Help: efforts}}}},
		{Run: c.usage, CommandSpec: spec{Name: "usage", Help: "Show what has been spent", Private: true,
			Args: []chat.Arg{{Name: "days", Help: "how many days back; 7 if left out"}}}},
		{Run: c.reminders, CommandSpec: spec{Name: "reminders", Help: "List the reminders, or cancel, pause or resume one", Private: true,
			Args: []chat.Arg{{Name: "cancel", Help: "the number of the reminder to cancel; or pause N, resume N, snooze N 2h"}}}},
		{Run: c.memory, CommandSpec: spec{Name: "memory", Help: "Show what a mindset remembers", Private: true,
			Args: []chat.Arg{{Name: "mindset", Help: "whose memory; this conversation's if left out"}}}},
		{Run: c.skills, CommandSpec: spec{Name: "skills", Help: "List the skills here, and why any are left out", Private: true}},
		{Run: c.skill, CommandSpec: spec{Name: "skill", Help: "Use a skill",
			Args: []chat.Arg{{Name: "name", Help: "one that /skills lists", Required: true}, {Name: "input", Help: "what to use it on"}}}},
		{Run: c.move, CommandSpec: spec{Name: "move", Help: "Hand a ticket to another mindset, with its context",
			Args: []chat.Arg{
				{Name: "mindset", Help: "who takes it over", Required: true},
				{Name: "ticket", Help: "its number; this thread's if left out"},
			}}},
		{Run: c.edit, CommandSpec: spec{Name: "ticket", Help: "Set a ticket's start, due date, priority or title", Private: true,
			Args: []chat.Arg{{Name: "change", Help: edits, Required: true}}}},
		{Run: c.answer, CommandSpec: spec{Name: "answer", Help: "Answer a ticket that offers buttons", Private: true,
			Args: []chat.Arg{{Name: "ticket", Help: "its number", Required: true}, {Name: "answer", Help: "your words", Required: true}}}},
		{Run: c.addMindset, CommandSpec: spec{Name: "mindset add", Help: "Add a mindset, with its workspace and forum",
			Args: []chat.Arg{
				{Name: "id", Help: "a short name, such as legal", Required: true},
				{Name: "role", Help: "what it does, in one line", Required: true},
			}}},
		{Run: c.help, CommandSpec: spec{Name: "help", Help: "List the commands", Private: true}},
	}}
}

var errAdminsOnly = errors.New("only the owner or an admin can do that")

// here returns the mindset of the caller's conversation. Of one that has been
// removed only the ID is known, and that must do for moving its tickets.
func (c commands) here(tx *journal.Tx, caller intake.Caller) mindsets.Mindset {
	m, _ := c.Mindset(tx, caller.Conversation.Mindset)
	m.ID = caller.Conversation.Mindset
	return m
}

// viewer says which tickets a command's audience may see. In private the owner's
// includes the separate agents' own work, since no model reads the answer.
func (c commands) viewer(tx *journal.Tx, caller intake.Caller) forum.Viewer {
	from := caller.Conversation
	from.Audience = caller.Audience
	viewer := c.Viewer(c.here(tx, caller), from)
	viewer.Withheld = slices.DeleteFunc(c.Settings().Roster.Separate(), func(id journal.MindsetID) bool { return c.serves(tx, caller, id) })
	if caller.Audience == journal.Owner {
		viewer.Separate = nil
	}
	return viewer
}

func (c commands) serves(tx *journal.Tx, caller intake.Caller, id journal.MindsetID) bool {
	return id == caller.Conversation.Mindset || c.intake.Serves(tx, id, caller.Person.ID)
}

func number[N ~int | ~int64](text, what string) (N, error) {
	n, err := strconv.Atoi(strings.TrimPrefix(text, "#"))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("give %s as a number, such as 3", what)
	}
	return N(n), nil
}

func (c commands) help(*journal.Tx, intake.Caller, []string) (string, error) {
	var text strings.Builder
	for _, command := range c.intake.Commands {
		if !command.Offers() {
			continue
		}
		text.WriteString("- `/" + command.Name)
		for _, arg := range command.Args {
			if arg.Required {
				text.WriteString(" " + strings.ToUpper(arg.Name))
			} else {
				text.WriteString(" [" + arg.Name + "]")
			}
		}
		text.WriteString("`: " + command.Help + "\n")
	}
	return text.String() + "\nFor anything else, just write.", nil
}

func (c commands) addMindset(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	if !caller.Person.Admin() {
		return "", errAdminsOnly
	}
	id, err := c.setup.AddMindset(args[0], "", args[1])
	if err != nil {
		return "", err
	}
	tx.AfterCommit(func() { _ = c.setup.Reload() }) // it tells the owner of a fault
	return fmt.Sprintf("Added `%[1]s`. Its forum #%[1]s is on its way, and the other mindsets know of it from their next turn. "+
		"To shape it, edit `workspaces/%[1]s/SOUL.md`.", id), nil
}
