package scheduler

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"justin/internal/journal"
	"justin/internal/retry"
	"justin/internal/text/clip"
)

const (
	// After so many wakes with no steady spell between them, a watch flaps. It then
	// wakes when it is steady again, and else daily.
	flapWakes  = 3
	flapSteady = time.Hour
	flapQuiet  = 23 * time.Hour // so that a daily watch loses no slot

	// crashesToWake is how many ends in a row make a kept command wake its thread.
	crashesToWake = 5
	// recovered is how long it must run for its earlier ends to be forgotten.
	recovered = 10 * time.Minute

	newsLimit, beforeLimit = 4000, 1000
)

var restarts = retry.Backoff{First: time.Second, Max: 5 * time.Minute}

// Result is how a run of a command ended.
type Result struct {
	Report string // its output and status, with no secrets
	Failed bool
}

func (r Result) digest() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(r.Report))) }

// state is what a task remembers from one slot to the next.
type state struct {
	// Last and Told are digests of a watch's latest result, and of the one that its thread knows.
	Last    string    `json:"last,omitempty"`
	Told    string    `json:"told,omitempty"`
	Before  string    `json:"before,omitempty"` // the start and end of the one told
	Changed time.Time `json:"changed,omitzero"`
	Woke    time.Time `json:"woke,omitzero"`
	Wakes   int       `json:"wakes,omitempty"` // since it was last steady

	Crashes int `json:"crashes,omitempty"`
}

func (st *state) tell(result Result) {
	st.Told, st.Before = result.digest(), clip.Middle(result.Report, beforeLimit)
}

// Finish takes the result of a command's slot, wakes its thread if that is due,
// and plans the next. It does nothing if the reminder has been changed since it was read.
func (s *Scheduler) Finish(tx *journal.Tx, ran Reminder, result Result) {
	r := Get(tx, ran.ID)
	if r.ID == 0 || r.Paused || !r.Next.Equal(ran.Next) {
		return
	}
	if r.Task.Keep {
		s.crashed(tx, &r, result)
	} else {
		s.compare(tx, &r, result)
		plan(tx, r.ID, r.Rule.next(r.Next, tx.Now()))
	}
	tx.Exec("UPDATE reminders SET state = ? WHERE id = ?", journal.JSON(&r.state), r.ID)
	s.replan(tx)
}

func (s *Scheduler) crashed(tx *journal.Tx, r *Reminder, result Result) {
	if tx.Now().Sub(r.Next) >= recovered {
		r.state = state{}
	}
	plan(tx, r.ID, tx.Now().Add(restarts.Delay(r.state.Crashes)))
	if r.state.Crashes++; r.state.Crashes >= crashesToWake && r.state.Woke.IsZero() {
		news := fmt.Sprintf("It has ended %d times in a row. It is still being started again, and will not wake you for this twice. Its last output:\n%s",
			r.state.Crashes, clip.Middle(result.Report, newsLimit))
		if s.deliver(tx, *r, news) {
			r.state.Woke = tx.Now()
		}
	}
}

func (s *Scheduler) compare(tx *journal.Tx, r *Reminder, result Result) {
	st, now, digest := &r.state, tx.Now(), result.digest()
	if digest != st.Last {
		st.Last, st.Changed = digest, now
	} else if now.Sub(st.Changed) >= flapSteady {
		st.Wakes = 0
	}
	if digest == st.Told || st.Wakes >= flapWakes && now.Sub(st.Woke) < flapQuiet {
		return
	}
	news := "The result of its command is now:\n" + clip.Middle(result.Report, newsLimit)
	if st.Told != "" {
		news += "\n\nIt was:\n" + st.Before
	} else if !result.Failed {
		tx.Notify(cmp.Or(r.Person, journal.Owner), journal.Output{Text: fmt.Sprintf("The %s has begun to watch. %s", r.Name(), news)})
		st.tell(result)
		return
	}
	if st.Wakes+1 >= flapWakes {
		news += "\n\nIt keeps changing, so the next news comes when it has been steady for an hour, or after a day."
	}
	if s.deliver(tx, *r, news) {
		st.tell(result)
		st.Woke, st.Wakes = now, st.Wakes+1
	}
}

// deliver passes a command's news on. If it reports false, a later run must bring it again.
func (s *Scheduler) deliver(tx *journal.Tx, r Reminder, news string) bool {
	slot := Slot{Source: fmt.Sprintf(sourceFormat, r.ID, r.Next.UnixMicro()), News: news, job: r}
	text := fmt.Sprintf("Reminder %d (%s): %s", r.ID, r.Task, r.Text)
	switch {
	case tx.Unanswered(tx.Input(r.lastInput)):
		return false
	case r.Key != "":
		return s.fireJob(tx, r.Key, slot)
	case tx.Conversation(r.Conversation).Gone:
		tx.Notify(r.Person, journal.Output{Key: slot.Source, Text: slot.WithLateNote(text)})
		return true
	}
	return slot.Start(tx, r.Conversation, r.Person, text+"\nWhen nothing is left to do, a ticket can be done: this goes on.")
}
