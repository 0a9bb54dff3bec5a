package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"justin/internal/journal"
	"justin/scheduler"
)

func TestReminderFindsItsWayBack(t *testing.T) {
	scenario(t, func(w *world) {
		a := w.owner("a")
		w.remind(a, scheduler.Spec{Text: "renew the certificate", In: "90m"})
		b := w.owner("b")
		w.downFor(time.Hour)
		expect(w, w.said(a))

		w.until("2026-03-02 13:30")
		sent := w.deliver(a.Conversation.ID)
		equal(w, len(sent), 1)
		equal(w, sent[0].Text, "Reminder: renew the certificate")
		equal(w, sent[0].Mention, journal.Owner)
		expect(w, w.said(b))

		// The next turn sees it, but it starts none.
		equal(w, w.pending(a)[0].Text, "Reminder 1 was posted here: renew the certificate")
		equal(w, get(w, func(tx *journal.Tx) bool { return tx.Busy(a.Conversation.ID) }), false)

		w.downFor(day)
		expect(w, w.said(a))
		expect(w, w.list(journal.Everyone))
	})
}

func TestSoonerReminderWakesTheScheduler(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.remind(turn, scheduler.Spec{Text: "later", In: "80d"})
		w.pass(time.Second)
		w.remind(turn, scheduler.Spec{Text: "sooner", In: "3s"})
		w.pass(3 * time.Second)
		expect(w, w.said(turn), "Reminder: sooner")
	})
}

func TestZoneIsUsed(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		r := w.remind(turn, scheduler.Spec{Text: "tea", Cron: "0 9 * * *", Zone: "Asia/Shanghai"})
		equal(w, r.String(), "reminder 1, every day at 09:00, next Tue 2026-03-03 09:00 Asia/Shanghai")
		w.restart()
		w.pass(2 * day)
		expect(w, w.saidAt(turn), "03-03 01:00", "03-04 01:00")
		equal(w, len(w.pending(turn)), 1) // asides do not pile up
	})
}

func TestDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		name, zone, cron, from string
		span                   time.Duration
		want                   []string // in UTC
	}{
		{"09:00 in spring", "Europe/Berlin", "0 9 * * *", "2026-03-28 00:00", 2 * day, []string{"03-28 08:00", "03-29 07:00"}},
		{"09:00 in autumn", "Europe/Berlin", "0 9 * * *", "2026-10-24 00:00", 2 * day, []string{"10-24 07:00", "10-25 08:00"}},
		{"02:30 does not exist", "Europe/Berlin", "30 2 * * *", "2026-03-28 12:00", 2 * day, []string{"03-29 01:00", "03-30 00:30"}},
		{"02:30 comes twice", "Europe/Berlin", "30 2 * * *", "2026-10-24 12:00", 2 * day, []string{"10-25 00:30", "10-26 01:30"}},
		{"west of Greenwich in spring", "America/New_York", "30 2 * * *", "2026-03-08 00:00", 2 * day, []string{"03-08 07:00", "03-09 06:30"}},
		{"west of Greenwich in autumn", "America/New_York", "30 1 * * *", "2026-11-01 00:00", 2 * day, []string{"11-01 05:30", "11-02 06:30"}},
		{"midnight does not exist", "America/Santiago", "@daily", "2026-09-05 12:00", 2 * day, []string{"09-06 04:00", "09-07 03:00"}},
		{"several slots in the gap", "Europe/Berlin", "0,30 2,3 * * *", "2026-03-29 00:00", 4 * time.Hour, []string{"03-29 01:00", "03-29 01:30"}},
		{"hourly follows elapsed time", "Europe/Berlin", "30 * * * *", "2026-10-25 00:00", 3 * time.Hour, []string{"10-25 00:30", "10-25 01:30", "10-25 02:30"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.until(c.from)
				turn := w.owner("a")
				w.remind(turn, scheduler.Spec{Text: "x", Cron: c.cron, Zone: c.zone})
				w.pass(c.span)
				expect(w, w.saidAt(turn), c.want...)
			})
		})
	}
}

func TestDowntime(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.remind(turn, scheduler.Spec{Text: "stretch", Cron: "@hourly"})
		w.remind(turn, scheduler.Spec{Text: "call back", In: "90m"})
		w.downFor(3*time.Hour + 10*time.Minute)
		w.restart()
		expect(w, w.said(turn),
			"Reminder: stretch\n\n(Late: this was due Mon 2026-03-02 13:00 UTC. Skipped since then: Mon 2026-03-02 14:00, Mon 2026-03-02 15:00.)",
			"Reminder: call back\n\n(Late: this was due Mon 2026-03-02 13:30 UTC.)")
		w.until("2026-03-02 16:00")
		expect(w, w.said(turn), "Reminder: stretch")

		w.downFor(400 * day)
		said := w.said(turn)
		equal(w, len(said), 1)
		equal(w, strings.HasSuffix(said[0], "22:00, and at least 995 more.)"), true)
	})
}

// jump is the wall clock changing under the scheduler's timer: all stored times
// move the other way, and nobody is told.
func (w *world) jump(d time.Duration) {
	w.do(func(tx *journal.Tx) {
		tx.Exec("UPDATE reminders SET due = due - ?1, wake = wake - ?1, planned = planned - ?1", d.Microseconds())
	})
}

