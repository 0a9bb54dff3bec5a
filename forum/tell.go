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
	first := t
	for Of(tx, first.Opener).Exists() {
		first = Of(tx, first.Opener)
	}
	there := tx.Conversation(first.Opener)
	if there.ID == 0 || there.Gone || !there.VisibleTo(t.Person) {
		sayWithMention(tx, t, words)
		return
	}
	text := fmt.Sprintf("**%s, on ticket %d:** %s", t.Mindset, t.Number, words)
	tx.Say(journal.Output{Conversation: there.ID, Text: text, Extras: journal.Extras{Mention: t.Person, Links: []journal.Link{t.link()}}})
	tx.Enqueue(journal.Input{Conversation: there.ID, Kind: journal.Aside, Person: turn.Person, Request: turn.Request, Text: "Posted here: " + text})
}
