package page

import (
	"fmt"
	"slices"

	"justin/internal/journal"
)

const (
	// seenScope marks, for each page, the last mention that has been shown on it.
	seenScope = "board/seen"
	// mentionsKept is how far back the sidebar looks.
	mentionsKept = 50
)

// Unread is a thread in which the owner has been mentioned since they last saw
// it. It stands in for a chat's notification: a reminder in a closed ticket moves no card.
type Unread struct {
	ID     journal.ConversationID
	Name   string
	latest journal.OutputID
}

// findUnread leaves out other services' threads, as they notify by themselves.
func (f *Frame) findUnread(tx *journal.Tx) {
	looked := map[journal.ConversationID]bool{}
	for _, mention := range tx.Mentions(journal.Owner, mentionsKept) {
		c := tx.Conversation(mention.Conversation)
		switch {
		case c.Recipient == journal.Owner:
			c = tx.Conversation(f.Home)
		case c.Address.Account != Account || !c.VisibleTo(journal.Owner):
			continue
		case c.Job != "":
			c = tx.ConversationAt(c.Address)
		}
		if !looked[c.ID] && mention.ID > journal.GetRecord[journal.OutputID](tx, seenScope, fmt.Sprint(c.ID)) {
			f.Unread = append(f.Unread, Unread{c.ID, nameOf(tx, c), mention.ID})
		}
		looked[c.ID] = true
	}
}

// MarkSeen takes the thread that is being shown off the list.
func (f *Frame) MarkSeen(j *journal.Journal) error {
	i := slices.IndexFunc(f.Unread, func(u Unread) bool { return u.ID == f.reading })
	if i < 0 {
		return nil
	}
	latest := f.Unread[i].latest
	f.Unread = slices.Delete(f.Unread, i, i+1)
	return j.Update(func(tx *journal.Tx) { journal.SetRecord(tx, seenScope, fmt.Sprint(f.reading), latest) })
}
