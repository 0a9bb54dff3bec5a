package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
)

const (
	// resultLimit is the most that one result may add to a transcript, in bytes.
	resultLimit = 64 << 10
	// maxParallel bounds the memory and the connections that one step takes.
	maxParallel = 4
)

// attempt is a call as the model made it, what it was taken to mean, and what came of it.
type attempt struct {
	asked   model.Call
	tool    Tool
	call    Call
	result  Result
	failure error // before the tool has run, a refusal
}

func (a *attempt) parallel() bool { return a.failure == nil && a.tool.Parallel && a.tool.Gate == nil }

// unanswered lists the calls of the last answer that have no result yet.
func (t *run) unanswered() []model.Call {
	entries := t.segment.Entries
	for i, entry := range slices.Backward(entries) {
		if entry.Role != model.Result {
			return entry.Calls[min(len(entries)-1-i, len(entry.Calls)):]
		}
	}
	return nil
}

// cutOff is the result of a call that was not seen through.
func (t *run) cutOff(call model.Call) model.Message {
	text := "not run: the turn was cut short"
	if t.progress.Started == call.ID {
		text = "interrupted: it may have taken effect in part or in full, so check before you repeat it"
	}
	return model.Message{Role: model.Result, Answers: call.ID, Failed: true, Text: text}
}

// prepare finds the tool and arguments that the first of the open calls means.
func (t *run) prepare(open []model.Call) *attempt {
	a := &attempt{asked: open[0]}
	args := json.RawMessage(cmp.Or(strings.TrimSpace(a.asked.Args), "{}"))
	if a.tool, a.failure = findTool(t.plan.Tools, a.asked.Tool); a.failure == nil && !json.Valid(args) {
		a.failure = errors.New("not run: the arguments are not valid JSON, perhaps because they were too long and were cut off")
	}
	a.call = Call{Turn: t.turn, Key: t.turn.Key(fmt.Sprint(t.progress.Steps, "/", len(open))), Args: coerceArgs(args, a.tool.Schema)}
	return a
}

// runCalls runs the first of the open calls, with any that can run beside it, and stores the results.
func (t *run) runCalls(ctx context.Context, open []model.Call) error {
	t.repeats.began = time.Now()
	a := t.prepare(open)
	switch {
	case t.progress.Started == a.asked.ID:
		return t.store(func(*journal.Tx) model.Message { return t.cutOff(a.asked) })
	case a.failure != nil:
		return t.storeResult(a)
	case a.tool.Apply != nil && (a.tool.NeedsRun == nil || !a.tool.NeedsRun(a.call.Args)):
		return t.store(func(tx *journal.Tx) model.Message { return t.apply(tx, a) })
	case a.parallel():
		return t.runExternal(ctx, t.withNeighbours(a, open))
	}
	if err := t.admit(ctx, a); err != nil {
		return err
	}
	if a.failure != nil {
		return t.storeResult(a)
	}
	if t.endTracking == nil {
		t.endTracking = t.plan.TrackChanges()
	}
	return t.runExternal(ctx, []*attempt{a})
}

// withNeighbours adds to the first of the open calls those that can run at the same time.
func (t *run) withNeighbours(first *attempt, open []model.Call) []*attempt {
	batch := []*attempt{first}
	for len(batch) < min(len(open), maxParallel) {
		next := t.prepare(open[len(batch):])
		if !next.parallel() {
			break
		}
		batch = append(batch, next)
	}
	return batch
}

// runExternal runs tools outside the journal, and stores their results in the order of asking.
func (t *run) runExternal(ctx context.Context, batch []*attempt) error {
	t.presence.doing(batch[0].asked)
	cut := t.await(ctx, func(ctx context.Context) {
		var others sync.WaitGroup
		for _, a := range batch[1:] {
			others.Go(func() { a.run(ctx) })
		}
		batch[0].run(ctx)
		others.Wait()
	}, noCheck)
	for _, a := range batch {
		if cut != nil && (a.failure != nil || ctx.Err() == nil) {
			return cut
		}
		if err := t.storeResult(a); err != nil {
			return err
		}
	}
	return nil
}

func (t *run) apply(tx *journal.Tx, a *attempt) model.Message {
	a.failure = tx.Try(func() (err error) {
		a.result.Text, err = a.tool.Apply(tx, a.call)
		return err
	})
	if limit, ok := errors.AsType[*forum.LimitError](a.failure); ok {
		tx.SayOnce(journal.Output{Conversation: t.turn.Conversation.ID, Key: fmt.Sprint("limit/", t.turn.Request),
			Text: italic("Held back: " + limit.Error() + "."), Extras: journal.Extras{Mention: t.turn.Person}})
	}
	return t.result(a)
}

// admit asks the tool's gate, which may refuse the attempt, and then notes that its effects may begin.
func (t *run) admit(ctx context.Context, a *attempt) error {
	if a.tool.Prepare != nil {
		a.tool.Prepare(ctx, a.call)
	}
	if a.tool.Gate == nil && a.tool.Repeatable {
		return nil
	}
	err := t.commit(func(tx *journal.Tx, p *journal.Progress) error {
		p.Paused = false
		if a.tool.Gate != nil {
			p.Paused, a.failure = a.tool.Gate(tx, a.call)
			t.tracker.Pause(tx, t.turn.Conversation.ID, p.Paused)
		}
		if !p.Paused && a.failure == nil && !a.tool.Repeatable {
			p.Started = a.asked.ID
		}
		return nil
	})
	if err == nil && t.progress.Paused {
		return errPaused
	}
	return err
}

func (t *run) store(result func(*journal.Tx) model.Message) error {
	return t.commit(func(tx *journal.Tx, p *journal.Progress) error {
		t.append(tx, result(tx))
		p.Started, p.Paused, p.Crashes = "", false, 0
		return nil
	})
}

func (t *run) storeResult(a *attempt) error {
	return t.store(func(tx *journal.Tx) model.Message {
		if a.result.Record != nil {
			a.result.Record(tx)
		}
		return t.result(a)
	})
}

func (t *run) result(a *attempt) model.Message {
	result := a.result
	if a.failure != nil {
		result = Result{Text: "error: " + a.failure.Error()}
	}
	// A token is about four bytes, so this is a quarter of a small window.
	text := clip.Middle(t.secrets.Redact(result.Text), min(resultLimit, t.plan.Model.Window()))
	m := model.Message{Role: model.Result, Answers: a.asked.ID, Failed: a.failure != nil, Text: cmp.Or(clip.UTF8(text), "(nothing)"), Media: result.Media}
	m.Text += t.repeats.note(t.progress.Steps, a.asked, m)
	return m
}

// run keeps a tool that trips over outside data from taking every other turn down.
func (a *attempt) run(ctx context.Context) {
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("tool panicked", "tool", a.tool.Name, "problem", problem, "stack", string(debug.Stack()))
			a.failure = errors.New("the tool crashed")
		}
	}()
	a.result, a.failure = a.tool.Run(ctx, a.call)
}
