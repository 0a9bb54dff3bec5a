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

// Tracker is told what delivery learns about tickets' threads.
type Tracker interface {
	ConfirmTag(tx *journal.Tx, id journal.ConversationID, status chat.Status)
	ThreadDeleted(tx *journal.Tx, id journal.ConversationID)
}

// Sender delivers the outbox.
type Sender struct {
	journal   *journal.Journal
	directory Directory
	tracker   Tracker
	lanes     *workers.Pool[journal.ConversationID]
	install   string
	// doubts holds the rows whose next part may have been sent already.
	doubts sync.Map

	// busy holds the rows that a worker is on, each with a channel that is closed
	// when it lets go. A row in flight changes hands when its ticket is moved.
	// Only transactions touch it.
	busy map[journal.OutputID]chan struct{}

	mu     sync.Mutex
	opened chan struct{} // closed, and replaced, when a post has been opened
}

// New returns a courier.
func New(j *journal.Journal, directory Directory, tracker Tracker) *Sender {
	c := &Sender{journal: j, directory: directory, tracker: tracker, busy: map[journal.OutputID]chan struct{}{}, opened: make(chan struct{})}
	c.lanes = workers.New(func() int { return math.MaxInt }, c.work)
	j.Subscribe(func(e journal.Event) {
		if e.Topic == journal.Queued {
			c.lanes.Wake(e.Conversation)
		}
	})
	return c
}

// Run delivers until ctx ends.
func (c *Sender) Run(ctx context.Context) error {
	err := c.journal.Read(func(tx *journal.Tx) {
		c.install = tx.InstallID()
		woken := map[journal.ConversationID]bool{}
		for _, o := range tx.Undelivered() {
			// A row keeps its place until it is settled, so only the first can have been in flight.
			if !woken[o.Conversation] {
				woken[o.Conversation] = true
				c.doubts.Store(tx.NextOutput(o.Conversation).ID, true)
				c.lanes.Wake(o.Conversation)
			}
		}
	})
	if err != nil {
		return err
	}
	return c.lanes.Run(ctx)
}

// attempt is one conversation's worker, and the row that it is on.
type attempt struct {
	*Sender
	poked        <-chan struct{}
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

func (c *Sender) work(ctx context.Context, id journal.ConversationID, poked <-chan struct{}) (bool, error) {
	e := &attempt{Sender: c, poked: poked, conversation: journal.Conversation{ID: id}}
	e.fault = c.journal.Read(e.next)
	for failures := 0; e.fault == nil && e.out.ID != 0 && ctx.Err() == nil; {
		err := e.deliver(ctx)
		outcome, wait := chat.Classify(err)
		switch {
		case err == nil:
			failures = 0
			continue
		case errors.Is(err, errSuperseded) || e.fault != nil || ctx.Err() != nil:
		case outcome.Final():
			e.write(func(tx *journal.Tx) { e.giveUp(tx, outcome, err) })
		default:
			slog.Warn("delivery put off", "conversation", id, "reason", err)
			if wait == 0 {
				wait, failures = backoff.Delay(failures), failures+1
			}
			e.sleep(ctx, wait)
		}
		e.fault = errors.Join(e.fault, c.journal.Read(e.next))
	}
	return false, e.fault
}

// next lets go of the current row, and takes up the first of the queue.
func (e *attempt) next(tx *journal.Tx) {
	previous := e.out.ID
	if previous != 0 && e.taken == nil {
		close(e.busy[previous])
		delete(e.busy, previous)
	}
	e.out = tx.NextOutput(e.conversation.ID)
	if e.out.ID != 0 {
		e.conversation = tx.Conversation(e.conversation.ID)
		e.taken = e.busy[e.out.ID]
		if e.taken == nil {
			e.busy[e.out.ID] = make(chan struct{})
		}
	}
	if e.out.ID != previous {
		e.tried = 0
	}
}

func (e *attempt) deliver(ctx context.Context) error {
	switch {
	case e.taken != nil:
		select {
		case <-e.taken:
		case <-ctx.Done():
		}
		return errSuperseded
	case e.conversation.Gone:
		return &chat.Failure{Outcome: chat.Gone, Err: errors.New("the thread is gone")}
	case e.out.Look != nil:
		return e.show(ctx)
	case len(e.out.Links) > 0 || e.out.Post != nil && e.out.Post.In == chat.Address{}:
		return e.resolve(ctx)
	}
	return e.reconcile(ctx)
}

// await returns where the row goes, and that account's adapter once it is online,
// unless the queue has changed meanwhile: what was superseded during an outage
// is never sent.
func (e *attempt) await(ctx context.Context) (chat.Address, chat.Adapter, error) {
	at, err := e.address(ctx)
	if err != nil {
		return at, nil, err
	}
	adapter, err := e.directory.Await(ctx, at.Account)
	select {
	case <-e.poked:
		return at, nil, errSuperseded
	default:
		return at, adapter, err
	}
}

func (e *attempt) write(do func(*journal.Tx)) {
	e.fault = errors.Join(e.fault, e.journal.Update(do))
}

// finish takes the row off the queue, and moves on to the next in the same commit.
func (e *attempt) finish(tx *journal.Tx) bool {
	e.doubts.Delete(e.out.ID)
	settled := tx.FinishOutput(e.out, "")
	e.next(tx)
	return settled
}

// sleep waits, and reports whether it did so to the end. A status gives way to
// whatever is queued meanwhile.
func (e *attempt) sleep(ctx context.Context, wait time.Duration) bool {
	var poked <-chan struct{}
	if e.out.Look != nil {
		poked = e.poked
	}
	select {
	case <-time.After(wait):
		return true
	case <-poked:
	case <-ctx.Done():
	}
	return false
}
