package board

import (
	"fmt"
	"slices"

	"justin/forum"
	"justin/internal/journal"
)

const (
	// seenScope marks, for each page, the last mention that has been shown on it.
	seenScope = "board/seen"
	// mentionsKept is how far back the sidebar looks.
	mentionsKept = 50
)

// unread is a thread in which the owner has been mentioned since they last saw
// it. It stands in for a chat's notification: a reminder in a closed ticket moves no card.
type unread struct {
	ID     journal.ConversationID
	Name   string
	latest journal.OutputID
}

// findUnread leaves out other services' threads, as they notify by themselves.
func (f *frame) findUnread(tx *journal.Tx) {
	looked := map[journal.ConversationID]bool{}
	for _, u := range journal.All(tx, func(u *unread) []any { return []any{&u.ID, &u.latest} },
		`SELECT conversation, id FROM outbox INDEXED BY outbox_mentions WHERE nullif(extra, '') ->> 'mention'
			AND extra ->> 'mention' = ? ORDER BY id DESC LIMIT ?`, journal.Owner, mentionsKept) {
		c := tx.Conversation(u.ID)
		switch {
		case c.Recipient == journal.Owner:
			c = tx.Conversation(f.Home)
		case c.Address.Account != Account || !c.VisibleTo(journal.Owner):
			continue
		case c.Job != "":
			c = conversationAt(tx, c.Address)
		}
		if !looked[c.ID] && u.latest > number[journal.OutputID](tx.Mark(seenScope, fmt.Sprint(c.ID))) {
			if u.ID, u.Name = c.ID, nameOf(c); forum.Of(tx, c.ID).Exists() {
				u.Name = forum.Of(tx, c.ID).Title
			}
			f.Unread = append(f.Unread, u)
		}
		looked[c.ID] = true
	}
}

// markSeen takes the thread that is being shown off the list.
func (f *frame) markSeen(j *journal.Journal) error {
	i := slices.IndexFunc(f.Unread, func(u unread) bool { return u.ID == f.reading })
	if i < 0 {
		return nil
	}
	latest := f.Unread[i].latest
	f.Unread = slices.Delete(f.Unread, i, i+1)
	return j.Update(func(tx *journal.Tx) { tx.SetMark(seenScope, fmt.Sprint(f.reading), fmt.Sprint(latest)) })
}
