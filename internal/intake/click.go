package intake

import (
	"fmt"
	"time"

	"justin/internal/journal"
)

// clickGap outlasts a double click, and is too short for reading a question.
const clickGap = 2 * time.Second

// Debounce refuses a click that closely follows a decision in the same
// conversation: by then another question may have moved under the pointer.
// A typed command names its question, and so cannot miss.
func (c Caller) Debounce(tx *journal.Tx, question string) error {
	const scope = "decided"
	place := fmt.Sprint(c.Conversation.ID)
	last, err := time.Parse(time.RFC3339Nano, tx.Mark(scope, place))
	if err == nil && c.Clicked && tx.Now().Sub(last).Abs() < clickGap {
		return fmt.Errorf("it came right after another decision, like a double click. %s is still open: read it, and decide again", question)
	}
	tx.SetMark(scope, place, tx.Now().Format(time.RFC3339Nano))
	return nil
}
