package scheduler

import (
	"fmt"
	"strings"
	"time"

	"justin/internal/journal"
)

const (
	lateAfter     = time.Minute
	missesNamed   = 5
	missesCounted = 1000 // counting stops here, however long justin was down
	sourceFormat  = "job/%d/%d"
)

// Slot is one occasion on which something fires.
type Slot struct {
	// Source names the job and the slot, as an input's source or an output's key.
	Source string
	// Late is a note for people if the slot is late, with the slots that were missed.
	Late string
	// News is what a command has found.
	News string
	// Reminder is what has fired.
	Reminder Reminder

	missed int
}

func (r Reminder) slot(now time.Time) Slot {
	s := Slot{Source: fmt.Sprintf(sourceFormat, r.ID, r.Next.UnixMicro()), Reminder: r}
	var named []string
	for t := r.Rule.next(r.Next, r.Next); !t.IsZero() && !t.After(now) && s.missed < missesCounted; t = r.Rule.next(t, t) {
		if s.missed++; s.missed <= missesNamed {
			named = append(named, t.Format(timeLayout))
		}
	}
	if now.Sub(r.Next) > lateAfter || s.missed > 0 {
		s.Late = "Late: this was due " + r.When() + "."
	}
	switch more := s.missed - len(named); {
	case s.missed == missesCounted:
		named = append(named, fmt.Sprintf("and at least %d more", more))
	case more > 0:
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	if s.missed > 0 {
		s.Late += " Skipped since then: " + strings.Join(named, ", ") + "."
	}
	return s
}

// WithLateNote adds the slot's news and note, if it has them, to a text.
func (s Slot) WithLateNote(text string) string {
	if s.News != "" {
		text += "\n\n" + s.News
	}
	if s.Late == "" {
		return text
	}
	return text + "\n\n(" + s.Late + ")"
}

// Start gives the slot a turn of its own, as a new request, with the text
// marked if it is late. While the job's last turn is pending or running it
// skips the slot instead, and reports false.
func (s Slot) Start(tx *journal.Tx, in journal.ConversationID, person journal.PersonID, text string) bool {
	if tx.Unanswered(tx.Input(s.Reminder.lastInput)) {
		s.record(tx, Skipped)
		return false
	}
	s.enqueue(tx, journal.Input{Conversation: in, Kind: journal.Job, Person: person, Text: text})
	s.record(tx, Started)
	return true
}

func (s Slot) enqueue(tx *journal.Tx, in journal.Input) {
	in.Source, in.Text = s.Source, s.WithLateNote(in.Text)
	id := tx.Enqueue(in)
	tx.Exec("UPDATE reminders SET last_input = ? WHERE id = ?", id, s.Reminder.ID)
}

// fire delivers a person's reminder, and plans its next slot or ends it.
func (r Reminder) fire(tx *journal.Tx) {
	slot, next := r.slot(tx.Now()), r.Rule.next(r.Next, tx.Now())
	switch {
	case tx.Person(r.Person).Removed:
		next = time.Time{}
	case !r.Work:
		r.post(tx, slot)
	case tx.Conversation(r.Conversation).Gone:
		r.returnToPerson(tx, slot)
		next = time.Time{}
	case r.Rule.Repeats():
		slot.Start(tx, r.Conversation, r.Person, fmt.Sprintf("Repeating reminder %d is due. Do this now: %s", r.ID, r.Text))
	default:
		slot.enqueue(tx, journal.Input{
			Conversation: r.Conversation, Kind: journal.Wake, Person: r.Person, Request: r.request,
			Text: fmt.Sprintf("Reminder %d is due. Do this now: %s", r.ID, r.Text),
		})
	}
	if next.IsZero() {
		r.remove(tx)
		return
	}
	plan(tx, r.ID, next)
	r.announce(tx)
}

func (r Reminder) post(tx *journal.Tx, slot Slot) {
	tx.Say(journal.Output{
		Conversation: r.Conversation, Key: slot.Source,
		Text: slot.WithLateNote("Reminder: " + r.Text), Extras: journal.Extras{Mention: r.Person, Buttons: r.offerAnswers(tx, slot.Source)},
	})
	// The next turn needs to see only the latest of a reminder's posts.
	tx.Take(tx.Input(r.lastInput), 0)
	slot.enqueue(tx, journal.Input{
		Conversation: r.Conversation, Kind: journal.Aside, Person: r.Person,
		Text: fmt.Sprintf("Reminder %d was posted here: %s", r.ID, r.Text),
	})
	slot.record(tx, Done)
}

// returnToPerson gives a person the work that has no thread left to be done in.
func (r Reminder) returnToPerson(tx *journal.Tx, slot Slot) {
	why := "The thread where I was to work on this is gone, so I have not started."
	if r.Rule.Repeats() {
		why += fmt.Sprintf(" It repeated %s, and has now ended; ask again to keep it going.", r.words())
	}
	tx.Notify(r.Person, journal.Output{
		Key: slot.Source, Text: slot.WithLateNote("Reminder: "+r.Text) + "\n\n" + why, Extras: journal.Extras{Mention: r.Person},
	})
}
