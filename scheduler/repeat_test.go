package scheduler_test

import (
	"testing"
	"time"

	"justin/internal/journal"
	"justin/scheduler"
)

func TestRepeatsFireAndReadAsPeopleMeanThem(t *testing.T) {
	for _, c := range []struct {
		spec  scheduler.Spec
		words string
		fires []string
	}{
		{scheduler.Spec{Every: "2 weeks", At: "2026-03-09 09:00", Zone: "Europe/Berlin"}, "every other Monday at 09:00 (Europe/Berlin)",
			[]string{"03-09 08:00", "03-23 08:00", "04-06 07:00"}},
		{scheduler.Spec{Every: "1 month", At: "2026-03-31 09:00"}, "every month on the 31st at 09:00", []string{"03-31 09:00", "04-30 09:00", "05-31 09:00"}},
		{scheduler.Spec{Every: "1h30m", At: "13:00"}, "every 1 hour 30 minutes", []string{"03-02 13:00", "03-02 14:30"}},
		{scheduler.Spec{Every: "3d"}, "every 3 days at 12:00", []string{"03-05 12:00", "03-08 12:00"}},
		{scheduler.Spec{Cron: "0 9 * * 5L"}, "on the last Friday of every month at 09:00", []string{"03-27 09:00", "04-24 09:00", "05-29 09:00"}},
		{scheduler.Spec{Cron: "0 9 * * tue#2"}, "on the 2nd Tuesday of every month at 09:00", []string{"03-10 09:00", "04-14 09:00"}},
		{scheduler.Spec{Cron: "30 18 L * *"}, "on the last day of every month at 18:30", []string{"03-31 18:30", "04-30 18:30"}},
		{scheduler.Spec{Cron: "0 9 15 * +1"}, "on the 15th of every month if it is Monday at 09:00", []string{"06-15 09:00"}},
		{scheduler.Spec{Cron: "0 9 1-7 * +SUN"}, "on the 1st to 7th of every month if it is Sunday at 09:00", []string{"04-05 09:00", "05-03 09:00"}},
		{scheduler.Spec{Cron: "0 9 * * +7"}, "every Sunday at 09:00", []string{"03-08 09:00", "03-15 09:00"}},
		{scheduler.Spec{Cron: "0 9 * * 7"}, "every Sunday at 09:00", []string{"03-08 09:00", "03-15 09:00"}},
		{scheduler.Spec{Cron: "0 9 * * 6-7"}, "every Sunday and Saturday at 09:00", []string{"03-07 09:00", "03-08 09:00", "03-14 09:00"}},
		{scheduler.Spec{Cron: "0 9,17 * * 1-5"}, "every Monday to Friday at 09:00 and 17:00", []string{"03-02 17:00", "03-03 09:00"}},
		{scheduler.Spec{Cron: "*/15 9-17 * * *"}, "every 15 minutes in hours 9 to 17", []string{"03-02 12:15", "03-02 12:30"}},
		{scheduler.Spec{Cron: "0 9 1 4,7 *"}, "on the 1st of April and July at 09:00", []string{"04-01 09:00"}},
	} {
		scenario(t, func(w *world) {
			turn := w.owner("a")
			c.spec.Text = "x"
			equal(w, w.remind(turn, c.spec).Rule.Words(time.UTC), c.words)
			for _, slot := range c.fires {
				w.skipTo("2026-" + slot)
			}
			expect(w, w.saidAt(turn), c.fires...)
		})
	}
}

func TestAScheduleThatMisleadsIsRefusedWithTheRightForm(t *testing.T) {
	scenario(t, func(w *world) {
		for spec, hint := range map[scheduler.Spec]string{
			{Cron: "0 9 1-7 * 1"}:             "1#1",
			{Cron: "*/45 * * * *"}:            `every "45 minutes"`,
			{Cron: "0 9 */14 * *"}:            `every "14 days"`,
			{Cron: "0 9 * * */2"}:             `every "2 weeks"`,
			{Cron: "0 9 31 * *"}:              "as L",
			{Cron: "* 9 * * *"}:               "minute as 0",
			{Cron: "0 9 L * 5"}:               "leave *",
			{Cron: "0 9 * * 1", Every: "2w"}:  "exactly one",
			{Every: "1 month 2 days"}:         "whole months",
			{Every: "fortnight", At: "09:00"}: "not a length of time",
			{Every: "1s"}:                     "too frequent",
		} {
			spec.Text = "x"
			_, err := w.try(w.owner("a"), spec)
			w.refused(err, hint)
		}
	})
}

