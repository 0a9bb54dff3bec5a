package forum

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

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

// ConfirmTag notes that a conversation's post now carries this status tag alone.
func (*Tracker) ConfirmTag(tx *journal.Tx, id journal.ConversationID, status chat.Status) {
	tx.Exec("UPDATE tickets SET tags = ? WHERE conversation = ?", tag(status), id)
}
