package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"justin/internal/journal"
	"justin/scheduler"
)

func (w *world) refused(err error, words string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		w.t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func TestWaysToSayWhen(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		for spec, want := range map[scheduler.Spec]string{
			{In: "90m"}:                        "Mon 2026-03-02 13:30 UTC",
			{In: "1h30m"}:                      "Mon 2026-03-02 13:30 UTC",
			{In: "1.5 Hours"}:                  "Mon 2026-03-02 13:30 UTC",
			{In: "in 1 day and 2 hours"}:       "Tue 2026-03-03 14:00 UTC",
			{In: "2 weeks"}:                    "Mon 2026-03-16 12:00 UTC",
			{In: "1y"}:                         "Tue 2027-03-02 12:00 UTC",
			{In: "80d", Zone: "Europe/Berlin"}: "Thu 2026-05-21 13:00 Europe/Berlin",
			{At: "2026-04-01 09:00", Zone: "Asia/Shanghai"}: "Wed 2026-04-01 09:00 Asia/Shanghai",
			{At: "2026-04-01T09:00:00+02:00"}:               "Wed 2026-04-01 07:00 UTC",
			{At: "2026-03-08T02:30", Zone: "US/Eastern"}:    "Sun 2026-03-08 03:00 US/Eastern",
			{At: "17:00"}:         "Mon 2026-03-02 17:00 UTC",
			{At: "9:00"}:          "Tue 2026-03-03 09:00 UTC",
			{Cron: "0 9 * * fri"}: "Fri 2026-03-06 09:00 UTC",
			{Cron: "0 9 29 2 *"}:  "Tue 2028-02-29 09:00 UTC",
			{Cron: "@every 90m"}:  "Mon 2026-03-02 13:30 UTC",
		} {
			spec.Text = "x"
			if got := w.remind(turn, spec).When(); got != want {
				t.Errorf("%+v is due %s, want %s", spec, got, want)
			}
		}
	})
}

func TestAMonthAfterThe31stIsInTheNextMonth(t *testing.T) {
	scenario(t, func(w *world) {
		w.until("2026-03-31 12:00")
		equal(w, w.remind(w.owner("a"), scheduler.Spec{Text: "x", In: "1 month"}).When(), "Thu 2026-04-30 12:00 UTC")
	})
}

func TestRefusalsSayWhatToChange(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		for spec, words := range map[scheduler.Spec]string{
			{Text: "x"}:                                  "exactly one of in, at and cron",
			{Text: "x", In: "1h", Cron: "@daily"}:        "exactly one of in, at and cron",
			{Text: " ", In: "1h"}:                        "text is empty",
			{Text: strings.Repeat("x", 8001), In: "1h"}:  "longer than 8000",
			{Text: "x", In: "1h", Zone: "Mars/Olympus"}:  "IANA name",
			{Text: "x", In: "90"}:                        `like "90m"`,
			{Text: "x", In: "-1h"}:                       `like "90m"`,
			{Text: "x", In: "2 fortnights"}:              `like "90m"`,
			{Text: "x", In: "0m"}:                        "not in the future",
			{Text: "x", In: "99999999999999999999h"}:     "more than 100 years",
			{Text: "x", At: "2026-03-02 11:00"}:          "it is now Mon 2026-03-02 12:00 UTC",
			{Text: "x", At: "0001-01-01T00:00:00Z"}:      "not in the future",
			{Text: "x", At: "tomorrow"}:                  `like "2026-03-02 12:00"`,
			{Text: "x", Cron: "0 9 30 2 *"}:              "never fires",
			{Text: "x", Cron: "0 0 9 * * *"}:             "five fields",
			{Text: "x", Cron: "TZ=UTC"}:                  "give that as tz",
			{Text: "x", Cron: "@every 10s"}:              "at most 60 times an hour",
			{Text: "x", Cron: "*/2 9 * * *", Work: true}: "at most 12 times an hour",
		} {
			_, err := w.try(turn, spec)
			w.refused(err, words)
		}
		expect(w, w.list(journal.Everyone))
	})
}

func TestARequestCannotWakeItselfForEver(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		again := scheduler.Spec{Text: "look again", In: "1m", Work: true}
		for range 3 {
			w.remind(turn, again)
			w.pass(time.Minute)
			turn = w.begin(turn)
		}
		_, err := w.try(turn, again)
		w.refused(err, "has set its 3 work reminders")

		w.remind(turn, scheduler.Spec{Text: "plain", In: "1m"})
		w.remind(w.ask(turn.Conversation, journal.Owner), again)
	})
}

func TestAJobCannotMultiplyWithoutBound(t *testing.T) {
	scenario(t, func(w *world) {
		turn := w.owner("a")
		w.remind(turn, scheduler.Spec{Text: "breed", Cron: "*/5 * * * *", Work: true})
		var err error
		for range 30 {
			w.pass(5 * time.Minute)
			job := w.begin(turn)
			_, err = w.try(job, scheduler.Spec{Text: "breed", Cron: "@yearly", Work: true})
			w.end(job, false)
		}
		w.refused(err, "cancel one first")
		equal(w, len(w.list(journal.Everyone)), 25)
	})
}

