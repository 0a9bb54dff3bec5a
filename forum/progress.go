package forum

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// CanProgress reports whether any of some tickets can go further without a person.
func CanProgress(tx *journal.Tx, among ...Ticket) bool { return progressCache{}.any(tx, among) }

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
		moving = !t.Filed()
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
	if len(tx.Expected(t.Conversation)) > 0 || CanProgress(tx, OpenedBy(tx, t.Conversation)...) {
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
	// Newest first, so that an opener is judged after its tickets.
	for _, t := range tickets(tx, "WHERE status IN ('todo', 'in progress') AND tickets.started ORDER BY +number DESC") {
		tr.ReviewIfIdle(tx, t.Conversation)
	}
}

func isIdle(tx *journal.Tx, t Ticket) bool {
	underWay := t.Status == chat.InProgress || t.Status == chat.Todo && t.started
	return underWay && !tx.Busy(t.Conversation) && idleStatus(tx, t) == chat.Review
}

// startIfReady starts a waiting ticket if it is not filed, and all that it comes after are done.
func startIfReady(tx *journal.Tx, t Ticket, request journal.RequestID) {
	if !t.Filed() && !slices.ContainsFunc(Dependencies(tx, t.Number), func(first Ticket) bool { return first.Status != chat.Done }) {
		start(tx, t, max(request, t.request), "Start on it now.")
	}
}

// start wakes a ticket's mindset, the first time with the results that it waited for.
func start(tx *journal.Tx, t Ticket, request journal.RequestID, why string) {
	why += awaitedResults(tx, t)
	t.started = true
	save(tx, t)
	tx.Enqueue(journal.Input{Conversation: t.Conversation, Kind: journal.Start, Person: t.Person, Request: request,
		Text: why, Details: firstInputDetails(tx, t)})
}

func awaitedResults(tx *journal.Tx, t Ticket) (text string) {
	if !t.started {
		for _, first := range Dependencies(tx, t.Number) {
			text += "\n\nIt comes after this:\n" + outcome(tx, first)
		}
	}
	return text
}

// QueueResults must be called before a message or a note is queued for a ticket. If
// that will be its first turn, it gets the results that its dependencies have so far.
func QueueResults(tx *journal.Tx, t Ticket) {
	if !t.Exists() || t.Waiting() {
		return
	}
	if results := awaitedResults(tx, t); results != "" {
		tx.Enqueue(journal.Input{Conversation: t.Conversation, Source: "results", Kind: journal.Aside, Person: t.Person, Request: t.request,
			Text: "This ticket has not been worked on yet." + results})
	}
}

// firstInputDetails asks for the thread's earlier messages if the ticket has had no
// input yet, as when it was adopted.
func firstInputDetails(tx *journal.Tx, t Ticket) (d journal.Details) {
	if tx.Fresh(t.Conversation) {
		d.Before = chat.Next
	}
	return d
}
