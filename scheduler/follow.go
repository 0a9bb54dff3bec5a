package scheduler

import (
	"fmt"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// held is the scope of the marks on reminders that are paused only because their ticket is blocked.
const held = "reminders/held"

// Follow keeps a ticket's work reminders from undoing the status that a person
// has given it, and says in its thread what has become of them.
func (s *Scheduler) Follow(tx *journal.Tx, id journal.ConversationID, status chat.Status) {
	for _, r := range find(tx, "WHERE conversation = ? AND work", id) {
		key, line := fmt.Sprint(r.ID), journal.Output{Conversation: id}
		var fate string
		switch once := !r.Rule.Repeats() && !r.Task.Keep; {
		case status == chat.Cancelled || status == chat.Done && once:
			s.cancel(tx, []Reminder{r})
			tx.SetMark(held, key, "")
			fate = "is cancelled, as the ticket is closed."
		case status == chat.Done && r.Task == Task{} && !r.Paused:
			// Closing this week's work must not end next week's, so it is only said, and only once.
			line.Key = "repeats/" + key
			fate = fmt.Sprintf("repeats, and will reopen the ticket. `/reminders cancel %d` ends it.", r.ID)
		case status == chat.Blocked && once && !r.Paused:
			r.Paused, fate = true, "is paused while the ticket is blocked."
			s.store(tx, r)
			tx.SetMark(held, key, "held")
		case status != chat.Blocked && tx.Mark(held, key) != "":
			r.Paused, fate = false, "is set again, for "+r.When()+"."
			s.store(tx, r)
			tx.SetMark(held, key, "")
		default:
			continue
		}
		line.Text = fmt.Sprintf("Reminder %d (%s) %s", r.ID, clip.Line(r.Text, 200), fate)
		tx.SayOnce(line)
	}
}
