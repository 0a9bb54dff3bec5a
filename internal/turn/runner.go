// Package turn lets a model answer a conversation's inbox, one turn at a time.
//
// Each step is one commit: the inputs that the model has read move to the
// transcript together with its answer, a tool's result is stored with whatever
// it did to the journal, and the reply is queued with the end of the turn. So
// after a crash a turn goes on from its last step, and until the model has
// answered an input, that input can still be edited or withdrawn.
package turn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/secret"
	"justin/internal/workers"
)

// Host is what a turn needs from the rest of the assistant.
type Host interface {
	// Plan prepares a turn. Its error is shown to people.
	Plan(ctx context.Context, turn journal.Turn) (Plan, error)
	Pace(c journal.Conversation) Pace
	// Format returns an input as the model will read it.
	Format(tx *journal.Tx, turn journal.Turn, in journal.Input) string
	// Allow is asked before each model call. It refuses with a [Limit] or [ErrHalt].
	Allow(tx *journal.Tx, turn journal.Turn, step int) error
	Typing(ctx context.Context, c journal.Conversation)
	// End queues the ending's reply. Cause is the error that ended the turn, if any.
	End(tx *journal.Tx, turn journal.Turn, end journal.Ending, cause error)
}

// Plan is what a turn works with. It is fixed for the turn's length.
type Plan struct {
	Model    model.Model
	Effort   model.Effort
	System   []string
	Memory   string // the end of the system text, which often grows
	Tools    []Tool
	MaxSteps int
	Timeout  time.Duration
	// Close, if set, stops the coding agent that stands in for the model, and returns its unreported usage.
	Close func() []model.Usage
	// Expand fetches what an input only refers to: files and earlier messages.
	Expand func(ctx context.Context, in journal.Input, m model.Message) model.Message
	// Remember, if set, saves a lasting fact from a part of the conversation that is to be left out.
	Remember func(fact string) error
	Tidy     func(ctx context.Context) // if set, runs in the background once the turn has answered
	// TrackChanges is called before the first tool that could change a file, and done
	// as the turn ends. Done names the changed files for the thread.
	TrackChanges func() (done func() string)
	// ForgetBaseline is called in the commit that posts what done returned.
	ForgetBaseline func(tx *journal.Tx)
}

// ErrHalt ends a turn without a word.
var ErrHalt = errors.New("the turn was stopped")

// Limit is the error of a turn that has reached a limit. It says how to go on.
type Limit struct{ Err error }

func (l Limit) Error() string { return l.Err.Error() }
func (l Limit) Unwrap() error { return l.Err }

// Runner runs the turns of all conversations.
type Runner struct {
	journal *journal.Journal
	host    Host
	tracker *forum.Tracker
	secrets *secret.Redactor
	pool    *workers.Pool[journal.ConversationID]
	// These are kept for people's messages. A reply in a ticket can start long
	// work, so it must not use up what the channels and DMs have.
	forChats, forTickets workers.Reserve
	// crashed holds the conversations that were busy when the process last died.
	crashed sync.Map
	// requests holds the [lastRequest] of each conversation that a cache may still hold.
	requests sync.Map
	// transcripts holds the [keptTranscript] of each long conversation between its turns.
	transcripts sync.Map
	// noting holds the conversations whose notes are being taken, in the background.
	noting     sync.Map
	background sync.WaitGroup
}

// NewRunner returns a runner of at most limit() turns at once. However many
// are taken, a quarter as many are there for people's messages in channels and
// DMs, and another quarter for their replies in tickets.
func NewRunner(j *journal.Journal, host Host, tracker *forum.Tracker, secrets *secret.Redactor, limit func() int) *Runner {
	r := &Runner{journal: j, host: host, tracker: tracker, secrets: secrets}
	r.pool = workers.New(limit, r.work)
	r.forChats.Size = func() int { return max(limit()/4, 1) }
	r.forTickets.Size = func() int { return limit() / 4 }
	j.Subscribe(func(e journal.Event) {
		if e.Topic == journal.Arrived || e.Topic == journal.Stopped {
			r.wake(e.Conversation)
		}
	})
	return r
}

// wake queues a conversation, which may draw on a reserve if a person waits there for an answer.
func (r *Runner) wake(id journal.ConversationID) {
	var reserve *workers.Reserve
	var priority int
	_ = r.journal.Read(func(tx *journal.Tx) { // the worker meets the same fault, and reports it
		c := tx.Conversation(id)
		ticket := c.Kind == chat.Forum
		priority = forum.Of(tx, id).Priority
		asks := func(in journal.Input) bool { return in.Kind == journal.Message && (!ticket || !in.Details.Opens) }
		switch {
		case !slices.ContainsFunc(tx.Pending(id), asks) && !asks(tx.Input(journal.InputID(c.Progress.Turn))):
		case ticket:
			reserve = &r.forTickets
		default:
			reserve = &r.forChats
		}
	})
	r.pool.WakeWith(id, reserve, priority)
}

// Workload says how many turns run, and how many wait for a worker.
func (r *Runner) Workload(id journal.ConversationID) workers.Load { return r.pool.Load(id) }

// Crowded reports whether a new ticket would have to wait for a worker.
func (r *Runner) Crowded() bool { return r.pool.Full() }

// Run takes up unfinished turns, and runs new ones until ctx ends.
func (r *Runner) Run(ctx context.Context) error {
	const scope, running = "turns", "running"
	err := r.journal.Update(func(tx *journal.Tx) {
		crashed := tx.Mark(scope, running) != ""
		tx.SetMark(scope, running, "yes")
		for _, id := range tx.Unfinished() {
			if crashed {
				r.crashed.Store(id, true)
			}
			tx.Announce(journal.Arrived, id)
		}
	})
	if err != nil {
		return err
	}
	defer r.background.Wait()
	if err := r.pool.Run(ctx); err != nil {
		return err
	}
	return r.journal.Update(func(tx *journal.Tx) { tx.SetMark(scope, running, "") })
}

func (r *Runner) work(ctx context.Context, id journal.ConversationID, woken <-chan struct{}) (more bool, err error) {
	t := &run{Runner: r, woken: woken, repeats: newRepeats()}
	if err := r.journal.Read(func(tx *journal.Tx) { t.load(tx, id) }); err != nil {
		return false, err
	}
	_, crashed := r.crashed.LoadAndDelete(id)
	switch {
	case t.turn.ID != 0:
		return t.run(ctx, crashed)
	case t.progress.Stop != 0:
		return false, r.journal.Update(func(tx *journal.Tx) { tx.ClearStop(id) })
	}
	return false, nil
}
