// Package delivery drains the outbox.
//
// Each conversation is delivered in order by a worker of its own, so one stuck
// channel holds up no other. A row is a desired state: the worker compares it
// with what the service is known to have, and sends, edits or deletes the
// difference. A send whose outcome is unknown, which after a restart is the first
// of each queue, is looked for before it is made again. A row that can never be
// delivered is passed to the owner with the reason.
package delivery

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/retry"
	"justin/internal/workers"
)

var backoff = retry.Backoff{First: time.Second, Max: 5 * time.Second}

// Directory knows where things go. Its methods wait until they can answer.
type Directory interface {
	// Await returns an account's adapter once it is online.
	Await(ctx context.Context, account chat.Account) (chat.Adapter, error)
	// Forum returns where a mindset's tickets are opened.
	Forum(ctx context.Context, mindset journal.MindsetID) (chat.Address, error)
	// Reach returns where a person can be given a notice, best first.
	Reach(ctx context.Context, person journal.PersonID) ([]chat.Address, error)
	// Missed is told that a notice for the owner has reached no chat. It does not wait.
	Missed(tx *journal.Tx)
	Link(at chat.Address) string
}

// Sender delivers the outbox.
type Sender struct {
	journal   *journal.Journal
	directory Directory
	tracker   *forum.Tracker
	pool      *workers.Pool[journal.ConversationID]
	install   string
	// unconfirmed holds the rows whose next part may have been sent already.
	unconfirmed sync.Map

	// busy holds the rows that a worker is on, each with a channel that is closed
	// when it lets go. A row in flight changes hands when its ticket is moved.
	// Only transactions touch it.
	busy map[journal.OutputID]chan struct{}
}

// New returns a sender, which does nothing until it is run.
func New(j *journal.Journal, directory Directory, tracker *forum.Tracker) *Sender {
	s := &Sender{journal: j, directory: directory, tracker: tracker, busy: map[journal.OutputID]chan struct{}{}}
	s.pool = workers.New(func() int { return math.MaxInt }, s.work)
	j.Subscribe(func(e journal.Event) {
		if e.Topic == journal.Queued {
			s.pool.Wake(e.Conversation)
		}
	})
	return s
}

// Run delivers until ctx ends.
func (s *Sender) Run(ctx context.Context) error {
	err := s.journal.Read(func(tx *journal.Tx) {
		s.install = tx.InstallID()
		woken := map[journal.ConversationID]bool{}
		for _, o := range tx.Undelivered() {
			// A row keeps its place until it is finished, so only the first can have been in flight.
			if !woken[o.Conversation] {
				woken[o.Conversation] = true
				s.unconfirmed.Store(tx.NextOutput(o.Conversation).ID, true)
				s.pool.Wake(o.Conversation)
			}
		}
	})
	if err != nil {
		return err
	}
	return s.pool.Run(ctx)
}

// worker delivers one conversation's outbox, a row at a time.
type worker struct {
	*Sender
	woken        <-chan struct{}
	conversation journal.Conversation
	out          journal.Output
	// taken is set if another worker is still on the row.
	taken <-chan struct{}
	// fault is a failure of the journal, after which nothing may go on.
	fault error
	// tried counts the addresses at which a notice could not be left.
	tried int
}

// errSuperseded means that the conversation's next row should be looked up again.
var errSuperseded = errors.New("superseded")

func (s *Sender) work(ctx context.Context, id journal.ConversationID, woken <-chan struct{}) (bool, error) {
	w := &worker{Sender: s, woken: woken, conversation: journal.Conversation{ID: id}}
	w.fault = s.journal.Read(w.next)
	for failures := 0; w.fault == nil && w.out.ID != 0 && ctx.Err() == nil; {
		err := w.deliver(ctx)
		outcome, wait := chat.Classify(err)
		switch {
		case err == nil:
			failures = 0
			continue
		case errors.Is(err, errSuperseded) || w.fault != nil || ctx.Err() != nil:
		case outcome.Final():
			w.write(func(tx *journal.Tx) { w.giveUp(tx, outcome, err) })
		default:
			slog.Warn("delivery put off", "conversation", id, "reason", err)
			if wait == 0 {
				wait, failures = backoff.Delay(failures), failures+1
			}
			w.sleep(ctx, wait)
		}
		w.fault = errors.Join(w.fault, s.journal.Read(w.next))
	}
	return false, w.fault
}

// next lets go of the current row, and takes up the first of the queue.
func (w *worker) next(tx *journal.Tx) {
	previous := w.out.ID
	if previous != 0 && w.taken == nil {
		close(w.busy[previous])
		delete(w.busy, previous)
	}
	w.out = tx.NextOutput(w.conversation.ID)
	if w.out.ID != 0 {
		w.conversation = tx.Conversation(w.conversation.ID)
		w.taken = w.busy[w.out.ID]
		if w.taken == nil {
			w.busy[w.out.ID] = make(chan struct{})
		}
	}
	if w.out.ID != previous {
		w.tried = 0
	}
}

func (w *worker) deliver(ctx context.Context) error {
	switch {
	case w.taken != nil:
		select {
		case <-w.taken:
		case <-ctx.Done():
		}
		return errSuperseded
	case w.conversation.Gone:
		return &chat.Failure{Outcome: chat.Gone, Err: errors.New("the thread is gone")}
	case w.out.Look != nil:
		return w.show(ctx)
	case len(w.out.Links) > 0 || w.out.Post != nil && w.out.Post.In == chat.Address{}:
		return w.resolve(ctx)
	}
	return w.reconcile(ctx)
}

// await returns where the row goes, and that account's adapter once it is online,
// unless the queue has changed meanwhile: what was superseded during an outage
// is never sent.
func (w *worker) await(ctx context.Context) (chat.Address, chat.Adapter, error) {
	at, err := w.address(ctx)
	if err != nil {
		return at, nil, err
	}
	adapter, err := w.directory.Await(ctx, at.Account)
	select {
	case <-w.woken:
		return at, nil, errSuperseded
	default:
		return at, adapter, err
	}
}

func (w *worker) write(do func(*journal.Tx)) {
	w.fault = errors.Join(w.fault, w.journal.Update(do))
}

// finish takes the row off the queue, and moves on to the next in the same commit.
func (w *worker) finish(tx *journal.Tx) bool {
	w.unconfirmed.Delete(w.out.ID)
	finished := tx.FinishOutput(w.out, "")
	w.next(tx)
	return finished
}

// sleep waits, and reports whether it did so to the end. A status gives way to
// whatever is queued meanwhile.
func (w *worker) sleep(ctx context.Context, wait time.Duration) bool {
	var woken <-chan struct{}
	if w.out.Look != nil {
		woken = w.woken
	}
	select {
	case <-time.After(wait):
		return true
	case <-woken:
	case <-ctx.Done():
	}
	return false
}
