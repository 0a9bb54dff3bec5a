package forum

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// CanProgress reports whether a ticket can go further without a person.
func CanProgress(tx *journal.Tx, t Ticket) bool { return motion{}.of(tx, t) }

func anyMoving(tx *journal.Tx, among []Ticket) bool { return motion{}.any(tx, among) }

// motion remembers which tickets can go further without a person.
type motion map[Number]bool

func (m motion) any(tx *journal.Tx, among []Ticket) bool {
	return slices.ContainsFunc(among, func(t Ticket) bool { return m.of(tx, t) })
}

func (m motion) of(tx *journal.Tx, t Ticket) bool {
	moving, known := m[t.Number]
	switch {
	case known:
	case t.Waiting():
		moving = true
		for _, first := range Dependencies(tx, t.Number) {
			moving = moving && (first.Status == chat.Done || m.of(tx, first))
		}
	case t.Status == chat.Todo:
		moving = tx.Busy(t.Conversation)
	default:
		moving = t.Status == chat.InProgress
	}
	m[t.Number] = moving
	return moving
}

// idleStatus is the status of a ticket whose turn has ended without naming one.
func idleStatus(tx *journal.Tx, t Ticket) chat.Status {
	if len(tx.Expected(t.Conversation)) > 0 || anyMoving(tx, OpenedBy(tx, t.Conversation)) {
		return chat.InProgress
	}
	return chat.Review
}

// ReviewIfIdle hands a ticket to its person if it is in progress with nothing left to wake it.
func (b *Tracker) ReviewIfIdle(tx *journal.Tx, id journal.ConversationID) {
	if t := Of(tx, id); abandoned(tx, t) {
		b.set(tx, t, chat.Review)
	}
}

// ReviewAllIdle is [Board.Reconsider] for every ticket that is under way.
func (b *Tracker) ReviewAllIdle(tx *journal.Tx) {
	for _, t := range tickets(tx, "WHERE status IN ('todo', 'in progress')") {
		b.ReviewIfIdle(tx, t.Conversation)
	}
}

func abandoned(tx *journal.Tx, t Ticket) bool {
	underWay := t.Status == chat.InProgress || t.Status == chat.Todo && t.started
	return underWay && !tx.Busy(t.Conversation) && idleStatus(tx, t) == chat.Review
}
