package page

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/journal"
)

const (
	// seenScope marks, for each page, the last mention that has been shown on it.
	seenScope = "board/seen"
	// The sidebar lists so many threads, from among so many of the latest mentions.
	unreadListed, mentionsRead = 50, 2000
)

// lastMentions gives each conversation's last mention of the owner, unless it has been seen there.
// It leaves out other services' threads, as they notify by themselves.
const lastMentions = `SELECT latest, c.id FROM (SELECT max(id) AS latest, conversation FROM (
		SELECT id, conversation FROM outbox INDEXED BY outbox_mentions
		WHERE nullif(extra, '') ->> 'mention' AND extra ->> 'mention' = ?1 ORDER BY id DESC LIMIT ?2) GROUP BY conversation)
	JOIN conversations c ON c.id = conversation
	WHERE (recipient = ?1 OR service = ?3)
		AND latest > coalesce((SELECT CAST(value AS INTEGER) FROM marks WHERE scope = ?4 AND key = CAST(c.id AS TEXT)), 0)
	ORDER BY latest DESC LIMIT ?5`

// unread leads to the threads in which the owner has been mentioned since they last saw them. It stands
// in for a chat's notification: a reminder in a closed ticket moves no card. The thread that is being
// read is left out, and seen is its mention.
func (v *View) unread(tx *journal.Tx) (entries g.Group, seen journal.OutputID) {
	looked := map[journal.ConversationID]bool{}
	for _, mention := range journal.All(tx, func(o *journal.Output) []any { return []any{&o.ID, &o.Conversation} },
		lastMentions, journal.Owner, mentionsRead, Account.Service, seenScope, unreadListed) {
		c := tx.Conversation(mention.Conversation)
		switch {
		case c.Recipient == journal.Owner:
			c = tx.Conversation(v.home)
		case !c.VisibleTo(journal.Owner):
			continue
		case c.Job != "":
			c = tx.ConversationAt(c.Address)
		}
		switch {
		case looked[c.ID] || mention.ID <= journal.GetRecord[journal.OutputID](tx, seenScope, fmt.Sprint(c.ID)):
		case c.ID == v.reading:
			seen = mention.ID
		default:
			name := nameOf(tx, c)
			entries = append(entries, h.A(h.Class("unread"), h.Href(v.threadURL(c.ID)), h.Title(name), h.I(h.Class("dot")), span(name)))
		}
		looked[c.ID] = true
	}
	return entries, seen
}