func TestHostSleepsPastAReminder(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.remind(turn, scheduler.Spec{Text: "x", In: "8h"})
		w.pass(time.Second)
		w.jump(9 * time.Hour)
		w.pass(time.Minute)
		expect(w, w.saidAt(turn), "03-02 12:01")
	})
}

func TestClockIsSetBack(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.remind(turn, scheduler.Spec{Text: "x", Cron: "@hourly"})
		w.pass(time.Second)
		w.jump(-2 * time.Hour) // 13:00 and 14:00 have run already
		w.until("2026-03-02 15:30")
		expect(w, w.saidAt(turn), "03-02 15:00")

		w.jump(-365 * day) // the clock had been wrong by a year
		w.until("2026-03-02 16:30")
		expect(w, w.saidAt(turn), "03-02 16:00")
	})
}

func TestWorkReminderWakesItsThread(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.ask(w.thread("a", journal.Everyone), w.person("member", journal.RoleMember))
		expected := func(tx *journal.Tx) []string { return tx.Expected(turn.Conversation.ID) }
		w.remind(turn, scheduler.Spec{Text: "check DNS", In: "1h", Work: true})
		expect(w, get(w, expected), "reminder 1 (work), due Mon 2026-03-02 13:00 UTC")

		w.pass(time.Hour)
		woken := w.begin(turn)
		equal(w, woken.Cause, journal.Wake)
		equal(w, woken.Request, turn.Request)
		equal(w, woken.Person, turn.Person)
		expect(w, get(w, expected))
		expect(w, w.said(turn))
	})
}

func TestSlowJobRunsOncePerSlot(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		r := w.remind(turn, scheduler.Spec{Text: "triage", Cron: "@hourly", Work: true})
		w.until("2026-03-02 14:00") // 13:00 is still pending
		job := w.begin(turn)
		equal(w, job.Cause, journal.Job)
		equal(w, job.Request, journal.RequestID(job.ID))

		w.restart()
		w.until("2026-03-02 15:30") // and still running
		expect(w, w.pending(turn))
		w.end(job, false)
		w.until("2026-03-02 16:00")
		w.begin(turn)
		expect(w, w.history(r.ID), "03-02 16:00 started", "03-02 15:00 skipped", "03-02 14:00 skipped", "03-02 13:00 done")

		w.pass(day)
		equal(w, len(w.history(r.ID)), 20)
	})
}

func TestFailingJobAlertsOnceAndBacksOff(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		r := w.remind(turn, scheduler.Spec{Text: "triage", Cron: "@hourly", Work: true})
		var alerts []string
		runFor := func(hours int, failed bool) {
			for range hours {
				if w.pass(time.Hour); len(w.pending(turn)) > 0 {
					if quiet := w.end(w.begin(turn), failed); failed && !quiet {
						alerts = append(alerts, stamp(time.Now()))
					}
				}
			}
		}
		runFor(24, true)
		expect(w, w.history(r.ID), "03-02 23:00 failed", "03-02 17:00 failed", "03-02 15:00 failed", "03-02 14:00 failed", "03-02 13:00 failed")
		expect(w, alerts, "03-02 13:00")

		// Success restores the pace, and makes the next failure news.
		w.restart()
		runFor(10, false)
		runFor(1, true)
		expect(w, w.history(r.ID)[:3], "03-03 23:00 failed", "03-03 22:00 done", "03-03 21:00 done")
		expect(w, alerts, "03-02 13:00", "03-03 23:00")
	})
}

func TestRanLeavesOtherTurnsAlone(t *testing.T) {
	// With no transaction, any statement would panic.
	if scheduler.RecordTurn(nil, journal.Turn{Cause: journal.Message, Source: "job/1/1"}, true) {
		t.Error("a person's turn must never fail quietly")
	}
}

func TestWorkWhoseThreadIsGoneGoesToItsPerson(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.remind(turn, scheduler.Spec{Text: "check DNS", In: "30m", Work: true})
		w.remind(turn, scheduler.Spec{Text: "triage", Cron: "@hourly", Work: true})
		w.do(func(tx *journal.Tx) { tx.SetGone(turn.Conversation.ID) })
		w.pass(3 * time.Hour)

		notices := get(w, func(tx *journal.Tx) journal.Conversation { return tx.Conversation(tx.Undelivered()[0].Conversation) })
		equal(w, notices.Recipient, journal.Owner)
		expect(w, w.said(journal.Turn{Conversation: notices}),
			"Reminder: check DNS\n\nThe thread where I was to work on this is gone, so I have not started.",
			"Reminder: triage\n\nThe thread where I was to work on this is gone, so I have not started. It repeated every hour at :00, and has now ended; ask again to keep it going.")
		expect(w, w.pending(turn))
	})
}

func TestNothingFiresForARemovedPerson(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.ask(w.thread("a", journal.Everyone), w.person("member", journal.RoleMember))
		w.remind(turn, scheduler.Spec{Text: "x", In: "1h", Work: true})
		w.remind(turn, scheduler.Spec{Text: "y", Cron: "@hourly"})
		w.do(func(tx *journal.Tx) { tx.SavePerson(journal.Person{ID: turn.Person, Removed: true}) })
		w.pass(2 * time.Hour)
		expect(w, w.said(turn))
		expect(w, w.pending(turn))
		expect(w, w.list(journal.Everyone))
	})
}
