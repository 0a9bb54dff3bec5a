package scheduler_test

import (
	"testing"
	"time"

	"justin/internal/journal"
	"justin/scheduler"
)

func (w *world) declare(rules map[string]scheduler.Rule) {
	w.t.Helper()
	var jobs []scheduler.Job
	for key, rule := range rules {
		jobs = append(jobs, scheduler.Job{Key: key, Rule: rule})
	}
	equal(w, w.journal.Write(func(tx *journal.Tx) error { return w.Declare(tx, jobs) }), nil)
}

// watch returns a function that lists the jobs fired since it was last called.
func (w *world) watch() func() []string {
	var fired []string
	w.fire = func(tx *journal.Tx, key string, _ scheduler.Slot) bool {
		fired = append(fired, key+" "+stamp(tx.Now()))
		return true
	}
	return func() (since []string) {
		w.do(func(*journal.Tx) { since, fired = fired, nil })
		return since
	}
}

func TestDeclaringAgainChangesOnlyWhatDiffers(t *testing.T) {
	scenario(t, func(w *world) {
		fired := w.watch()
		jobs := map[string]scheduler.Rule{
			"beat":   {Every: time.Hour, Zone: "UTC"},
			"digest": {Cron: "15 14 * * *", Zone: "UTC"},
			"launch": {At: time.Now().Add(10 * time.Minute), Zone: "UTC"},
			"old":    {At: time.Now().Add(-day), Zone: "UTC"},
		}
		w.declare(jobs)
		w.pass(30 * time.Minute)
		w.restart()

		writes := func(tx *journal.Tx) int { return journal.Get[int](tx, "SELECT total_changes()") }
		before := get(w, writes)
		jobs["launch"] = scheduler.Rule{At: jobs["launch"].At, Zone: "Asia/Shanghai"}
		w.declare(jobs)
		equal(w, get(w, writes), before)
		w.until("2026-03-02 13:00")
		expect(w, fired(), "launch 03-02 12:10", "beat 03-02 13:00")
		expect(w, w.list(journal.Owner))

		delete(jobs, "beat")
		jobs["digest"] = scheduler.Rule{Cron: "45 14 * * *", Zone: "UTC"}
		w.declare(jobs)
		w.until("2026-03-02 16:00")
		expect(w, fired(), "digest 03-02 14:45")
	})
}

func TestABadDeclarationKeepsTheOldJobs(t *testing.T) {
	scenario(t, func(w *world) {
		w.declare(map[string]scheduler.Rule{"beat": {Every: time.Hour}})
		w.do(func(tx *journal.Tx) {
			w.refused(w.Declare(tx, []scheduler.Job{{Key: "report", Rule: scheduler.Rule{Cron: "soon"}}}), `"report"`)
			odd := scheduler.Rule{Every: time.Hour, Hours: scheduler.Hours{Start: -5000}}
			w.refused(w.Declare(tx, []scheduler.Job{{Key: "beat", Rule: odd}}), "active hours")
			equal(w, scheduler.Declared(tx)[0].Key, "beat")
		})
	})
}

func TestActiveHours(t *testing.T) {
	// Shanghai is eight hours ahead, so each world starts at 20:00 there.
	for name, c := range map[string]struct {
		rule scheduler.Rule
		want []string
	}{
		"by day":        {scheduler.Rule{Every: 4 * time.Hour, Hours: scheduler.Hours{Start: 9 * 60, End: 17 * 60}}, []string{"x 03-03 01:00", "x 03-03 05:00"}},
		"past midnight": {scheduler.Rule{Every: 3 * time.Hour, Hours: scheduler.Hours{Start: 22 * 60, End: 3 * 60}}, []string{"x 03-02 15:00", "x 03-02 18:00"}},
		"all day":       {scheduler.Rule{Every: 12 * time.Hour, Hours: scheduler.Hours{End: 24 * 60}}, []string{"x 03-03 00:00", "x 03-03 12:00"}},
		"with cron":     {scheduler.Rule{Cron: "30 * * * *", Hours: scheduler.Hours{Start: 9 * 60, End: 11 * 60}}, []string{"x 03-03 01:30", "x 03-03 02:30"}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				fired := w.watch()
				c.rule.Zone = "Asia/Shanghai"
				w.declare(map[string]scheduler.Rule{"x": c.rule})
				w.pass(day)
				expect(w, fired(), c.want...)
			})
		})
	}
}

func TestNoCatchingUpOutsideActiveHours(t *testing.T) {
	scenario(t, func(w *world) {
		fired := w.watch()
		w.declare(map[string]scheduler.Rule{"beat": {Every: time.Hour, Hours: scheduler.Hours{Start: 9 * 60, End: 17 * 60}}})
		w.downFor(w.timeTo("2026-03-03 03:00"))
		w.until("2026-03-03 09:30")
		expect(w, fired(), "beat 03-03 09:00")
	})
}

func TestASlotWaitsForItsDestination(t *testing.T) {
	scenario(t, func(w *world) {
		turn, connects := w.owner("a"), time.Now().Add(70*time.Minute)
		w.fire = func(tx *journal.Tx, _ string, slot scheduler.Slot) bool {
			if tx.Now().Before(connects) {
				return false
			}
			slot.Start(tx, turn.Conversation.ID, journal.Owner, "beat")
			return true
		}
		w.declare(map[string]scheduler.Rule{"beat": {Every: time.Hour, Zone: "UTC"}})
		w.until("2026-03-02 13:05")
		w.remind(turn, scheduler.Spec{Text: "not held up", In: "1s"})
		w.until("2026-03-02 13:11")
		expect(w, w.said(turn), "Reminder: not held up")
		equal(w, w.pending(turn)[1].Text, "beat\n\n(Late: this was due Mon 2026-03-02 13:00 UTC.)")
		equal(w, get(w, scheduler.Declared)[0].When(), "Mon 2026-03-02 14:00 UTC")
	})
}

func TestAFailingHeartbeatBacksOff(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.fire = func(tx *journal.Tx, _ string, slot scheduler.Slot) bool {
			slot.Start(tx, turn.Conversation.ID, journal.Owner, "beat")
			return true
		}
		jobs := map[string]scheduler.Rule{"beat": {Every: 15 * time.Minute, Zone: "UTC"}}
		w.declare(jobs)
		for _, wantQuiet := range []bool{false, true} {
			w.pass(15 * time.Minute)
			equal(w, w.end(w.begin(turn), true), wantQuiet)
		}
		w.declare(jobs)
		beat := get(w, scheduler.Declared)[0]
		equal(w, beat.When(), "Mon 2026-03-02 13:00 UTC")
		expect(w, w.history(beat.ID), "03-02 12:30 failed", "03-02 12:15 failed")
	})
}
