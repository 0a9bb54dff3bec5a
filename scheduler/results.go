package scheduler

import (
	"cmp"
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

	newsLimit = 4000
)

var restarts = retry.Backoff{First: time.Second, Max: 5 * time.Minute}

// State is what a command remembers from one run to the next. No backup holds it.
type State struct {
	// Approved names where a person has let it run unconfined.
	Approved string `json:"approved,omitempty"`
	// Told is the result that a watch's thread knows, and Last its latest.
	Told    string    `json:"told,omitempty"`
	Last    string    `json:"last,omitempty"`
	Changed time.Time `json:"changed,omitzero"`
	Woke    time.Time `json:"woke,omitzero"`
	Wakes   int       `json:"wakes,omitempty"` // since it was last steady
	Crashes int       `json:"crashes,omitempty"`
}

// Finish takes a run's output and status, wakes the thread if that is due,
// and plans the next run. It does nothing if the reminder has been changed since it was read.
func (s *Scheduler) Finish(tx *journal.Tx, ran Reminder, result string) {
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
	tx.Exec("UPDATE reminders SET state = ? WHERE id = ?", journal.JSON(&r.State), r.ID)
	s.replan(tx)
}

func (s *Scheduler) crashed(tx *journal.Tx, r *Reminder, result string) {
	if tx.Now().Sub(r.Next) >= recovered {
		r.State = State{Approved: r.State.Approved}
	}
	plan(tx, r.ID, tx.Now().Add(restarts.Delay(r.State.Crashes)))
	if r.State.Crashes++; r.State.Crashes >= crashesToWake && r.State.Woke.IsZero() {
		news := fmt.Sprintf("It has ended %d times in a row. It is still being started again, and will not wake you for this twice. Its last output:\n%s",
			r.State.Crashes, clip.Middle(result, newsLimit))
		if s.deliver(tx, *r, news) {
			r.State.Woke = tx.Now()
		}
	}
}

func (s *Scheduler) compare(tx *journal.Tx, r *Reminder, result string) {
	st, now := &r.State, tx.Now()
	if result != st.Last {
		st.Last, st.Changed = result, now
	} else if now.Sub(st.Changed) >= flapSteady {
		st.Wakes = 0
	}
	if result == st.Told || st.Wakes >= flapWakes && now.Sub(st.Woke) < flapQuiet {
		return
	}
	news := "The result of its command is now:\n" + clip.Middle(result, newsLimit)
	if st.Told == "" {
		tx.Notify(cmp.Or(r.Person, journal.Owner), journal.Output{Text: fmt.Sprintf("The %s has begun to watch. %s", r.Name(), news)})
		st.Told = result
		return
	}
	news += "\n\nIt was:\n" + clip.Middle(st.Told, newsLimit)
	if st.Wakes+1 >= flapWakes {
		news += "\n\nIt keeps changing, so the next news comes when it has been steady for an hour, or after a day."
	}
	if s.deliver(tx, *r, news) {
		st.Told, st.Woke, st.Wakes = result, now, st.Wakes+1
	}
}

// deliver passes a command's news on. If it reports false, a later run must bring it again.
func (s *Scheduler) deliver(tx *journal.Tx, r Reminder, news string) bool {
	slot := Slot{Source: fmt.Sprintf(sourceFormat, r.ID, r.Next.UnixMicro()), News: news, Reminder: r}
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
