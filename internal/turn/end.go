package turn

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
)

// cutShort begins the entry that closes a turn which the model did not finish.
const cutShort = "[This turn was cut short: "

type timeoutError time.Duration

func (o timeoutError) Error() string {
	return fmt.Sprintf("this turn has reached its limit of %v. "+
		"Write here to let it go on, or raise `agents.defaults.timeoutSeconds` in justin.yaml", time.Duration(o))
}

// end closes the turn within a commit, unless a stop has yet to be carried out.
func (t *run) end(tx *journal.Tx, p *journal.Progress, ending journal.Ending, cause error) error {
	id := t.turn.Conversation.ID
	if ending.Outcome == journal.Answered {
		ending.Said = t.lastWords()
	}
	*p = journal.Progress{}
	if !tx.Advance(id, *p) {
		return ErrHalt
	}
	t.withdrawProgress(tx)
	if t.watched() {
		t.plan.ForgetBaseline(tx)
	}
	t.host.End(tx, t.turn, ending, cause)
	t.more = tx.HasPending(id)
	return nil
}

// fileChanges ends what [Plan.TrackChanges] began, and returns what the thread should be told.
func (t *run) fileChanges() string {
	if t.endTracking != nil {
		t.changes, t.endTracking = append(t.changes, t.endTracking()), nil
	}
	return italic(strings.TrimSpace(strings.Join(t.changes, " ")))
}

// watched reports whether [Plan.TrackChanges] has been called.
func (t *run) watched() bool { return t.endTracking != nil || len(t.changes) > 0 }

// suspend leaves a turn that waits for a person or for justin's next start. It
// names what has changed so far, before a person's edits can be mixed up with it.
func (t *run) suspend(paused bool) error {
	changes := t.fileChanges()
	return t.journal.Update(func(tx *journal.Tx) {
		if paused {
			t.withdrawProgress(tx)
		}
		if t.watched() {
			t.plan.ForgetBaseline(tx)
		}
		if changes != "" {
			tx.Say(journal.Output{Conversation: t.turn.Conversation.ID, Text: changes})
		}
	})
}

// abort ends a turn that the model has not finished. The transcript gets the
// inputs, and a result for each open call, so that the next turn can go on from it.
func (t *run) abort(cause error) error {
	changes := t.fileChanges()
	return t.journal.Write(func(tx *journal.Tx) error {
		id := t.turn.Conversation.ID
		pending := tx.Pending(id)
		inputs := t.choose(pending)
		if stop := tx.Conversation(id).Progress.Stop; stop != 0 {
			cause = ErrHalt
			inputs = slices.DeleteFunc(pending, func(in journal.Input) bool { return in.ID > stop || t.dropWaiting(tx, in) })
			tx.ClearStop(id)
		} else if errors.Is(cause, ErrHalt) || t.progress.Steps > 0 {
			// Whatever else is pending is owed a turn of its own, which renews the limits.
			inputs = slices.DeleteFunc(inputs, func(in journal.Input) bool { return in.ID != journal.InputID(t.turn.ID) })
		}
		ending := t.explain(cause)
		ending.Reply = t.reply(ending.Reply.Text, changes)
		if ending.Outcome != journal.Halted && t.progress.Turn == 0 {
			t.tracker.Begin(tx, t.turn)
		}
		for _, call := range t.unanswered() {
			t.append(tx, t.cutOff(call))
		}
		t.stage(tx, inputs)
		if filtered(cause) {
			t.withhold(tx)
		}
		for _, r := range t.staged {
			tx.Take(r.Input, t.turn.ID)
			t.append(tx, r.message)
		}
		if t.progress.Steps > 0 || len(inputs) > 0 {
			t.append(tx, model.Message{Role: model.Assistant, Text: cutShort + t.secrets.Redact(cause.Error()) + "]"})
		}
		return t.end(tx, &t.progress, ending, cause)
	})
}

// dropWaiting keeps out of the transcript a message that still waited when the turn
// was stopped, and reports whether the input was one. A ticket keeps its brief.
func (t *run) dropWaiting(tx *journal.Tx, in journal.Input) bool {
	underWay := in.ID == journal.InputID(t.turn.ID) && len(t.staged) > 0
	return in.Kind == journal.Message && !underWay && !in.Details.Opens && tx.Take(in, t.turn.ID)
}

// filtered reports whether a provider's content filter has refused a request.
func filtered(err error) bool {
	refusal, ok := errors.AsType[*model.Error](err)
	return ok && slices.Contains([]string{"refusal", "content_filter", "content_policy_violation", "invalid_prompt"}, refusal.Code)
}

// withhold blanks all that is new since the model last answered. Left in the
// transcript, it would get every later turn refused too.
func (t *run) withhold(tx *journal.Tx) {
	const placeholder = "[Left out, since the provider's content filter refused it.]"
	for i := range t.staged {
		t.staged[i].message = model.Message{Role: model.User, Text: placeholder}
	}
	for _, entry := range slices.Backward(t.segment.Entries) {
		if entry.Role != model.Result {
			break
		}
		entry.Text, entry.Media = placeholder, nil
		tx.Replace(entry)
	}
}

func (t *run) explain(cause error) (ending journal.Ending) {
	if errors.Is(cause, ErrHalt) {
		return journal.Ending{Outcome: journal.Halted}
	}
	ending.Reason = strings.TrimSuffix(t.secrets.Redact(cause.Error()), ".") + "."
	if filtered(cause) {
		ending.Reason += " What it refused is left out of this conversation from now on."
	}
	ending.Outcome, ending.Reply.Text = journal.Failed, "I could not finish: "+ending.Reason+" Write here to have me try again."
	if _, limited := errors.AsType[Limit](cause); limited {
		ending.Outcome, ending.Reply.Text = journal.Limited, "I have stopped: "+ending.Reason
		_, ending.TimedOut = errors.AsType[timeoutError](cause)
	}
	slog.Warn("turn cut short", "conversation", t.turn.Conversation.ID, "mindset", t.turn.Conversation.Mindset, "reason", ending.Reason)
	return ending
}
