package forum

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// CanProgress reports whether a ticket can go further without a person.
func CanProgress(tx *journal.Tx, t Ticket) bool { return progressCache{}.can(tx, t) }

func anyCanProgress(tx *journal.Tx, among []Ticket) bool { return progressCache{}.any(tx, among) }

// progressCache remembers which tickets can go further without a person, so that a shared dependency is checked once.
type progressCache map[Number]bool

func (c progressCache) any(tx *journal.Tx, among []Ticket) bool {
	return slices.ContainsFunc(among, func(t Ticket) bool { return c.can(tx, t) })
}

func (c progressCache) can(tx *journal.Tx, t Ticket) bool {
	moving, known := c[t.Number]
	switch {
	case known:
	case t.Waiting():
		moving = true
		for _, first := range Dependencies(tx, t.Number) {
			moving = moving && (first.Status == chat.Done || c.can(tx, first))
		}
	case t.Status == chat.Todo:
		moving = tx.Busy(t.Conversation)
	default:
		moving = t.Status == chat.InProgress
	}
	c[t.Number] = moving
	return moving
}

// idleStatus is the status of a ticket whose turn has ended without naming one.
func idleStatus(tx *journal.Tx, t Ticket) chat.Status {
	if len(tx.Expected(t.Conversation)) > 0 || anyCanProgress(tx, OpenedBy(tx, t.Conversation)) {
		return chat.InProgress
	}
	return chat.Review
}

// ReviewIfIdle hands a ticket to its person if it is in progress with nothing left to wake it.
func (tr *Tracker) ReviewIfIdle(tx *journal.Tx, id journal.ConversationID) {
	if t := Of(tx, id); isIdle(tx, t) {
		tr.transition(tx, t, chat.Review)
	}
}

// ReviewAllIdle is [Tracker.ReviewIfIdle] for every ticket that is under way.
func (tr *Tracker) ReviewAllIdle(tx *journal.Tx) {
	for _, t := range tickets(tx, "WHERE status IN ('todo', 'in progress')") {
		tr.ReviewIfIdle(tx, t.Conversation)
	}
}

func isIdle(tx *journal.Tx, t Ticket) bool {
	underWay := t.Status == chat.InProgress || t.Status == chat.Todo && t.started
	return underWay && !tx.Busy(t.Conversation) && idleStatus(tx, t) == chat.Review
}
