package scheduler_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/scheduler"
)

const day = 24 * time.Hour

// world is a journal and a scheduler on a fake clock, which starts at noon UTC
// on Monday 2026-03-02.
type world struct {
	*scheduler.Scheduler
	t       testing.TB
	journal *journal.Journal
	fire    scheduler.Fire
	stop    func()
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, journal: journaltest.Open(t), stop: func() {}}
	w.Scheduler = w.newScheduler()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w *world) newScheduler() *scheduler.Scheduler {
	settings := func() scheduler.Settings { return scheduler.Settings{Zone: time.UTC, WorkPerRequest: 3} }
	return scheduler.New(w.journal, settings, func(tx *journal.Tx, key string, slot scheduler.Slot) bool { return w.fire(tx, key, slot) })
}

func scenario(t *testing.T, play func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.until("2026-03-02 12:00")
		w.restart()
		play(w)
	})
}

// restart runs a new scheduler, which knows only what the journal holds.
func (w *world) restart() {
	w.stop()
	s := w.newScheduler()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		if err := s.Run(ctx); err != nil {
			w.t.Error(err)
		}
	}()
	w.Scheduler, w.stop = s, func() { cancel(); synctest.Wait() }
	synctest.Wait()
}

func (w *world) downFor(d time.Duration) {
	w.stop()
	w.pass(d)
	w.restart()
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) until(utc string) { w.pass(w.timeTo(utc)) }

// skipTo is until with the scheduler down for all but the last minutes, as a running
// one wakes in each. A slot that fell due earlier still shows: it arrives at the restart.
func (w *world) skipTo(utc string) {
	w.downFor(w.timeTo(utc) - 5*time.Minute)
	w.until(utc)
}

func (w *world) timeTo(utc string) time.Duration {
	at, err := time.Parse("2006-01-02 15:04", utc)
	if err != nil {
		w.t.Fatal(err)
	}
	return time.Until(at)
}

func (w *world) do(change func(*journal.Tx)) {
	w.t.Helper()
	journaltest.Do(w.t, w.journal, change)
}

func get[T any](w *world, find func(*journal.Tx) T) (found T) {
	w.t.Helper()
	w.do(func(tx *journal.Tx) { found = find(tx) })
	return found
}

func (w *world) person(name string, role journal.Role) journal.PersonID {
	return get(w, func(tx *journal.Tx) journal.PersonID {
		id := tx.SavePerson(journal.Person{Name: name, Role: role})
		tx.Link(journal.Identity{Service: "signal", User: chat.UserID(name)}, id)
		return id
	})
}

func (w *world) thread(name chat.ThreadID, audience journal.PersonID) journal.Conversation {
	return get(w, func(tx *journal.Tx) journal.Conversation {
		at := chat.Address{Account: chat.Account{Service: "signal", ID: "work"}, Chat: "aB+/c==", Thread: name}
		return tx.AddConversation(journal.Conversation{Address: at, Kind: chat.Channel, Mindset: "pa", Audience: audience})
	})
}

// ask returns the turn that a person's message starts.
func (w *world) ask(c journal.Conversation, person journal.PersonID) journal.Turn {
	return get(w, func(tx *journal.Tx) journal.Turn {
		return journal.NewTurn(c, tx.Input(tx.Record(journal.Input{Conversation: c.ID, Kind: journal.Message, Person: person})))
	})
}

// owner is ask for the owner, in a new thread.
func (w *world) owner(name chat.ThreadID) journal.Turn {
	return w.ask(w.thread(name, journal.Everyone), journal.Owner)
}

func (w *world) try(turn journal.Turn, spec scheduler.Spec) (r scheduler.Reminder, err error) {
	w.do(func(tx *journal.Tx) { r, err = w.Add(tx, turn, spec) })
	return r, err
}

func (w *world) remind(turn journal.Turn, spec scheduler.Spec) scheduler.Reminder {
	w.t.Helper()
	r, err := w.try(turn, spec)
	if err != nil {
		w.t.Fatal(err)
	}
	return r
}

func (w *world) list(viewer journal.PersonID) []string {
	return each(get(w, func(tx *journal.Tx) []scheduler.Reminder { return scheduler.List(tx, viewer) }),
		func(r scheduler.Reminder) string { return r.Text })
}

// deliver empties a conversation's outbox.
func (w *world) deliver(id journal.ConversationID) (sent []journal.Output) {
	w.do(func(tx *journal.Tx) {
		for o := tx.NextOutput(id); o.ID != 0; o = tx.NextOutput(id) {
			tx.FinishOutput(o, "")
			sent = append(sent, o)
		}
	})
	return sent
}

func (w *world) said(turn journal.Turn) []string {
	return each(w.deliver(turn.Conversation.ID), func(o journal.Output) string { return o.Text })
}

func (w *world) saidAt(turn journal.Turn) []string {
	return each(w.deliver(turn.Conversation.ID), func(o journal.Output) string { return stamp(o.At) })
}

func (w *world) pending(turn journal.Turn) []journal.Input {
	return get(w, func(tx *journal.Tx) []journal.Input { return tx.Pending(turn.Conversation.ID) })
}

// begin opens the turn of the one input that is pending where an earlier turn was.
func (w *world) begin(earlier journal.Turn) journal.Turn {
	w.t.Helper()
	inputs := w.pending(earlier)
	if len(inputs) != 1 {
		w.t.Fatalf("want one pending input, got %+v", inputs)
	}
	turn := journal.NewTurn(earlier.Conversation, inputs[0])
	w.do(func(tx *journal.Tx) {
		tx.Take(inputs[0], turn.ID)
		tx.Advance(turn.Conversation.ID, journal.Progress{Turn: turn.ID})
	})
	return turn
}

func (w *world) end(turn journal.Turn, failed bool) (quiet bool) {
	return get(w, func(tx *journal.Tx) bool {
		tx.Advance(turn.Conversation.ID, journal.Progress{})
		return scheduler.RecordTurn(tx, turn, failed)
	})
}

func (w *world) history(id scheduler.ID) []string {
	return each(get(w, func(tx *journal.Tx) []scheduler.Run { return scheduler.History(tx, id) }),
		func(r scheduler.Run) string { return stamp(r.Slot) + " " + string(r.Outcome) })
}

func stamp(t time.Time) string { return t.UTC().Format("01-02 15:04") }

func each[T any](items []T, describe func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, describe(item))
	}
	return texts
}

func expect[T any](w *world, got []T, want ...T) {
	w.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Fatalf("(-want +got)\n%s", diff)
	}
}

func equal[T comparable](w *world, got, want T) {
	w.t.Helper()
	if got != want {
		w.t.Fatalf("got %v, want %v", got, want)
	}
}
