package page

import (
	"fmt"
	"slices"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/scheduler"
)

// ActScope is the scope of the marks that hold the acts, by their keys.
const ActScope = "board/acts"

// Act is the stopping of a ticket, or the cancelling of a reminder, while it can
// still be undone. What follows from one, such as a killed command or a dependent
// that has started, cannot be taken back. So the act itself waits, and until it is
// due the pages only show it as done.
type Act struct {
	Conversation journal.ConversationID `json:"conversation"`
	Ticket       forum.Number           `json:"ticket,omitempty"`
	Status       chat.Status            `json:"status,omitempty"`
	Reminder     scheduler.ID           `json:"reminder,omitempty"`
	Title        string                 `json:"title"`
	Asked        time.Time              `json:"asked"`
}

// Key names what is acted on, so that a later act on the same thing replaces an earlier.
func (a Act) Key() string {
	if a.Reminder != 0 {
		return fmt.Sprint("reminder-", a.Reminder)
	}
	return fmt.Sprint("ticket-", a.Ticket)
}

// Acts lists those that wait, oldest first.
func Acts(tx *journal.Tx) []Act {
	return journal.All(tx, func(a *Act) []any { return []any{journal.JSON(a)} },
		"SELECT value FROM marks WHERE scope = ? ORDER BY julianday(value ->> 'asked')", ActScope)
}

// statusOf returns a ticket's status, or the one that it is about to get.
func (f *Frame) statusOf(t forum.Ticket) chat.Status {
	if i := slices.IndexFunc(f.Acts, func(a Act) bool { return a.Ticket == t.Number }); i >= 0 {
		return f.Acts[i].Status
	}
	return t.Status
}

// moveCards puts each card that is about to move at the top of its next column.
func (b Board) moveCards() {
	for i := range b.Columns {
		from := &b.Columns[i]
		from.Cards = slices.DeleteFunc(from.Cards, func(c Card) bool {
			if c.Status != from.Status {
				to := &b.Columns[slices.Index(chat.Statuses, c.Status)]
				to.Cards, to.Total, from.Total = slices.Insert(to.Cards, 0, c), to.Total+1, from.Total-1
			}
			return c.Status != from.Status
		})
	}
}
