package forum

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// CutLater returns a post's title without the "Later:" that files it, and whether it has that.
func CutLater(title string) (rest string, filed bool) {
	if word, rest, found := strings.Cut(title, ":"); found && strings.EqualFold(strings.TrimSpace(word), "later") {
		return rest, true
	}
	return title, false
}

// OpenFromPost makes a ticket of the thread in which a person has written.
func (tr *Tracker) OpenFromPost(tx *journal.Tx, c journal.Conversation, person journal.PersonID, title, brief string, filed bool) {
	t := insert(tx, Ticket{Conversation: c.ID, Mindset: c.Mindset, Title: clip.Line(title, titleLimit), Status: chat.Todo,
		Person: person, started: !filed, knownTags: tag(chat.Todo)}, brief)
	if filed { // which a waiting ticket cannot be refused
		title, _ = CutLater(title)
		_, _ = tr.Edit(tx, Viewer{}, t, tx.Person(person).Name, Edit{Title: title, Start: "later"})
	} else if tr.WorkersBusy() { // a turn that starts at once replaces the tag before anyone could see it
		tr.showStatus(tx, t)
	}
}

// SetBrief follows a person's change to the message that opened their ticket.
func SetBrief(tx *journal.Tx, id journal.ConversationID, brief string) {
	tx.Exec("UPDATE tickets SET brief = ? WHERE conversation = ? AND opener = 0", brief, id)
}

// Adopt makes a ticket of a post from before justin came, and wakes nobody.
func (tr *Tracker) Adopt(tx *journal.Tx, c journal.Conversation, p chat.Post) {
	tags := tagsOf(p.Statuses)
	status := cmp.Or(tags.last(), chat.Review)
	t := insert(tx, Ticket{Conversation: c.ID, Mindset: c.Mindset, Title: clip.Line(p.Title, titleLimit), Status: status,
		Person: journal.Owner, started: true, knownTags: tags | tag(status), raised: tx.Now()}, "")
	save(tx, t)
	if tags != tag(status) {
		tr.showStatus(tx, t)
	}
}

// Move hands a ticket to another mindset, with its transcript. A post cannot
// change forums, so it gets a new one, and the old one points there.
func (tr *Tracker) Move(tx *journal.Tx, t Ticket, to journal.MindsetID) {
	tx.Stop(t.Conversation)
	tx.Resolve(t.Conversation, t.questionKey(), "The ticket has moved.")
	old := tx.Vacate(t.Conversation)
	tx.Say(journal.Output{Conversation: old, Text: fmt.Sprintf("Moved to %s:", to), Extras: journal.Extras{Links: []journal.Link{t.link()}}})
	tx.Show(old, chat.Look{Status: chat.Cancelled})

	from := t.Mindset
	t.Mindset, t.knownTags = to, tag(chat.Todo)
	tx.Assign(t.Conversation, to, journal.Everyone)
	post(tx, t, Brief(tx, t.Number))
	if t.Waiting() {
		save(tx, t)
		return
	}
	tr.restart(tx, t, fmt.Sprintf("A person moved this ticket from %s to you. "+
		"The work above was theirs, in their workspace. Take it from here.", from))
}

// SetByPerson gives a ticket the status that a person has chosen.
func (tr *Tracker) SetByPerson(tx *journal.Tx, t Ticket, status chat.Status) {
	busy := tx.Busy(t.Conversation) && tx.Conversation(t.Conversation).Progress.Stop == 0
	switch {
	case status == chat.InProgress && busy && t.started:
		tr.storeStatus(tx, t, status)
	case status == chat.Todo || status == chat.InProgress:
		tr.restart(tx, t, "A person wants work on this ticket to go ahead now.")
	default:
		t.blockedByPerson = status == chat.Blocked
		tr.OnMove(tx, t.Conversation, status)
		tr.override(tx, t, status)
	}
}

// ThreadDeleted cancels the ticket of a conversation whose thread is gone.
func (tr *Tracker) ThreadDeleted(tx *journal.Tx, id journal.ConversationID) {
	tx.SetGone(id)
	switch t := Of(tx, id); {
	case t.Status.Closed():
		tx.Stop(id) // a message that is still pending would reopen it
	case t.Exists():
		t.Note = "Its thread was deleted."
		tr.override(tx, t, chat.Cancelled)
	}
}

// Running lists the tickets under a conversation, at any depth, that are being worked on.
func Running(tx *journal.Tx, id journal.ConversationID) []Ticket {
	// Few tickets are running, while a channel may have opened thousands: start from the few, and follow their openers.
	busy := tx.Unfinished()
	running := tickets(tx, `WHERE status = 'in progress' OR conversation IN (SELECT value FROM json_each(?)) AND NOT held
		ORDER BY depth, number DESC`, journal.JSON(&busy))
	return slices.DeleteFunc(running, func(t Ticket) bool {
		for t.Opener != 0 && t.Opener != id {
			t = Of(tx, t.Opener)
		}
		return t.Opener == 0
	})
}

// Halt stops and blocks a ticket at a person's command. They know of it, so no report is sent.
func (tr *Tracker) Halt(tx *journal.Tx, t Ticket, note string) {
	tx.Stop(t.Conversation)
	tx.Say(journal.Output{Conversation: t.Conversation, Text: note})
	tr.OnMove(tx, t.Conversation, chat.Blocked)
	t.Note, t.blockedByPerson, t.reported, t.overridden = note, true, chat.Blocked, tx.Now()
	tr.storeStatus(tx, t, chat.Blocked)
	for queue := dependents(tx, t.Number); len(queue) > 0; queue = queue[1:] {
		if next := Get(tx, queue[0].Number); next.reported == "" {
			next.reported = next.Status // that it goes on waiting is no news either
			save(tx, next)
			queue = append(queue, dependents(tx, next.Number)...)
		}
	}
}
