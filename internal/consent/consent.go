// Package consent keeps one mindset from instructing the others. Its name and
// role, and the shared memories, are in their prompts, so a change to those is
// either put to a person first, or shown to the one who asked for it with a way
// back. Unlike an approval it holds up no turn, and stays open until it is decided.
package consent

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"justin/internal/ask"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/workspaces"
)

// changes is the scope of the marks that hold the open changes, by number.
const changes = "changes"

// A change is what a button would do: one of Identity and Memory.
type change struct {
	Identity workspaces.Proposal  `json:"identity,omitzero"`
	Memory   workspaces.Amendment `json:"memory,omitzero"`
	// Undo means that it takes back what has been done.
	Undo bool `json:"undo,omitempty"`
	// Person can decide, as can the owner.
	Person  journal.PersonID       `json:"person"`
	ShownIn journal.ConversationID `json:"shownIn"`
	Call    string                 `json:"call,omitempty"` // that made it
	// From is the conversation whose model made it, and is told what became of it.
	From journal.ConversationID `json:"from,omitempty"`
}

func key(number string) string { return "change/" + number }

// show stores the change and posts it, unless that has been done, and returns its number.
func (c change) show(tx *journal.Tx, text, diff string) (number string) {
	if open := journal.FindRecord(tx, changes, c); open != "" {
		return open
	}
	// A number is never used again, because an old button may still carry it.
	last, _ := strconv.Atoi(tx.Mark(changes+"/last", ""))
	number = strconv.Itoa(last + 1)
	tx.SetMark(changes+"/last", "", number)
	journal.SetRecord(tx, changes, number, c)

	out := journal.Output{Conversation: c.ShownIn, Key: key(number), Text: text}
	ask.Show(&out, diff, "diff")
	if c.Undo {
		out.Buttons = []chat.Button{{Label: "Undo", Command: "undo " + number}}
	} else {
		out.Mention = c.Person
		out.Buttons = []chat.Button{{Label: "Accept", Command: "accept " + number}, {Label: "Reject", Command: "reject " + number, Danger: true}}
	}
	tx.Say(out)
	return number
}

func (c change) resolve(tx *journal.Tx, number, outcome string) {
	tx.SetMark(changes, number, "")
	tx.Resolve(c.ShownIn, key(number), outcome)
}

// Commands returns what the buttons run.
func Commands(home func() *workspaces.Home) []intake.Command {
	command := func(name, help, outcome string) intake.Command {
		return intake.Command{CommandSpec: ask.Command(name, help), Run: func(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
			number := strings.TrimPrefix(args[0], "#")
			c, err := open(tx, caller, number, name == "undo")
			if err == nil && name != "reject" {
				err = c.apply(home(), workspaces.Change{Author: "Owner", Subject: fmt.Sprintf("%s by %s", outcome, caller.Person.Name)})
			}
			if err != nil {
				return "", err
			}
			c.resolve(tx, number, outcome+".")
			if c.From != 0 {
				tx.Enqueue(journal.Input{Conversation: c.From, Source: key(number), Kind: journal.Aside, Person: caller.Person.ID,
					Text: fmt.Sprintf("%s by %s: your change to %s. %s", outcome, caller.Person.Name, c.Memory.Name, c.effect(name != "reject"))})
			}
			return outcome + ".", nil
		}}
	}
	return []intake.Command{
		command("accept", "Accept a proposed role or shared memory", "Accepted"),
		command("reject", "Reject a proposed role or shared memory", "Rejected"),
		command("undo", "Take back a change to a shared memory", "Undone"),
	}
}

// open returns the change with a number, if it is the caller's to decide now.
func open(tx *journal.Tx, caller intake.Caller, number string, undo bool) (change, error) {
	c := journal.GetRecord[change](tx, changes, number)
	switch by := caller.Person; {
	case !by.Admin() || by.ID != journal.Owner && by.ID != cmp.Or(c.Person, by.ID):
		return c, errors.New("that is not yours to decide")
	case c.Person == 0 || c.Undo != undo:
		return c, errors.New("there is no such change, or it has been decided already")
	}
	return c, caller.Debounce(tx, "This one")
}

// effect tells a model how a decision has left a memory.
func (c change) effect(applied bool) string {
	if !applied {
		return "This was not saved:\n" + c.Memory.Diff()
	}
	return "The file has now changed so:\n" + c.Memory.Diff()
}

func (c change) apply(home *workspaces.Home, by workspaces.Change) error {
	if c.Identity.Name != "" {
		return home.Apply(c.Identity, by)
	}
	return home.Amend(c.Memory, by)
}

// Undecided lists the messages of the changes that wait for a yes or a no.
func Undecided(tx *journal.Tx) []journal.OutputID {
	return journal.Column[journal.OutputID](tx, `SELECT o.id FROM marks m CROSS JOIN outbox o
		ON o.conversation = value ->> 'shownIn' AND o.key = ? || m.key WHERE scope = ? AND value ->> 'undo' IS NULL`, key(""), changes)
}
