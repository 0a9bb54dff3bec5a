package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// Task makes a reminder a watch, a kept command or a recurring ticket.
type Task struct {
	// Mindset runs the command or, if there is none, gets a ticket at each slot.
	Mindset journal.MindsetID `json:"mindset,omitempty"`
	// Command runs at each slot, and wakes the thread when its result changes.
	Command string `json:"command,omitempty"`
	// Keep is for a command with no schedule, which starts again whenever it ends.
	Keep bool `json:"keep,omitempty"`
}

const mostCommands = 150 // of one person

// String says what the task does, or is empty if there is none.
func (t Task) String() string {
	switch {
	case t.Keep:
		return "kept command"
	case t.Command != "":
		return "watches `" + clip.Line(t.Command, 80) + "`"
	case t.Mindset != "":
		return "opens a ticket for " + string(t.Mindset)
	}
	return ""
}

// Name is a job's key, or else the reminder's number.
func (r Reminder) Name() string { return cmp.Or(r.Key, fmt.Sprint("reminder ", r.ID)) }

// Get returns a reminder, or the zero value.
func Get(tx *journal.Tx, id ID) (r Reminder) {
	if found := find(tx, "WHERE id = ?", id); len(found) > 0 {
		r = found[0]
	}
	return r
}

const hasCommand = `task LIKE '%"command":%'`

// Commands returns all watches and kept commands, the configured ones too.
func Commands(tx *journal.Tx) []Reminder {
	return find(tx, "WHERE "+hasCommand+" ORDER BY id")
}

// checkCommand keeps one command from being set twice, as by a model that was cut off.
func (r Reminder) checkCommand(tx *journal.Tx) error {
	others := find(tx, "WHERE person = ? AND id != ? AND "+hasCommand, r.Person, r.ID)
	switch same := slices.IndexFunc(others, func(o Reminder) bool { return o.Conversation == r.Conversation && o.Task == r.Task }); {
	case same >= 0:
		return fmt.Errorf("%s has that command already; to replace it, cancel it first", others[same])
	case len(others) >= mostCommands:
		return fmt.Errorf("this person already has %d watches and kept commands; cancel one first", mostCommands)
	case len(r.Task.Command) > longestText:
		return errors.New("the command is too long to be kept; put it in a file")
	case !r.Task.Keep && r.Rule.perHour() > mostPlainPerHour:
		return fmt.Errorf("%s is too frequent; a watch runs at most once a minute", r.words())
	}
	return nil
}

// handOver has a command's runner look at it again, as it is due, changed or gone.
func (s *Scheduler) handOver(tx *journal.Tx, r Reminder) {
	if r.Task.Command != "" && s.OnCommand != nil {
		tx.AfterCommit(func() { s.OnCommand(r.ID) })
	}
}

// Hold pauses a command that may not run, and says why. A configured one only loses its slot.
func (s *Scheduler) Hold(tx *journal.Tx, id ID, why string) {
	switch r := Get(tx, id); {
	case r.Key != "":
		tx.Warn(journal.Owner, fmt.Sprintf("The %s cannot run: %s.", r.Key, why))
		plan(tx, r.ID, r.Rule.next(r.Next, tx.Now()))
		s.replan(tx)
	case r.ID != 0:
		r.Paused = true
		s.store(tx, r)
		resume := chat.Button{Label: "Resume", Command: fmt.Sprint("reminders resume ", id)}
		tx.Say(journal.Output{Conversation: r.Conversation, Extras: journal.Extras{Mention: r.Person, Buttons: []chat.Button{resume}},
			Text: fmt.Sprintf("Reminder %d (%s) is paused: %s.\n%s", id, r.Task, why, clip.Line(r.Text, 300))})
	}
}
