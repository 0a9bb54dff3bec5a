package forum

import (
	"fmt"

	"justin/internal/chat"
	"justin/internal/journal"
)

// set stores a ticket with a new status, and does all that follows from it.
func (b *Tracker) set(tx *journal.Tx, t Ticket, status chat.Status) {
	t = b.mark(tx, t, status)
	switch status {
	case chat.Done:
		for _, next := range waitingFor(tx, t.Number) {
			release(tx, next, t.latest)
		}
	case chat.Cancelled:
		b.cancelUnder(tx, t)
	}
	b.propagate(tx, t)
}

// mark stores and shows a status, and nothing more.
func (b *Tracker) mark(tx *journal.Tx, t Ticket, status chat.Status) Ticket {
	t.Status, t.Changed = status, tx.Now()
	t.tags |= tag(status)
	if status != chat.InProgress {
		t.intent = ""
	}
	t.held = t.held && status == chat.Blocked
	save(tx, t)
	b.show(tx, t)
	return t
}

func (b *Tracker) show(tx *journal.Tx, t Ticket) {
	tx.Show(t.Conversation, chat.Look{Status: t.Status, Locked: t.Status.Closed() && b.Settings().LockDone})
}

// impose gives a ticket a status from outside, over whatever its turn intends.
func (b *Tracker) impose(tx *journal.Tx, t Ticket, status chat.Status) {
	if status.Closed() || status == chat.Blocked {
		tx.Stop(t.Conversation)
	}
	t.retagged = tx.Now()
	b.set(tx, t, status)
}

// restart sets a ticket going again for a person, on a new allowance.
func (b *Tracker) restart(tx *journal.Tx, t Ticket, why string) {
	t.retagged, t.mentioned = tx.Now(), false
	if t.reported != "" {
		t.reported = chat.Todo
	}
	start(tx, b.mark(tx, t, chat.Todo), 0, why)
}

func (b *Tracker) cancelUnder(tx *journal.Tx, t Ticket) {
	b.OnCancel(tx, t.Conversation)
	// Newest first, so that none is blocked by a sibling on its way to being cancelled.
	for _, child := range OpenedBy(tx, t.Conversation) {
		if child = Get(tx, child.Number); !child.Status.Closed() {
			child.Note = fmt.Sprintf("Cancelled along with ticket %d.", t.Number)
			tx.Say(journal.Output{Conversation: child.Conversation, Text: child.Note})
			b.impose(tx, child, chat.Cancelled)
		}
	}
	var stranded []Ticket
	for _, next := range waitingFor(tx, t.Number) {
		next.Note = strandedBy(t)
		next = callPerson(tx, next, chat.Blocked, next.Note)
		stranded = append(stranded, b.mark(tx, next, chat.Blocked))
	}
	for _, next := range stranded {
		b.propagate(tx, next)
	}
}

func strandedBy(cancelled Ticket) string {
	return fmt.Sprintf("It comes after ticket %d, which was cancelled. Tag it `todo` to start it anyway.", cancelled.Number)
}

// callPerson tells the person who asked that a ticket needs them, and mentions
// them unless that has been done since they last had a say.
func callPerson(tx *journal.Tx, t Ticket, status chat.Status, why string) Ticket {
	if t.mentioned {
		return t
	}
	t.mentioned = true
	state := "needs you"
	if status == chat.Blocked {
		state = "is blocked"
	}
	callOut(tx, t, fmt.Sprintf("Ticket %d %s. %s", t.Number, state, why))
	return t
}

// callOut says something in a ticket's thread, with a mention of its person.
func callOut(tx *journal.Tx, t Ticket, text string) {
	tx.Say(journal.Output{Conversation: t.Conversation, Text: text, Extras: journal.Extras{Mention: t.Person}})
}
