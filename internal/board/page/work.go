package page

import (
	"fmt"
	"slices"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/journal"
	"justin/workspaces/history"
)

// Work is what has come of a ticket, and of the request that it is part of.
type Work struct {
	forum.Work
	Ticket forum.Ticket
	Parts  []Part
	USD    float64 // of all the parts
	Diff   Commit
	Files  []forum.File
}

// Part is a ticket of a request or, with no ticket, the conversation in which that was made.
type Part struct {
	ChatLink
	Ticket   forum.Ticket
	Assignee Mindset
	Spent    budget.Total
	Parts    []Part
}

// Work reads a ticket's work.
func (f *Frame) Work(tx *journal.Tx, s Services, n forum.Number) (Work, error) {
	t := forum.Get(tx, n)
	if _, err := Readable(tx, t.Conversation); err != nil {
		return Work{}, err
	}
	f.Title, f.Section = t.Title, "mindset/"+string(t.Mindset)
	diff := s.Secrets.Redact(tx.Mark(forum.Diffs, fmt.Sprint(n)))
	w := Work{Work: t.Work(tx), Ticket: t, Files: forum.Files(tx, n), Diff: readDiff(history.Commit{Diff: diff})}
	for parent := forum.Of(tx, t.Opener); parent.Exists() && mayRead(tx, tx.Conversation(t.Opener)); parent = forum.Of(tx, t.Opener) {
		t = parent
	}
	w.Parts = f.parts(tx, &w, t.OpenedWith(tx))
	if c, err := Readable(tx, t.Opener); err == nil {
		spent := budget.OfRequest(tx, c.ID, t.Request())
		w.USD += spent.USD
		w.Parts = []Part{{ChatLink: ChatLink{ID: c.ID, Name: nameOf(tx, c)}, Assignee: f.mindset(c.Mindset), Spent: spent, Parts: w.Parts}}
	}
	return w, nil
}

// parts reads tickets, oldest first, with all that they have opened, and adds their cost to the work's.
func (f *Frame) parts(tx *journal.Tx, w *Work, newestFirst []forum.Ticket) (parts []Part) {
	for _, t := range slices.Backward(newestFirst) {
		if c, err := Readable(tx, t.Conversation); err == nil {
			p := Part{ChatLink{ID: c.ID, Name: t.Title}, t, f.mindset(t.Mindset), budget.OfConversation(tx, c.ID), f.parts(tx, w, forum.OpenedBy(tx, c.ID))}
			w.USD += p.Spent.USD
			parts = append(parts, p)
		}
	}
	return parts
}
