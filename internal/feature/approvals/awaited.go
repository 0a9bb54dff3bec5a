package approvals

import (
	"fmt"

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

// await notes what a question awaits, and takes Approve off one that a tap cannot answer.
func (a *approval) await(tx *journal.Tx, out *journal.Output, q *Question) {
	journal.SetRecord(tx, awaiting, a.key(), Awaited[any]{int64(a.id), a.conversation, a.shownIn, q.Awaits, q.Typed})
	if q.Typed {
		out.Buttons = out.Buttons[len(out.Buttons)-1:]
	} else {
		out.Buttons[0].Label = "Grant"
	}
}

func (a *approval) mayApprove(tx *journal.Tx) error {
	for _, w := range Awaiting[any](tx) {
		if w.Typed && number(w.Number) == a.id {
			return fmt.Errorf("approval %d waits for a value: type it into the board or a terminal, never into chat", a.id)
		}
	}
	return nil
}
