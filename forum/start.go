package forum

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
)

// startIfReady starts a waiting ticket if all that it comes after are done.
func startIfReady(tx *journal.Tx, t Ticket, request journal.RequestID) {
	if !slices.ContainsFunc(Dependencies(tx, t.Number), func(first Ticket) bool { return first.Status != chat.Done }) {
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
