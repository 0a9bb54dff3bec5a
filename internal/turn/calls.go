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
	"time"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
)

// resultLimit is the most that one result may add to a transcript, in bytes.
const resultLimit = 64 << 10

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

// prepare finds the tool and arguments that were meant. Open counts the call and those after it.
func (t *run) prepare(asked model.Call, open int) (tool Tool, call Call, refusal error) {
	args := json.RawMessage(cmp.Or(strings.TrimSpace(asked.Args), "{}"))
	if tool, refusal = findTool(t.plan.Tools, asked.Tool); refusal != nil {
		return tool, call, refusal
	}
	if !json.Valid(args) {
		return tool, call, errors.New("not run: the arguments are not valid JSON, perhaps because they were too long and were cut off")
	}
	return tool, Call{Turn: t.turn, Key: t.turn.Key(fmt.Sprint(t.progress.Steps, "/", open)), Args: coerceArgs(args, tool.Schema)}, nil
}

// runCall runs the next call, with any that can run beside it, and stores the results.
func (t *run) runCall(ctx context.Context, asked model.Call) error {
	t.repeats.began = time.Now()
	if calls := t.parallelCalls(); len(calls) > 1 {
		return t.runParallel(ctx, calls)
	}
	tool, call, refusal := t.prepare(asked, len(t.unanswered()))
	switch {
	case t.progress.Started == asked.ID:
		return t.store(func(*journal.Tx) model.Message { return t.cutOff(asked) })
	case refusal != nil:
		return t.refuse(asked, refusal)
	case tool.Apply != nil && (tool.NeedsRun == nil || !tool.NeedsRun(call.Args)):
		return t.store(func(tx *journal.Tx) model.Message { return t.apply(tx, tool, asked, call) })
	}
	return t.runExternal(ctx, tool, asked, call)
}

// runExternal runs a tool outside the journal, if its gate lets it.
func (t *run) runExternal(ctx context.Context, tool Tool, asked model.Call, call Call) error {
	if tool.Prepare != nil {
		tool.Prepare(ctx, call)
	}
	if tool.Gate != nil || !tool.Repeatable {
		refusal, err := t.admit(tool, asked, call)
		if err != nil {
			return err
		}
		if refusal != nil {
			return t.refuse(asked, refusal)
		}
	}
	if t.endWatch == nil {
		t.endWatch = t.plan.WatchFiles()
	}
	t.presence.doing(asked)
	var (
		result  Result
		failure error
	)
	cut := t.await(ctx, func(ctx context.Context) { result, failure = runSafely(ctx, tool, call) }, noCheck)
	if cut != nil && (failure != nil || ctx.Err() == nil) {
		return cut
	}
	return t.store(func(tx *journal.Tx) model.Message { return t.outcome(tx, asked, result, failure) })
}

func (t *run) refuse(asked model.Call, refusal error) error {
	return t.store(func(*journal.Tx) model.Message { return t.result(asked, Result{}, refusal) })
}

func (t *run) outcome(tx *journal.Tx, asked model.Call, result Result, failure error) model.Message {
	if result.Record != nil {
		result.Record(tx)
	}
	return t.result(asked, result, failure)
}

func (t *run) apply(tx *journal.Tx, tool Tool, asked model.Call, call Call) model.Message {
	var result Result
	err := tx.Try(func() (err error) {
		result.Text, err = tool.Apply(tx, call)
		return err
	})
	if limit, ok := errors.AsType[Limit](err); ok {
		tx.SayOnce(journal.Output{Conversation: t.turn.Conversation.ID, Key: fmt.Sprint("limit/", t.turn.Request),
			Text: italic("Held back: " + limit.Error() + "."), Extras: journal.Extras{Mention: t.turn.Person}})
	}
	return t.result(asked, result, err)
}

// admit asks the tool's gate, and then notes that the call's effects may begin.
func (t *run) admit(tool Tool, asked model.Call, call Call) (refusal, err error) {
	err = t.commit(func(tx *journal.Tx, p *journal.Progress) error {
		p.Paused = false
		if tool.Gate != nil {
			p.Paused, refusal = tool.Gate(tx, call)
			t.host.Pause(tx, t.turn, p.Paused)
		}
		if !p.Paused && refusal == nil && !tool.Repeatable {
			p.Started = asked.ID
		}
		return nil
	})
	if err == nil && t.progress.Paused {
		err = errPaused
	}
	return refusal, err
}

func (t *run) store(result func(*journal.Tx) model.Message) error {
	return t.commit(func(tx *journal.Tx, p *journal.Progress) error {
		t.append(tx, result(tx))
		p.Started, p.Paused, p.Crashes = "", false, 0
		return nil
	})
}

func (t *run) result(call model.Call, result Result, err error) model.Message {
	if err != nil {
		result = Result{Text: "error: " + err.Error()}
	}
	// A token is about four bytes, so this is a quarter of a small window.
	text := clip.Middle(t.secrets.Redact(result.Text), min(resultLimit, t.plan.Model.Window()))
	m := model.Message{Role: model.Result, Answers: call.ID, Failed: err != nil, Text: cmp.Or(clip.UTF8(text), "(nothing)"), Media: result.Media}
	m.Text += t.repeats.note(t.progress.Steps, call, m)
	return m
}

// runSafely keeps a tool that trips over outside data from taking every other turn down.
func runSafely(ctx context.Context, tool Tool, call Call) (result Result, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("tool panicked", "tool", tool.Name, "problem", problem, "stack", string(debug.Stack()))
			err = errors.New("the tool crashed")
		}
	}()
	return tool.Run(ctx, call)
}
