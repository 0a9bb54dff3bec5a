package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"justin/internal/journal"
	"justin/internal/model"
)

// maxCrashes is how often one step may take the process down with it.
const maxCrashes = 3

var (
	errAnswered = errors.New("the model has answered")
	errPaused   = errors.New("the turn waits for a person")
	// errStale means that what the model was asked has changed meanwhile.
	errStale = errors.New("the input has changed")
)

// journalError is a failure of the journal, after which nothing may go on.
type journalError struct{ error }

// run is one turn, for as long as this process works on it.
type run struct {
	*Runner
	woken       <-chan struct{}
	turn        journal.Turn
	opens       bool             // its first input is the message that opens a post
	progress    journal.Progress // as last committed
	pace        Pace
	plan        Plan
	segment     journal.Segment
	notes       notes
	cleared     journal.EntryID     // the last result that requests leave out
	cuts        []func(*journal.Tx) // store what was left out, with the answer that was given without it
	sent        lastRequest
	goal        string        // what every request must hold word for word
	staged      []stagedInput // the inputs before the model, not yet taken
	presence    presence
	repeats     repeats
	endTracking func() string // ends what [Plan.TrackChanges] began; nil once called
	changes     []string      // what each done returned
	more        bool          // another turn is due after this one
}

// load finds the turn that is open, or else the next to start.
func (t *run) load(tx *journal.Tx, id journal.ConversationID) {
	c, pending := tx.Conversation(id), tx.Pending(id)
	t.progress, t.pace = c.Progress, t.host.Pace(c)
	waking := slices.IndexFunc(pending, func(in journal.Input) bool { return in.Kind != journal.Aside })
	written := slices.ContainsFunc(pending, func(in journal.Input) bool { return in.Kind == journal.Message })
	switch {
	case c.Progress.Paused && !written:
		return
	case c.Progress.Turn != 0:
		t.turn = journal.NewTurn(c, tx.Input(journal.InputID(c.Progress.Turn)))
		t.turn.Request = max(t.turn.Request, tx.LastRequest(t.turn))
	case waking >= 0:
		t.turn = journal.NewTurn(c, pending[waking])
		t.opens = t.turn.Cause == journal.Message && pending[waking].Details.Opens
	default:
		return
	}
	t.loadSegment(tx)
	t.loadNotes(tx)
	if len(t.segment.Entries) > 0 {
		t.cleared = journal.GetRecord[journal.EntryID](tx, clearedScope, t.key())
	}
}

// run runs the turn until it ends or pauses, and reports whether another is due.
func (t *run) run(ctx context.Context, crashed bool) (more bool, err error) {
	defer t.fileChanges()
	stopPulse := t.presence.begin(t.progress.Turn != 0 || crashed)
	defer stopPulse()

	err = t.loop(ctx, crashed)
	if t.plan.Close != nil {
		err = t.spend(model.Response{Usage: t.plan.Close()}, err)
	}
	if failure, ok := errors.AsType[journalError](err); ok {
		return false, failure.error
	}
	switch {
	case errors.Is(err, errAnswered):
		t.keepTranscript()
		t.noteLater(ctx)
		if t.plan.Tidy != nil {
			t.background.Go(func() { t.plan.Tidy(ctx) })
		}
		return t.more, nil
	case errors.Is(err, errPaused), ctx.Err() != nil:
		return false, t.suspend(errors.Is(err, errPaused))
	}
	err = t.abort(err)
	return t.more, err
}

// loop returns the reason why the turn goes no further.
func (t *run) loop(ctx context.Context, crashed bool) error {
	if t.progress.Stop != 0 {
		return ErrHalt
	}
	if crashed {
		if err := t.countCrash(); err != nil {
			return err
		}
	}
	plan, err := t.host.Plan(ctx, t.turn)
	if err != nil {
		return err
	}
	t.plan = plan
	t.recall()
	ctx, cancel := context.WithTimeoutCause(ctx, plan.Timeout, Limit{timeoutError(plan.Timeout)})
	defer cancel()

	for ctx.Err() == nil {
		if calls := t.unanswered(); len(calls) > 0 {
			err = t.runCalls(ctx, calls)
		} else {
			err = t.step(ctx)
		}
		if err != nil && !errors.Is(err, errStale) {
			return err
		}
	}
	return context.Cause(ctx)
}

func (t *run) countCrash() error {
	if t.progress.Crashes+1 >= maxCrashes {
		return fmt.Errorf("justin went down %d times at the same step of this turn. Its log may say why", maxCrashes)
	}
	return t.commit(func(_ *journal.Tx, p *journal.Progress) error {
		p.Crashes++
		return nil
	})
}

// commit is [run.write] for a step that may be the first, and then begins the turn.
func (t *run) commit(do func(tx *journal.Tx, p *journal.Progress) error) error {
	return t.write(func(tx *journal.Tx, p *journal.Progress) error {
		if p.Turn == 0 {
			p.Turn = t.turn.ID
			t.tracker.Begin(tx, t.turn)
		}
		return do(tx, p)
	})
}

// write stores a step of the turn with its progress, unless the turn has been
// stopped. [run.end] stores the last progress.
func (t *run) write(do func(tx *journal.Tx, p *journal.Progress) error) error {
	p, entries := t.progress, len(t.segment.Entries)
	var refusal error
	err := t.journal.Write(func(tx *journal.Tx) error {
		refusal = do(tx, &p)
		if refusal == nil && p.Turn != 0 && !tx.Advance(t.turn.Conversation.ID, p) {
			refusal = ErrHalt
		}
		return refusal
	})
	if err == nil {
		t.progress = p
		return nil
	}
	t.segment.Entries = t.segment.Entries[:entries]
	if !errors.Is(err, refusal) {
		return journalError{err}
	}
	return err
}

// check runs a check on the journal, and also fails if the turn has been stopped.
func (t *run) check(check func(tx *journal.Tx) error) error {
	refusal, err := journal.View(t.journal, func(tx *journal.Tx) error {
		if tx.Stopping(t.turn.Conversation.ID) {
			return ErrHalt
		}
		return check(tx)
	})
	if err != nil {
		return journalError{err}
	}
	return refusal
}

func (t *run) append(tx *journal.Tx, m model.Message) {
	t.segment.Entries = append(t.segment.Entries, tx.Append(t.turn, m))
}

// await runs slow work, and meanwhile keeps people informed. It cuts the work
// short if the turn is stopped, or if check fails after something has arrived.
func (t *run) await(ctx context.Context, work func(context.Context), check func(*journal.Tx) error) (err error) {
	workCtx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(workCtx)
	}()
	defer func() {
		cancel()
		<-done
	}()
	for err == nil {
		select {
		case <-done:
			return context.Cause(ctx)
		case <-t.woken:
			err = t.check(check)
		case <-t.presence.pulse.C:
			err = t.showProgress(ctx)
		}
	}
	return err
}

func noCheck(*journal.Tx) error { return nil }
