package approvals

import (
	"fmt"
	"time"

	"justin/internal/intake"
	"justin/internal/journal"
)

// clickGap outlasts a double click, and is too short for reading a question.
const clickGap = 2 * time.Second

// debounce refuses a click that closely follows a decision in the same
// conversation: by then another question may have moved under the pointer.
// A typed command names its question, and so cannot miss.
func (a *approval) debounce(tx *journal.Tx, caller intake.Caller) error {
	const scope = "decided"
	place := fmt.Sprint(caller.Conversation.ID)
	last, err := time.Parse(time.RFC3339Nano, tx.Mark(scope, place))
	if err == nil && caller.Clicked && tx.Now().Sub(last).Abs() < clickGap {
		return fmt.Errorf("it came right after another decision, like a double click. Approval %d is still open: read it, and decide again", a.id)
	}
	tx.SetMark(scope, place, tx.Now().Format(time.RFC3339Nano))
	return nil
}
