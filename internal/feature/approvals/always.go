package approvals

import (
	"errors"
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/turn"
)

// alwaysOffers holds a mark for each open question that offers "Always allow".
const alwaysOffers = "approvals/always"

// Always reports whether the owner answered a call's question with "Always allow".
// The tool keeps that answer itself, and asks no more.
func Always(tx *journal.Tx, call turn.Call) bool {
	return len(find(tx, "WHERE conversation = ? AND call = ? AND verdict = ?", call.Turn.Conversation.ID, call.Key, always)) > 0
}

// offerAlways adds the button, and what it means, to a question's message.
func (a *approval) offerAlways(tx *journal.Tx, out *journal.Output, meaning string) {
	tx.SetMark(alwaysOffers, a.key(), "offered")
	out.Text += "\n" + meaning
	out.Buttons = slices.Insert(out.Buttons, len(out.Buttons)-1,
		chat.Button{Label: "Always allow this program", Command: fmt.Sprint("approve ", a.id, " ", always)})
}

func (a *approval) mayAlways(tx *journal.Tx, by journal.Person) error {
	switch {
	case tx.Mark(alwaysOffers, a.key()) == "":
		return fmt.Errorf("this cannot be allowed always: write `/approve %d`", a.id)
	case by.ID != journal.Owner:
		return errors.New("only the owner can allow a program always")
	}
	return nil
}
