package terminal

import (
	"context"
	"slices"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
)

// Result is how a request has ended.
type Result string

// The results.
const (
	Answered Result = "answered"
	Failed   Result = "failed"  // its last turn failed, was stopped or reached a limit
	Blocked  Result = "blocked" // one of its tickets is
	Waiting  Result = "waiting" // for a person's approval or review
)

// Update is what has happened since the last one.
type Update struct {
	Said []Message `json:"said,omitempty"`
	// Answer counts the latest messages, of this update and earlier ones, that
	// may still turn out to be the answer. Those before them are progress.
	Answer  int      `json:"answer,omitempty"`
	Tickets []Ticket `json:"tickets,omitempty"` // those whose status has changed
	Result  Result   `json:"result,omitempty"`  // set in the last update
}

// Ticket is one that the request has opened.
type Ticket struct {
	Number  forum.Number      `json:"number"`
	Title   string            `json:"title"`
	Mindset journal.MindsetID `json:"mindset"`
	Status  chat.Status       `json:"status"`
	Note    string            `json:"note,omitempty"`
}

// watch follows one request in the journal.
type watch struct {
	terminal *Terminal
	at       chat.Address
	began    time.Time
	// before has the tickets of a continued conversation as they stood at first.
	before map[forum.Number]forum.Ticket
	shown  map[forum.Number]chat.Status
}

func (w *watch) begin(tx *journal.Tx) {
	w.began = tx.Now()
	w.before, w.shown = map[forum.Number]forum.Ticket{}, map[forum.Number]chat.Status{}
	for _, t := range forum.OpenedBy(tx, tx.ConversationAt(w.at).ID) {
		w.before[t.Number], w.shown[t.Number] = t, t.Status
	}
}

func (w *watch) run(ctx context.Context, show func(Update) error) error {
	for answer := 0; ; {
		changed := w.terminal.journal.NextChange()
		u, err := journal.View(w.terminal.journal, w.poll)
		if err == nil && (len(u.Said)+len(u.Tickets) > 0 || u.Answer != answer || u.Result != "") {
			answer, err = u.Answer, show(u)
		}
		if err != nil {
			return err
		}
		w.terminal.withFollower(w.at.Chat, func(f *follower) { f.said = f.said[len(u.Said):] })
		if u.Result != "" {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *watch) poll(tx *journal.Tx) (u Update) {
	var outcome journal.Outcome
	w.terminal.withFollower(w.at.Chat, func(f *follower) {
		outcome = f.outcome
		for _, out := range f.said {
			u.Said = append(u.Said, messageOf(out))
		}
	})
	c := tx.ConversationAt(w.at)
	var moving bool
	var statuses []chat.Status
	for _, t := range slices.Backward(forum.OpenedBy(tx, c.ID)) {
		if w.shown[t.Number] != t.Status {
			w.shown[t.Number] = t.Status
			u.Tickets = append(u.Tickets, Ticket{t.Number, t.Title, t.Mindset, t.Status, t.Note})
		}
		if !t.Changed.Equal(w.before[t.Number].Changed) {
			statuses = append(statuses, t.Status)
		}
		// A ticket that waits for an approval is busy, and reports once it has gone on.
		moving = moving || forum.CanProgress(tx, t) || tx.Busy(t.Conversation)
	}
	// A message ends the wait for an approval, but only once a worker has seen it.
	paused := c.Progress.Paused && !slices.ContainsFunc(tx.Pending(c.ID), func(in journal.Input) bool { return in.Kind == journal.Message })
	if moving && !paused {
		return u
	}
	u.Answer = max(1, tx.OutputsSinceInput(c.ID, w.began))
	switch {
	case tx.NextOutput(c.ID).ID != 0:
	case paused:
		u.Result = Waiting
	case tx.Busy(c.ID):
	case outcome != journal.Answered:
		u.Result = Failed
	case slices.Contains(statuses, chat.Blocked):
		u.Result = Blocked
	case slices.Contains(statuses, chat.Review), slices.Contains(statuses, chat.Todo):
		u.Result = Waiting
	default:
		u.Result = Answered
	}
	return u
}
