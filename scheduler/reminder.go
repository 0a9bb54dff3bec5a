package scheduler

import (
	"cmp"
	"fmt"
	"time"

	"justin/internal/journal"
)

// ID is a reminder's number.
type ID int64

// Reminder is something that is scheduled: a person's reminder, or the state of
// a configured job.
type Reminder struct {
	ID           ID
	Key          string // set for a configured job, which has no conversation, person or text
	Conversation journal.ConversationID
	Person       journal.PersonID
	Text         string
	Work         bool // it starts a turn, rather than only being posted
	Task         Task
	State        State
	Rule         Rule
	Next         time.Time // zero once a configured job has no slot left
	Paused       bool
	Failures     int // how many of its latest turns have failed

	request   journal.RequestID
	lastInput journal.InputID
}

// String gives the reminder's number, next time and zone, without its text.
func (r Reminder) String() string {
	text := fmt.Sprintf("reminder %d", r.ID)
	if r.Task != (Task{}) {
		text += " (" + r.Task.String() + ")"
	} else if r.Work {
		text += " (work)"
	}
	if r.Rule.Repeats() {
		text += ", " + r.words()
	}
	switch {
	case r.Paused:
		text += ", paused"
	case r.Task.Keep:
	case r.Rule.Repeats():
		text += ", next " + r.When()
	default:
		text += ", due " + r.When()
	}
	if r.Failures > 0 {
		text += fmt.Sprintf("; failed runs in a row: %d", r.Failures)
	}
	return text
}

// When is the next time as people read it, with its zone.
func (r Reminder) When() string {
	if r.Task.Keep {
		return "always"
	}
	return r.Rule.format(r.Next)
}

func (r Reminder) words() string { return r.Rule.Words(r.Rule.zone()) }

func (r Reminder) waitKey() string { return fmt.Sprintf("reminder/%d", r.ID) }

// List returns the reminders that an audience may see, soonest first.
func List(tx *journal.Tx, viewer journal.PersonID) []Reminder {
	return find(tx, visible+"ORDER BY due, r.id", viewer)
}

// Cancel ends a reminder that the viewer, the audience of the place where it is
// asked, may see. People may cancel their own; an admin, any that is not private.
func (s *Scheduler) Cancel(tx *journal.Tx, viewer, person journal.PersonID, id ID) (Reminder, error) {
	r, err := controlled(tx, viewer, person, id)
	if err == nil {
		s.cancel(tx, []Reminder{r})
	}
	return r, err
}

// Pause stops a reminder from firing, or lets it go on. It is allowed as Cancel is.
// The slots that a repeating one has missed are dropped; a one-off arrives late.
func (s *Scheduler) Pause(tx *journal.Tx, viewer, person journal.PersonID, id ID, paused bool) (Reminder, error) {
	r, err := controlled(tx, viewer, person, id)
	if err != nil {
		return r, err
	}
	if r.Paused && r.Rule.Repeats() && r.Next.Before(tx.Now()) {
		r.Next = r.Rule.next(r.Next, tx.Now())
	}
	r.Paused = paused
	return s.store(tx, r), nil
}

// controlled returns a reminder that a person may cancel or change.
func controlled(tx *journal.Tx, viewer, person journal.PersonID, id ID) (Reminder, error) {
	found := find(tx, visible+"AND r.id = ?", viewer, id)
	if len(found) == 0 {
		return Reminder{}, fmt.Errorf("there is no reminder %d; list the reminders to see their numbers", id)
	}
	r := found[0]
	public := tx.Conversation(r.Conversation).Audience == journal.Everyone
	if allowed := r.Person == person || public && tx.Person(person).Admin(); !allowed {
		setter := cmp.Or(tx.Person(r.Person).Name, "someone else")
		return Reminder{}, fmt.Errorf("reminder %d was set by %s, so ask them to cancel it", id, setter)
	}
	return r, nil
}

// CancelWork ends a conversation's work reminders.
func (s *Scheduler) CancelWork(tx *journal.Tx, id journal.ConversationID) {
	s.cancel(tx, find(tx, "WHERE conversation = ? AND work", id))
}

// CancelFor ends all of a person's reminders, and returns them.
func (s *Scheduler) CancelFor(tx *journal.Tx, person journal.PersonID) []Reminder {
	return s.cancel(tx, find(tx, "WHERE person = ? AND key = ''", person))
}

func (s *Scheduler) cancel(tx *journal.Tx, reminders []Reminder) []Reminder {
	for _, r := range reminders {
		// A slot that has fired but has no turn yet goes too.
		if in := tx.Input(r.lastInput); in.Kind == journal.Job && in.Turn == 0 {
			tx.Withdraw(in)
		}
		r.remove(tx)
		s.handOver(tx, r)
		s.replan(tx)
	}
	return reminders
}
