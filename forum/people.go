package forum

import (
	"cmp"
	"fmt"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// OpenFromPost makes a ticket of the thread in which a person has written.
func (b *Tracker) OpenFromPost(tx *journal.Tx, c journal.Conversation, person journal.PersonID, title, brief string) {
	t := insert(tx, Ticket{Conversation: c.ID, Mindset: c.Mindset, Title: clip.Line(title, titleLimit), Status: chat.Todo,
		Person: person, started: true, tags: tag(chat.Todo)}, brief)
	// A turn that starts at once replaces the tag before anyone could see it.
	if b.WorkersBusy() {
		b.show(tx, t)
	}
}

// SetBrief follows a person's change to the message that opened their ticket.
func SetBrief(tx *journal.Tx, id journal.ConversationID, brief string) {
	tx.Exec("UPDATE tickets SET brief = ? WHERE conversation = ? AND opener = 0", brief, id)
}

// Adopt makes a ticket of a post from before justin came, and wakes nobody.
func (b *Tracker) Adopt(tx *journal.Tx, c journal.Conversation, p chat.Post) {
	tags := tagsOf(p.Statuses)
	status := cmp.Or(tags.last(), chat.Review)
	t := insert(tx, Ticket{Conversation: c.ID, Mindset: c.Mindset, Title: clip.Line(p.Title, titleLimit), Status: status,
		Person: journal.Owner, started: true, tags: tags | tag(status)}, "")
	if tags != tag(status) {
		b.show(tx, t)
	}
}

// Move hands a ticket to another mindset, with its transcript. A post cannot
// change forums, so it gets a new one, and the old one points there.
func (b *Tracker) Move(tx *journal.Tx, t Ticket, to journal.MindsetID) {
	tx.Stop(t.Conversation)
	old := tx.Vacate(t.Conversation)
	tx.Say(journal.Output{Conversation: old, Text: fmt.Sprintf("Moved to %s:", to), Extras: journal.Extras{Links: []journal.Link{t.link()}}})
	tx.Show(old, chat.Look{Status: chat.Cancelled})

	from := t.Mindset
	t.Mindset, t.tags = to, tag(chat.Todo)
	tx.Assign(t.Conversation, to, journal.Everyone)
	post(tx, t, Brief(tx, t.Number))
	if t.Waiting() {
		save(tx, t)
		return
	}
	b.restart(tx, t, fmt.Sprintf("A person moved this ticket from %s to you. "+
		"The work above was theirs, in their workspace. Take it from here.", from))
}

// SetByPerson gives a ticket the status that a person has chosen.
func (b *Tracker) SetByPerson(tx *journal.Tx, t Ticket, status chat.Status) {
	busy := tx.Busy(t.Conversation) && tx.Conversation(t.Conversation).Progress.Stop == 0
	switch {
	case status == chat.InProgress && busy && t.started:
		b.mark(tx, t, status)
	case status == chat.Todo || status == chat.InProgress:
		b.restart(tx, t, "A person wants work on this ticket to go ahead now.")
	default:
		t.held = status == chat.Blocked
		b.impose(tx, t, status)
	}
}

// ThreadDeleted cancels the ticket of a conversation whose thread is gone.
func (b *Tracker) ThreadDeleted(tx *journal.Tx, id journal.ConversationID) {
	tx.SetGone(id)
	switch t := Of(tx, id); {
	case t.Status.Closed():
		tx.Stop(id) // a message that is still pending would reopen it
	case t.Exists():
		t.Note = "Its thread was deleted."
		b.impose(tx, t, chat.Cancelled)
	}
}