func TestWhoMaySeeAndCancel(t *testing.T) {
	scenario(t, func(w *world) {
		member, other, admin := w.person("member", journal.RoleMember), w.person("other", journal.RoleMember), w.person("admin", journal.RoleAdmin)
		public := w.remind(w.ask(w.thread("a", journal.Everyone), member), scheduler.Spec{Text: "public", In: "2h"})
		private := w.remind(w.ask(w.thread("dm", member), member), scheduler.Spec{Text: "private", In: "1h"})
		expect(w, w.list(member), "private", "public")
		expect(w, w.list(admin), "public")
		expect(w, w.list(journal.Everyone), "public")

		cancel := func(viewer, person journal.PersonID, r scheduler.Reminder) error {
			return w.journal.Write(func(tx *journal.Tx) error {
				_, err := w.Cancel(tx, viewer, person, r.ID)
				return err
			})
		}
		w.refused(cancel(other, other, public), "was set by member")
		w.refused(cancel(admin, admin, private), "there is no reminder 2")
		w.refused(cancel(member, admin, private), "was set by member")
		w.refused(cancel(journal.Everyone, member, private), "there is no reminder 2")
		equal(w, cancel(member, member, private), nil)
		equal(w, cancel(journal.Everyone, admin, public), nil)
		w.pass(day)
		expect(w, get(w, (*journal.Tx).Undelivered))
	})
}

func TestCancellingInBulk(t *testing.T) {
	scenario(t, func(w *world) {
		a := w.owner("a")
		b := w.ask(w.thread("b", journal.Everyone), w.person("member", journal.RoleMember))
		w.remind(a, scheduler.Spec{Text: "plain", In: "2d"})
		w.remind(a, scheduler.Spec{Text: "once", In: "2d", Work: true})
		w.remind(a, scheduler.Spec{Text: "hourly", Cron: "@hourly", Work: true})
		w.remind(b, scheduler.Spec{Text: "theirs", In: "3d", Work: true})
		w.pass(time.Hour)

		w.do(func(tx *journal.Tx) {
			w.CancelWork(tx, a.Conversation.ID)
			expect(w, tx.Expected(a.Conversation.ID))
		})
		expect(w, w.pending(a))
		expect(w, w.list(journal.Everyone), "plain", "theirs")
		w.do(func(tx *journal.Tx) { w.CancelFor(tx, b.Person) })
		expect(w, w.list(journal.Everyone), "plain")
	})
}

func TestBackupRestoresOntoANewJournal(t *testing.T) {
	scenario(t, func(old *world) {
		export := func(w *world) (data []byte) {
			equal(w, w.journal.Write(func(tx *journal.Tx) (err error) { data, err = scheduler.Export(tx, journal.Everyone); return err }), nil)
			return data
		}
		member := old.person("member", journal.RoleAdmin)
		turn := old.ask(old.thread("a", journal.Everyone), member)
		old.remind(old.ask(old.thread("dm", member), member), scheduler.Spec{Text: "secret", In: "2d"})
		old.remind(turn, scheduler.Spec{Text: "renew", In: "1d", Work: true, Zone: "Asia/Shanghai"})
		old.remind(old.ask(turn.Conversation, journal.Owner), scheduler.Spec{Text: "tea", Cron: "0 21 * * *", Zone: "Asia/Shanghai"})
		backup := export(old)
		old.pass(2 * time.Hour)
		equal(old, string(export(old)), string(backup))
		equal(old, strings.Contains(string(backup), "secret"), false)
		old.stop()

		w := newWorld(old.t)
		w.restart()
		restore := func(data string) (added int, err error) {
			w.do(func(tx *journal.Tx) { added, err = w.Import(tx, []byte(data)) })
			return added, err
		}
		_, err := restore(strings.Replace(string(backup), "0 21", "0 25", 1))
		w.refused(err, "entry 2")
		expect(w, w.list(journal.Everyone))
		for _, want := range []int{2, 0} {
			added, err := restore("\ufeff" + string(backup))
			equal(w, err, nil)
			equal(w, added, want)
		}
		equal(w, string(export(w)), string(backup))
		equal(w, get(w, func(tx *journal.Tx) string { return scheduler.Get(tx, 3).Text }), "tea")

		w.until("2026-03-03 13:00")
		turn.Conversation = get(w, func(tx *journal.Tx) []journal.Conversation { return tx.ConversationsAt(turn.Conversation.Address) })[0]
		equal(w, turn.Conversation.Mindset, "pa")
		expect(w, w.said(turn), "Reminder: tea")
		woken := w.pending(turn)[0]
		equal(w, stamp(woken.At), "03-03 12:00")
		equal(w, get(w, func(tx *journal.Tx) journal.Person { return tx.Person(woken.Person) }), journal.Person{ID: woken.Person, Name: "member"})
	})
}

func TestRepeatingWorkCanBeKeptToAdmins(t *testing.T) {
	scenario(t, func(w *world) {
		w.Scheduler = scheduler.New(w.journal, func() scheduler.Settings {
			return scheduler.Settings{Zone: time.UTC, WorkPerRequest: 3, OnlyAdmins: true}
		}, nil)
		thread, work := w.thread("t", journal.Everyone), scheduler.Spec{Text: "x", Cron: "@daily", Work: true}
		guest := w.ask(thread, w.person("guest", ""))
		w.remind(w.ask(thread, journal.Owner), work)
		w.remind(guest, scheduler.Spec{Text: "x", Cron: "@daily"})
		_, err := w.try(guest, work)
		w.refused(err, "only the owner")
		once := w.remind(guest, scheduler.Spec{Text: "x", In: "1h", Work: true})
		w.do(func(tx *journal.Tx) { _, err = w.Change(tx, guest, once.ID, work) })
		w.refused(err, "only the owner")
	})
}
