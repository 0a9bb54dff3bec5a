package turn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/retry"
)

// maxAsks bounds the calls for one step, whether answers are unusable or requests too long.
const maxAsks = 3

// step has the model answer once, and stores that. It returns errAnswered if
// the answer has ended the turn.
func (t *run) step(ctx context.Context) error {
	if err := t.gather(ctx); err != nil {
		return err
	}
	if t.progress.Steps >= t.plan.MaxSteps {
		return Limit{fmt.Errorf("this turn has reached its limit of %d steps. "+
			"Write here to let it go on, or raise `limits.steps` in justin.yaml", t.plan.MaxSteps)}
	}
	if t.repeats.stuck != nil {
		return t.repeats.stuck
	}
	t.presence.notBefore(t.quietAt())
	if err := t.expand(ctx); err != nil {
		return err
	}
	t.trim()
	response, err := t.answer(ctx)
	if err == nil {
		err = t.record(response)
	}
	if err != nil && !errors.Is(err, errAnswered) {
		return t.spend(response, err)
	}
	return err
}

// answer asks until the model says or does something.
func (t *run) answer(ctx context.Context) (response model.Response, err error) {
	var nudge []model.Message
	tooLong := false
	for range maxAsks {
		if err := t.fit(ctx, tooLong); err != nil {
			return model.Response{}, err
		}
		response, err = t.ask(ctx, t.request(nudge))
		if err == nil && len(response.Usage) > 0 {
			t.observe(response.Usage[len(response.Usage)-1])
		}
		tooLong = errors.Is(err, model.ErrTooLong)
		switch {
		case tooLong:
			err = fmt.Errorf("%w. Send less at once or, if even a short message fails, use a model or server with a larger context", err)
		case err == nil && response.CallInText:
			nudge = []model.Message{{Role: model.User, Text: "[You wrote a tool call as text, so nothing ran. Make a real call, or answer in words.]"}}
			err = errors.New("the model writes its tool calls as text. Use another model, or check its server's chat template")
		case err != nil || !t.empty(response.Message):
			return response, err
		default:
			nudge = []model.Message{{Role: model.User, Text: "[Your answer was empty. Please reply.]"}}
			err = errors.New("the model gave nothing but empty answers")
		}
		if err := t.spend(response, nil); err != nil {
			return model.Response{}, err
		}
	}
	return model.Response{}, err
}

// empty reports whether an answer would end the turn with nothing said.
func (t *run) empty(m model.Message) bool {
	return len(m.Calls) == 0 && strings.TrimSpace(m.Text) == "" && t.said() == ""
}

// ask makes one model call, and holds the answer until the debounce window has closed.
func (t *run) ask(ctx context.Context, request model.Request) (response model.Response, err error) {
	defer t.presence.write("")
	quiet := t.quietAt()
	cut := t.await(ctx, func(ctx context.Context) {
		response, err = t.plan.Model.Complete(ctx, request)
		_ = retry.Sleep(ctx, time.Until(quiet)) // the caller sees the context
	}, t.checkInputs)
	if cut != nil {
		return response, cut
	}
	return response, err
}

// record commits an answer with the inputs that it read.
func (t *run) record(response model.Response) error {
	m := response.Message
	m.Role, m.Text = model.Assistant, t.secrets.Redact(strings.TrimSpace(m.Text))
	reply := t.reply(t.posted(m), italic(response.Notice))
	final := len(m.Calls) == 0
	if final {
		if response.Truncated {
			reply = t.reply(reply.Text, italic("Cut off at the model's limit on output."))
		}
		reply = t.reply(reply.Text, t.fileChanges())
		if m.Text == "" {
			m.Text = noReply
		}
	}
	commit := t.commit
	if final && t.opens {
		commit = t.write // a post that is answered at once need not be marked as in progress first
	}
	err := commit(func(tx *journal.Tx, p *journal.Progress) error {
		if err := t.take(tx); err != nil {
			return err
		}
		for _, cut := range t.cuts {
			cut(tx)
		}
		t.append(tx, m)
		tx.Spend(t.turn, response.Usage...)
		if final {
			return t.end(tx, p, journal.Ending{Outcome: journal.Answered, Reply: reply}, nil)
		}
		tx.SayOrRetract(reply)
		p.Steps, p.Crashes = p.Steps+1, 0
		return nil
	})
	if err != nil {
		return err
	}
	t.staged, t.cuts = nil, nil
	if final {
		return errAnswered
	}
	return nil
}

// spend records what a call cost although nothing came of it, and passes cause on.
func (t *run) spend(response model.Response, cause error) error {
	if len(response.Usage) == 0 {
		return cause
	}
	if err := t.journal.Update(func(tx *journal.Tx) { tx.Spend(t.turn, response.Usage...) }); err != nil {
		return journalError{err}
	}
	return cause
}