func TestAReminderIsChangedPausedAndResumed(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		id := w.remind(turn, scheduler.Spec{Text: "stretch", Cron: "0 9 * * *"}).ID
		pause := func(by journal.PersonID, paused bool) error {
			return get(w, func(tx *journal.Tx) error { return second(w.Pause(tx, journal.Everyone, by, id, paused)) })
		}
		w.refused(pause(w.person("Guest", ""), true), "ask them")
		equal(w, pause(journal.Owner, true), nil)
		w.skipTo("2026-03-05 12:00")
		expect(w, w.said(turn))

		equal(w, pause(journal.Owner, false), nil)
		w.until("2026-03-06 12:00")
		expect(w, w.said(turn), "Reminder: stretch")

		change := func(spec scheduler.Spec) error {
			return get(w, func(tx *journal.Tx) error { return second(w.Change(tx, turn, id, spec)) })
		}
		w.refused(change(scheduler.Spec{At: "15:00"}), "every with at")
		equal(w, change(scheduler.Spec{Text: "walk", Every: "2 weeks", At: "15:00"}), nil)
		w.skipTo("2026-03-06 15:00")
		w.skipTo("2026-03-09 12:00")
		expect(w, w.said(turn), "Reminder: walk")

		equal(w, change(scheduler.Spec{Every: "1 week"}), nil)
		w.skipTo("2026-03-20 15:00")
		w.skipTo("2026-03-27 15:00")
		w.skipTo("2026-03-28 12:00")
		expect(w, w.saidAt(turn), "03-20 15:00", "03-27 15:00")
	})
}

func TestAFiredReminderIsSnoozedOrDoneOnce(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		id := w.remind(turn, scheduler.Spec{Text: "call", In: "1h"}).ID
		w.pass(time.Hour)
		equal(w, w.deliver(turn.Conversation.ID)[0].Buttons[1].Command, "reminders snooze 1 1h")
		snooze := func(by journal.PersonID) error {
			return get(w, func(tx *journal.Tx) error { return second(w.Snooze(tx, by, id, "2h")) })
		}
		w.refused(snooze(w.person("Guest", "")), "not waiting")
		equal(w, snooze(journal.Owner), nil)
		w.refused(snooze(journal.Owner), "not waiting")
		w.pass(3 * time.Hour)
		expect(w, w.said(turn), "Reminder: call\n\n*Snoozed until Mon 2026-03-02 15:00 UTC.*", "Reminder: call")

		equal(w, get(w, func(tx *journal.Tx) error { return scheduler.Dismiss(tx, journal.Owner, id+1) }), nil)
		done := w.deliver(turn.Conversation.ID)[0]
		equal(w, done.Text, "Reminder: call\n\n*Done.*")
		equal(w, len(done.Buttons), 0)
	})
}

func TestATimeIsReadAsPeopleWriteIt(t *testing.T) {
	t.Parallel()
	friday := time.Date(2026, 3, 6, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"friday": "03-13 17:00", "next friday": "03-13 17:00", "this friday": "03-06 17:00", "Next Monday at 14:30": "03-09 14:30",
		"by tomorrow": "03-07 17:00", "on tue 08:00": "03-10 08:00", "next week": "03-13 12:00", "next month": "04-06 12:00",
		"in 3 days": "03-09 12:00", "2026-04-01T09:00Z": "04-01 09:00", "by 2026-04-01": "04-01 17:00",
		"next": "", "next fridge": "", "this week": "", "mo": "", "last friday": "", "this friday 09:00": "",
	} {
		at, err := scheduler.ParseWhen(text, friday, "17:00", nil)
		if (err != nil) != (want == "") || err == nil && stamp(at) != want {
			t.Errorf("%q is %s, %v; want %q", text, stamp(at), err, want)
		}
	}
}

func second(_ scheduler.Reminder, err error) error { return err }
