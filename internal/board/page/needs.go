package page

import (
	"slices"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/consent"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
)

const needsShown = 50

// Need is a question with buttons, or else a ticket, that waits for the owner.
type Need struct {
	Conversation journal.ConversationID
	Since        time.Time
	Question     journal.Output
}

// findNeeds lists them oldest first. A ticket with a question in its thread waits for that alone.
func (f *Frame) findNeeds(tx *journal.Tx) {
	asking := map[journal.ConversationID]bool{}
	for _, id := range slices.Concat(approvals.Undecided(tx), consent.Undecided(tx)) {
		if q := tx.Output(id); mayRead(tx, tx.Conversation(q.Conversation)) {
			asking[q.Conversation] = true
			f.Needs = append(f.Needs, Need{q.Conversation, q.At, q})
		}
	}
	for _, t := range forum.NeedOwner(tx) {
		if !asking[t.Conversation] && !f.statusOf(t).Closed() {
			f.Needs = append(f.Needs, Need{Conversation: t.Conversation, Since: t.Changed})
		}
	}
	slices.SortStableFunc(f.Needs, func(a, b Need) int { return a.Since.Compare(b.Since) })
}

// NeedRow is a need with all that it takes to answer it.
type NeedRow struct {
	Need
	Name     string
	Assignee Mindset
	Ticket   forum.Ticket
	Reply    string // the last thing that the ticket's mindset said
	Answers  []chat.Button
	Secrets  []WantedSecret
}

// NeedRows reads the oldest of the needs in full.
func (f *Frame) NeedRows(tx *journal.Tx) (rows []NeedRow) {
	for _, need := range f.Needs[:min(len(f.Needs), needsShown)] {
		c := tx.Conversation(need.Conversation)
		row := NeedRow{Need: need, Ticket: forum.Of(tx, c.ID), Secrets: WantedSecrets(tx, func(w WantedSecret) bool {
			return w.ShownIn == c.ID && w.Key() == need.Question.Key
		})}
		if c.Recipient != 0 { // notices are shown, and answered, in #justin
			c = tx.Conversation(f.Home)
			row.Conversation, row.Question.Conversation = c.ID, c.ID
		}
		row.Name, row.Assignee, row.Reply = nameOf(tx, c), f.mindset(c.Mindset), forum.LastReply(tx, row.Ticket.Number)
		row.Answers = forum.Answers(tx, row.Ticket)
		rows = append(rows, row)
	}
	return rows
}
