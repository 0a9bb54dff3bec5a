package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
)

const (
	// A turn that is quicker than firstPulse shows nothing but its reply.
	firstPulse = 500 * time.Millisecond
	// pulseEvery keeps edits within what chat services allow.
	pulseEvery    = 1500 * time.Millisecond
	typingEvery   = 7 * time.Second
	progressAfter = 6 * time.Second
	// draftAfter is the length from which an answer appears as it is written.
	draftAfter = 200
)

// presence is what people see of a turn before its reply.
type presence struct {
	pulse *time.Timer
	since time.Time
	typed time.Time
	// written is the answer so far. The model's stream sets it.
	written  atomic.Pointer[string]
	drafted  string
	activity string
	reported string
	// posted is set if there may be a progress message to take back.
	posted bool
}

func (p *presence) begin(resumed bool) (stop func() bool) {
	p.pulse, p.since, p.posted, p.activity = time.NewTimer(firstPulse), time.Now(), resumed, "Thinking…"
	p.write("")
	return p.pulse.Stop
}

func (p *presence) notBefore(at time.Time) {
	if wait := time.Until(at); wait > 0 {
		p.pulse.Reset(max(wait, firstPulse))
	}
}

func (p *presence) write(text string) { p.written.Store(&text) }

func (p *presence) doing(call model.Call) {
	var args struct{ Command, Path, URL, Query string }
	_ = json.Unmarshal([]byte(call.Args), &args) // other arguments are simply not shown
	p.activity = call.Tool + " " + strings.Join([]string{args.Command, args.Path, args.URL, args.Query}, " ")
}

// showProgress shows that the turn is under way: by its ticket's status, by typing,
// with the answer so far, and with what it is doing.
func (t *run) showProgress(ctx context.Context) error {
	p, c := &t.presence, t.turn.Conversation
	p.pulse.Reset(pulseEvery)
	// A job may have nothing to say, and then nobody should have noticed it.
	watched := t.turn.Cause != journal.Job
	if watched && time.Since(p.typed) >= typingEvery {
		p.typed = time.Now()
		go t.host.Typing(ctx, c)
	}

	var update journal.Output
	if watched {
		update = t.update()
	}
	if update.Empty() && t.progress.Turn != 0 {
		return nil
	}
	return t.commit(func(tx *journal.Tx, _ *journal.Progress) error {
		if !update.Empty() {
			update.Transient = true
			tx.Say(update)
		}
		return nil
	})
}

// update returns the draft or the progress message that is due, if either has changed.
func (t *run) update() journal.Output {
	p := &t.presence
	text := t.draft(*p.written.Load())
	// A report ends in a mention, which notifies nobody if it comes by an edit.
	if t.turn.Cause != journal.Report && len(text) >= draftAfter {
		draft := t.reply(text)
		if draft.Key+text == p.drafted {
			return journal.Output{}
		}
		p.drafted = draft.Key + text
		return draft
	}
	if time.Since(p.since) < progressAfter || p.activity == p.reported {
		return journal.Output{}
	}
	p.reported, p.posted = p.activity, true
	activity := strings.ReplaceAll(clip.Line(t.secrets.Redact(p.activity), 120), "`", "'")
	return journal.Output{
		Conversation: t.turn.Conversation.ID,
		Key:          t.progressKey(),
		Text:         fmt.Sprintf("⏳ Step %d: `%s`", max(t.progress.Steps, 1), activity),
		Extras:       journal.Extras{Buttons: []chat.Button{{Label: "Stop", Command: "stop", Danger: true}}},
	}
}

func (t *run) progressKey() string { return t.turn.Key("progress") }

func (t *run) withdrawProgress(tx *journal.Tx) {
	if t.presence.posted {
		tx.Retract(t.turn.Conversation.ID, t.progressKey())
	}
}
