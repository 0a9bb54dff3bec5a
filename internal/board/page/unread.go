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

// unread leads to the threads in which the owner has been mentioned since they last saw them. It stands
// in for a chat's notification: a reminder in a closed ticket moves no card. The thread that is being
// read is left out, and seen is its mention.
func (v *View) unread(tx *journal.Tx) (entries g.Group, seen journal.OutputID) {
	looked := map[journal.ConversationID]bool{}
	for _, mention := range tx.UnseenMentions(Account.Service, seenScope, mentionsRead, unreadListed) {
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
