package turn

import (
	"context"
	"slices"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
)

// Mode says what happens to a message that arrives during a turn.
type Mode string

// The modes.
const (
	Steer     Mode = "steer"     // it joins the turn before the next model call
	Followup  Mode = "followup"  // it gets its own turn
	Collect   Mode = "collect"   // all that wait get one turn
	Interrupt Mode = "interrupt" // the model call is abandoned, and made again with it
)

// Pace is how a conversation's messages are grouped into turns.
type Pace struct {
	Mode Mode
	// Window is how long a person may take to add to their message.
	Window time.Duration
}

// maxWindows bounds how long someone who keeps writing can put off an answer.
const maxWindows = 3

// stagedInput is an input with the message that the model is shown for it.
type stagedInput struct {
	journal.Input
	message  model.Message
	expanded bool
}

// choose picks the pending inputs that the turn's next model call should see. A
// turn acts on one person's authority, so it takes no other's message.
func (t *run) choose(pending []journal.Input) (chosen []journal.Input) {
	cause, first := t.turn.Cause, t.progress.Steps == 0
	undisturbed := cause == journal.Job || cause == journal.Report && first
	steers := (t.pace.Mode == Steer || t.pace.Mode == Interrupt) && !undisturbed
	open := steers || first && cause.Joins()
	last := t.turn.At
	for _, in := range pending {
		switch {
		case in.Kind == journal.Aside || in.ID == journal.InputID(t.turn.ID):
			chosen = append(chosen, in)
		case !in.Kind.Joins():
		case in.Person != t.turn.Person || t.pace.Mode == Followup && in.At.Sub(last) > t.pace.Window:
			open = false
		case open:
			chosen, last = append(chosen, in), in.At
		}
	}
	return chosen
}

// stage formats the inputs, and keeps what has been fetched for them before.
func (t *run) stage(tx *journal.Tx, inputs []journal.Input) {
	earlier := t.staged
	t.staged = make([]stagedInput, len(inputs))
	for i, in := range inputs {
		if known := slices.IndexFunc(earlier, func(r stagedInput) bool { return r.is(in) }); known >= 0 {
			t.staged[i] = earlier[known]
		} else {
			t.staged[i] = stagedInput{Input: in, message: model.Message{Role: model.User, Text: t.secrets.Redact(t.host.Format(tx, t.turn, in))}}
		}
	}
}

func (r stagedInput) is(in journal.Input) bool { return r.ID == in.ID && r.Text == in.Text }

// gather decides what the next model call reads. One message is put to the
// model at once; if more have followed it, their writer is given time to finish.
func (t *run) gather(ctx context.Context) error {
	for {
		err := t.check(func(tx *journal.Tx) error {
			t.loadGoal(tx)
			t.stage(tx, t.choose(tx.Pending(t.turn.Conversation.ID)))
			if t.progress.Steps == 0 && t.count(func(k journal.InputKind) bool { return k != journal.Aside }) == 0 {
				return ErrHalt
			}
			return t.host.Allow(tx, t.turn, t.progress.Steps)
		})
		wait := time.Until(t.quietAt())
		if err != nil || wait <= 0 || t.count(journal.InputKind.Joins) < 2 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-t.woken:
		case <-time.After(wait):
		}
	}
}

func (t *run) count(match func(journal.InputKind) bool) (n int) {
	for _, r := range t.staged {
		if match(r.Kind) {
			n++
		}
	}
	return n
}

// quietAt is when the debounce window closes. Until then nothing is shown and
// no tool runs. It is the zero time for a turn that has no window.
func (t *run) quietAt() (at time.Time) {
	if t.progress.Steps > 0 || t.turn.Cause != journal.Message {
		return at
	}
	for _, r := range t.staged {
		if r.Details.Opens {
			return time.Time{}
		}
		if r.Kind == journal.Message {
			at = r.At.Add(t.pace.Window)
		}
	}
	if latest := t.turn.At.Add(maxWindows * t.pace.Window); at.After(latest) {
		return latest
	}
	return at
}

// checkInputs fails with errStale if the model should be asked anew.
func (t *run) checkInputs(tx *journal.Tx) error {
	chosen := t.choose(tx.Pending(t.turn.Conversation.ID))
	for _, r := range t.staged {
		if !slices.ContainsFunc(chosen, r.is) {
			return errStale
		}
	}
	for _, in := range chosen {
		added := in.Kind == journal.Message && !slices.ContainsFunc(t.staged, func(r stagedInput) bool { return r.is(in) })
		if added && (t.pace.Mode == Interrupt || in.At.Before(t.quietAt())) {
			return errStale
		}
	}
	return nil
}

// take moves the inputs that were read to the transcript. A person's message
// becomes the request that the turn works for, which renews its allowance.
func (t *run) take(tx *journal.Tx) error {
	for _, r := range t.staged {
		if !tx.Take(r.Input, t.turn.ID) {
			return errStale
		}
		t.append(tx, r.message)
		if r.Kind == journal.Message {
			t.turn.Request = max(t.turn.Request, r.Request)
		}
		if r.Kind.Joins() {
			t.tracker.InputTaken(tx, t.turn, r.Input)
			t.repeats = newRepeats()
		}
	}
	return nil
}

// expand fetches the files and earlier messages that the inputs refer to.
func (t *run) expand(ctx context.Context) error {
	for i, r := range t.staged {
		if r.expanded || len(r.Details.Files) == 0 && r.Details.Before == "" {
			continue
		}
		fetch := func(ctx context.Context) { r.message = t.plan.Expand(ctx, r.Input, r.message) }
		if err := t.await(ctx, fetch, t.checkInputs); err != nil {
			return err
		}
		r.message.Text, r.expanded = t.secrets.Redact(r.message.Text), true
		t.staged[i] = r
	}
	return nil
}
