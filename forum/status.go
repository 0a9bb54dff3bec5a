package forum

import (
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// transition stores a ticket with a new status, and does all that follows from it.
func (tr *Tracker) transition(tx *journal.Tx, t Ticket, status chat.Status) {
	t = tr.storeStatus(tx, t, status)
	switch status {
	case chat.Done:
		for _, next := range dependents(tx, t.Number) {
			startIfReady(tx, next, t.lastRequest)
		}
	case chat.Cancelled:
		tr.cascadeCancel(tx, t)
	}
	tr.reportBatches(tx, t)
}

// storeStatus stores and shows a status, and nothing more.
func (tr *Tracker) storeStatus(tx *journal.Tx, t Ticket, status chat.Status) Ticket {
	if resumes := status == chat.Todo || status == chat.InProgress; resumes && (t.Status == chat.Blocked || t.Status == chat.Cancelled) {
		t.Note = "" // it said why the work had stopped
	}
	if t.blockedByPerson && status != chat.Blocked {
		tr.OnMove(tx, t.Conversation, status)
	}
	if t.Status == chat.Review {
		tx.Resolve(whereSeen(tx, t), t.questionKey(), "This question is closed.")
	}
	t.Status, t.Changed = status, tx.Now()
	t.knownTags |= tag(status)
	if status != chat.InProgress {
		t.nextStatus = ""
	}
	t.blockedByPerson = t.blockedByPerson && status == chat.Blocked
	save(tx, t)
	tr.showStatus(tx, t)
	return t
}

func (tr *Tracker) showStatus(tx *journal.Tx, t Ticket) {
	title := journal.Get[string](tx, "SELECT title FROM tickets WHERE number = ? AND renaming", t.Number)
	tx.Show(t.Conversation, chat.Look{Status: t.Status, Locked: t.Status.Closed() && tr.Settings().LockDone, Title: title})
}

// override sets a status for a person or another mindset. It wins over whatever the
// ticket's running turn would set, and stops that turn if no work is to go on.
func (tr *Tracker) override(tx *journal.Tx, t Ticket, status chat.Status) {
	if status.Closed() || status == chat.Blocked {
		tx.Stop(t.Conversation)
	}
	t.overridden = tx.Now()
	tr.transition(tx, t, status)
}

// restart starts a ticket again for a person, as a new request with fresh limits.
func (tr *Tracker) restart(tx *journal.Tx, t Ticket, why string) {
	t.overridden, t.mentioned = tx.Now(), false
	if t.reported != "" {
		t.reported = chat.Todo
	}
	start(tx, tr.storeStatus(tx, t.answered(), chat.Todo), 0, why)
}

// cascadeCancel cancels the tickets that a cancelled one opened, and blocks its dependents.
func (tr *Tracker) cascadeCancel(tx *journal.Tx, t Ticket) {
	tr.OnCancel(tx, t.Conversation)
	// Newest first, so that none is blocked by a sibling on its way to being cancelled.
	for _, child := range OpenedBy(tx, t.Conversation) {
		if child = Get(tx, child.Number); !child.Status.Closed() {
			child.Note = fmt.Sprintf("Cancelled along with ticket %d.", t.Number)
			tx.Say(journal.Output{Conversation: child.Conversation, Text: child.Note})
			tr.override(tx, child, chat.Cancelled)
		}
	}
	var stranded []Ticket
	for _, next := range dependents(tx, t.Number) {
		next.Note = cancelledDependencyNote(t)
		next = askPerson(tx, next, chat.Blocked, next.Note)
		stranded = append(stranded, tr.storeStatus(tx, next, chat.Blocked))
	}
	for _, next := range stranded {
		tr.reportBatches(tx, next)
	}
}

func cancelledDependencyNote(cancelled Ticket) string {
	return fmt.Sprintf("It comes after ticket %d, which was cancelled. Tag it `todo` to start it anyway.", cancelled.Number)
}

// askPerson tells the person who asked that a ticket needs them, and mentions
// them unless that has been done since they last had a say.
func askPerson(tx *journal.Tx, t Ticket, status chat.Status, why string) Ticket {
	if t.mentioned {
		return t
	}
	t.mentioned = true
	state := "needs you"
	if status == chat.Blocked {
		state = "is blocked"
	}
	sayWithMention(tx, t, fmt.Sprintf("Ticket %d %s. %s", t.Number, state, why))
	return t
}

// sayWithMention says something in a ticket's thread, with a mention of its person.
func sayWithMention(tx *journal.Tx, t Ticket, text string) {
	tx.Say(journal.Output{Conversation: t.Conversation, Text: text, Extras: journal.Extras{Mention: t.Person}})
}

// tagSet has one bit for each of [chat.Statuses].
type tagSet int

func tag(status chat.Status) tagSet { return 1 << slices.Index(chat.Statuses, status) }

func tagsOf(statuses []chat.Status) (set tagSet) {
	for _, status := range statuses {
		set |= tag(status)
	}
	return set
}

// last returns the status that is furthest along, or "".
func (set tagSet) last() chat.Status {
	for _, status := range slices.Backward(chat.Statuses) {
		if set&tag(status) != 0 {
			return status
		}
	}
	return ""
}

// SyncTags takes in the status tags found on a ticket's post. A service does not
// say who changed a tag, so one that is neither confirmed nor in flight is taken
// for a person's, and wins. Any other departure is put right.
func (tr *Tracker) SyncTags(tx *journal.Tx, t Ticket, statuses []chat.Status) {
	found := tagsOf(statuses)
	switch theirs := found &^ t.knownTags; {
	case theirs != 0:
		t.knownTags |= found
		tr.SetByPerson(tx, t, theirs.last())
	case found != tag(t.Status):
		tr.showStatus(tx, t)
	}
}

// ConfirmTag notes that a conversation's post now carries this status tag alone, and its title.
func (*Tracker) ConfirmTag(tx *journal.Tx, id journal.ConversationID, status chat.Status) {
	tx.Exec("UPDATE tickets SET tags = ?, renaming = 0 WHERE conversation = ?", tag(status), id)
}
