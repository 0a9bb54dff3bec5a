package page

import (
	"justin/internal/journal"
	"justin/scheduler"
)

const remindersShown = 500

// Reminders is all that is scheduled.
type Reminders struct {
	Set   []Reminder
	Later int // how many more there are
	Jobs  []scheduler.Reminder
}

// Reminder is a reminder with where it fires, and for whom.
type Reminder struct {
	scheduler.Reminder
	Where, Path, Who string
	Assignee         Mindset
}

// Reminders reads the owner's reminders, and the configured jobs.
func (f *Frame) Reminders(tx *journal.Tx) Reminders {
	all := scheduler.List(tx, journal.Owner)
	p := Reminders{Later: max(0, len(all)-remindersShown), Jobs: scheduler.Declared(tx)}
	for _, due := range all[:len(all)-p.Later] {
		c := tx.Conversation(due.Conversation)
		p.Set = append(p.Set, Reminder{due, nameOf(tx, c), Path(tx, c.ID), personName(tx, due.Person), f.mindset(c.Mindset)})
	}
	return p
}
