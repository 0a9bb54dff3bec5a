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
	// First is the result that a watch showed when it was set.
	First Result `json:"-"`
	// Approved names where a person has let the command run unconfined. No backup holds it.
	Approved string `json:"approved,omitempty"`
}

// The most commands that one person may have.
const (
	mostWatches = 100
	mostKept    = 25
)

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
	most, kind := mostWatches, "watches"
	if r.Task.Keep {
		most, kind = mostKept, "kept commands"
	}
	others := slices.DeleteFunc(Commands(tx), func(other Reminder) bool {
		return other.ID == r.ID || other.Person != r.Person || other.Task.Keep != r.Task.Keep
	})
	for _, other := range others {
		if other.Conversation == r.Conversation && other.Task.Command == r.Task.Command {
			return fmt.Errorf("%s has that command already; to replace it, cancel it first", other)
		}
	}
	switch {
	case len(others) >= most:
		return fmt.Errorf("this person already has %d %s; cancel one first", most, kind)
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

// fireCommand leaves the slot due until [Scheduler.Finish], so that a run which
// a crash cuts off is made again.
func (s *Scheduler) fireCommand(tx *journal.Tx, r Reminder) {
	tx.Exec("UPDATE reminders SET wake = ? WHERE id = ?", micros(tx.Now().AddDate(longestYears, 0, 0)), r.ID)
	s.handOver(tx, r)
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
