package forum

import (
	"fmt"

	"justin/internal/journal"
	"justin/internal/text/clip"
)

// tell brings a ticket's words to the person who asked, in the conversation where they
// asked. Nobody is woken, but the next turn there sees them, so that they can be answered.
func tell(tx *journal.Tx, turn journal.Turn, t Ticket, words string) {
	words = clip.Middle(words, noteLimit)
	there := whereAsked(tx, t)
	if there.ID == t.Conversation {
		sayWithMention(tx, t, words)
		return
	}
	text := fmt.Sprintf("**%s, on ticket %d:** %s", t.Mindset, t.Number, words)
	tx.Say(journal.Output{Conversation: there.ID, Text: text, Extras: journal.Extras{Mention: t.Person, Links: []journal.Link{t.link()}}})
	tx.Enqueue(journal.Input{Conversation: there.ID, Kind: journal.Aside, Person: turn.Person, Request: turn.Request, Text: "Posted here: " + text})
}

// whereAsked returns the chat in which a ticket's work was asked for, or else its own thread.
func whereAsked(tx *journal.Tx, t Ticket) journal.Conversation {
	if there := tx.Conversation(origin(tx, t.Conversation)); !Of(tx, there.ID).Exists() && !there.Gone && there.VisibleTo(t.Person) {
		return there
	}
	return tx.Conversation(t.Conversation)
}

// whereSeen returns a ticket's thread, unless its person asked for it on another service.
func whereSeen(tx *journal.Tx, t Ticket) journal.ConversationID {
	there, own := whereAsked(tx, t), tx.Conversation(t.Conversation).Address.Account.Service
	if own != "" && own != there.Address.Account.Service {
		return there.ID
	}
	return t.Conversation
}
