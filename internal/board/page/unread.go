package page

import (
	"fmt"
	"slices"

	"justin/internal/journal"
)

const (
	// seenScope marks, for each page, the last mention that has been shown on it.
	seenScope = "board/seen"
	// The sidebar lists so many threads, from among so many of the latest mentions.
	unreadListed, mentionsRead = 50, 2000
)

// Unread is a thread in which the owner has been mentioned since they last saw
// it. It stands in for a chat's notification: a reminder in a closed ticket moves no card.
type Unread struct {
	ID     journal.ConversationID
	Name   string
	latest journal.OutputID
}

// lastMentions gives each conversation's last mention of the owner, unless it has been seen there.
// It leaves out other services' threads, as they notify by themselves.
const lastMentions = `SELECT latest, c.id FROM (SELECT max(id) AS latest, conversation FROM (
		SELECT id, conversation FROM outbox INDEXED BY outbox_mentions
		WHERE nullif(extra, '') ->> 'mention' AND extra ->> 'mention' = ?1 ORDER BY id DESC LIMIT ?2) GROUP BY conversation)
	JOIN conversations c ON c.id = conversation
	WHERE (recipient = ?1 OR service = ?3)
		AND latest > coalesce((SELECT CAST(value AS INTEGER) FROM marks WHERE scope = ?4 AND key = CAST(c.id AS TEXT)), 0)
	ORDER BY latest DESC LIMIT ?5`

func (f *Frame) findUnread(tx *journal.Tx) {
	looked := map[journal.ConversationID]bool{}
	for _, mention := range journal.All(tx, func(o *journal.Output) []any { return []any{&o.ID, &o.Conversation} },
		lastMentions, journal.Owner, mentionsRead, Account.Service, seenScope, unreadListed) {
		c := tx.Conversation(mention.Conversation)
		switch {
		case c.Recipient == journal.Owner:
			c = tx.Conversation(f.Home)
		case !c.VisibleTo(journal.Owner):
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
