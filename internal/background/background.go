// Package background runs work that outlasts the turn that started it.
//
// A job wakes its conversation once when it ends, also if justin's own end is
// what ended it, but reopens no closed ticket. One that is stopped on purpose
// wakes nobody. While it runs, its ticket stays in progress.
package background

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/text/clip"
	"justin/internal/turn"
)

// Task is the work of a job, once it has begun.
type Task struct {
	// Output returns what it has written so far.
	Output func() string
	// Wait returns when it has ended.
	Wait func() Outcome
}

// Outcome is how a task ended.
type Outcome struct {
	Report  string // for the model
	Stopped bool   // by the end of its context
	// Record, if set, runs in the transaction that stores the end.
	Record func(tx *journal.Tx)
}

// Jobs runs the background jobs of all conversations.
type Jobs struct {
	journal *journal.Journal
	secrets *secret.Redactor

	// mu is never held around a transaction.
	mu      sync.Mutex
	running map[Number]*running
	closing bool
}

type running struct {
	job
	Task
	cancel context.CancelFunc
	done   chan struct{}
}

// New returns a runner with no jobs.
func New(j *journal.Journal, secrets *secret.Redactor) *Jobs {
	return &Jobs{journal: j, secrets: secrets, running: map[Number]*running{}}
}

// Run reports the jobs that the last process left, and ends its own when ctx ends.
func (b *Jobs) Run(ctx context.Context) error {
	err := b.journal.Update(func(tx *journal.Tx) {
		for _, j := range jobs(tx, "ORDER BY id") {
			if b.get(j.id) == nil {
				j.wake(tx, "was cut off when justin restarted. Check what it had done before you start it again.")
			}
		}
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	b.mu.Lock()
	b.closing = true
	left := maps.Clone(b.running)
	b.mu.Unlock()
	var ending sync.WaitGroup
	for _, r := range left {
		r.cancel()
		ending.Go(func() { <-r.done })
	}
	ending.Wait()
	return nil
}

// Start begins a job for a turn, and returns what to tell the model. Kind is a
// noun that follows "background". The task must end when its context does.
func (b *Jobs) Start(t journal.Turn, kind, summary string, begin func(context.Context, Number) (Task, error)) (string, error) {
	ctx, cancel := context.WithCancel(context.Background())
	r := &running{cancel: cancel, done: make(chan struct{}), job: job{kind: kind, summary: clip.Line(b.secrets.Redact(summary), 80),
		conversation: t.Conversation.ID, turn: t.ID, person: t.Person, request: t.Request}}
	// It is registered within the transaction, so that whoever finds its row can stop it.
	err := b.journal.Write(func(tx *journal.Tx) error {
		if err := r.insert(tx); err != nil {
			return err
		}
		return b.register(r)
	})
	if err != nil {
		b.release(r)
		return "", err
	}
	if r.Task, err = begin(ctx, r.id); err != nil {
		defer b.release(r)
		return "", errors.Join(err, b.journal.Update(func(tx *journal.Tx) { r.remove(tx) }))
	}
	go b.finish(r)
	return fmt.Sprintf("Started background %s %d. Its end will wake you, so you can end your turn.", kind, r.id), nil
}

func (b *Jobs) register(r *running) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closing {
		return errors.New("not started: justin is stopping")
	}
	b.running[r.id] = r
	return nil
}

func (b *Jobs) release(r *running) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.running, r.id)
	r.cancel()
	close(r.done)
}

func (b *Jobs) get(id Number) *running {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.running[id]
}

// finish waits for a job's end, and stores it. One that was stopped has either
// left the journal already, or stays there for the next start to find.
func (b *Jobs) finish(r *running) {
	defer b.release(r)
	outcome := r.Wait()
	err := b.journal.Update(func(tx *journal.Tx) {
		if outcome.Record != nil {
			outcome.Record(tx)
		}
		if !outcome.Stopped {
			r.wake(tx, "has ended. Its output:\n"+b.secrets.Redact(outcome.Report))
		}
	})
	if err != nil {
		slog.Error("the end of a background job was not stored", "conversation", r.conversation, "reason", err)
	}
}

// find returns a job that runs for a turn's conversation.
func (b *Jobs) find(t journal.Turn, kind string, id Number) (*running, error) {
	if r := b.get(id); r != nil && r.conversation == t.Conversation.ID && r.kind == kind {
		return r, nil
	}
	return nil, fmt.Errorf("no background %s %d is running in this conversation", kind, id)
}

// Check returns a job's output so far. If it has ended, this is the news, and no wake follows.
func (b *Jobs) Check(t journal.Turn, kind string, id Number) (turn.Result, error) {
	r, missing := b.find(t, kind, id)
	news, err := journal.View(b.journal, func(tx *journal.Tx) journal.Input { return tx.InputFrom(t.Conversation.ID, id.Key()) })
	switch {
	case news.Text != "":
		return turn.Result{Text: news.Text, Record: func(tx *journal.Tx) {
			if news.Turn == 0 {
				tx.Withdraw(news)
			}
		}}, err
	case err != nil || missing != nil:
		return turn.Result{}, errors.Join(err, missing)
	}
	return turn.Result{Text: b.secrets.RedactPartial(r.Output()) + "\n[still running; its end will wake you]"}, nil
}

// Stop ends a job, and returns its output.
func (b *Jobs) Stop(t journal.Turn, kind string, id Number) (string, error) {
	r, err := b.find(t, kind, id)
	if err == nil {
		err = b.journal.Update(func(tx *journal.Tx) { b.stopWhere(tx, "id = ?", id) })
	}
	if err != nil {
		return "", err
	}
	<-r.done
	return r.Output() + "\n[stopped]", nil
}

// stopWhere ends jobs without waking anyone, and reports whether there were any.
func (b *Jobs) stopWhere(tx *journal.Tx, condition string, args ...any) bool {
	found := jobs(tx, "WHERE "+condition, args...)
	for _, j := range found {
		j.remove(tx)
		if r := b.get(j.id); r != nil {
			tx.AfterCommit(r.cancel)
		}
	}
	return len(found) > 0
}

// StopAll ends the jobs of a conversation or a person, and reports whether there were any.
func (b *Jobs) StopAll(tx *journal.Tx, which assistant.WorkFilter) bool {
	if which.Conversation != 0 {
		return b.stopWhere(tx, "conversation = ?", which.Conversation)
	}
	return b.stopWhere(tx, "person = ?", which.Person)
}

// Ending lets a person's stop reach what the turn has started.
func (b *Jobs) Ending(tx *journal.Tx, t journal.Turn, end *journal.Ending) {
	if end.Outcome == journal.Halted {
		b.stopWhere(tx, "turn = ?", t.ID)
	}
}
