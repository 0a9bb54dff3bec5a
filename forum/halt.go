package forum

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// Running lists the tickets under a conversation, at any depth, that are being worked on.
func Running(tx *journal.Tx, id journal.ConversationID) []Ticket {
	// From the few that run upwards, since a channel has opened tickets without end.
	busy := tx.Unfinished()
	running := tickets(tx, `WHERE status = 'in progress' OR conversation IN (SELECT value FROM json_each(?)) AND NOT held
		ORDER BY depth, number DESC`, journal.JSON(&busy))
	return slices.DeleteFunc(running, func(t Ticket) bool {
		for t.Opener != 0 && t.Opener != id {
			t = Of(tx, t.Opener)
		}
		return t.Opener == 0
	})
}

// Halt stops and blocks a ticket for a person who knows of it, so nobody is woken to be told.
func (b *Tracker) Halt(tx *journal.Tx, t Ticket, note string) {
	tx.Stop(t.Conversation)
	tx.Say(journal.Output{Conversation: t.Conversation, Text: note})
	t.Note, t.held, t.reported, t.retagged = note, true, chat.Blocked, tx.Now()
	b.mark(tx, t, chat.Blocked)
	for queue := waitingFor(tx, t.Number); len(queue) > 0; queue = queue[1:] {
		if next := Get(tx, queue[0].Number); next.reported == "" {
			next.reported = next.Status // that it goes on waiting is no news either
			save(tx, next)
			queue = append(queue, waitingFor(tx, next.Number)...)
		}
	}
}
