package approvals

import (
	"justin/internal/journal"
)

// awaiting holds a record for each open question that awaits something.
const awaiting = "approvals/awaiting"

// Awaited is an open question that ends by itself when something arrives.
type Awaited[T any] struct {
	Number int64
	// Conversation is where the turn waits, and ShownIn where the question was put.
	Conversation, ShownIn journal.ConversationID
	What                  T
	// Typed is as in [Question].
	Typed bool
}

// Awaiting returns the open questions that await something.
func Awaiting[T any](tx *journal.Tx) (open []Awaited[T]) {
	for _, record := range journal.Records[Awaited[T]](tx, awaiting) {
		open = append(open, record.Value)
	}
	return open
}

// Arrived closes the question, and has the call's gate asked again.
func (w Awaited[T]) Arrived(tx *journal.Tx) {
	a := get(tx, number(w.Number))
	a.decide(tx, withdrawn, "it was granted in another way", "Granted.")
	tx.Resume(a.conversation)
}

// Key names the question's message in the outbox.
func (w Awaited[T]) Key() string { return (&approval{id: number(w.Number)}).key() }

// Undecided lists the messages of the open questions.
func Undecided(tx *journal.Tx) []journal.OutputID {
	return journal.Column[journal.OutputID](tx, `SELECT o.id FROM approvals a CROSS JOIN outbox o
		ON o.conversation = shown_in AND key = 'approval/' || a.id WHERE verdict = ''`)
}
