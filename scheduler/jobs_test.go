package scheduler_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/scheduler"
)

// withJob has a whole assistant, whose clock starts at midnight, set a repeating
// job in a thread. The model meets each slot with run.
func withJob(t *testing.T, cron string, run modeltest.Reply) (*assistanttest.World, assistanttest.Room) {
	w := assistanttest.Start(t, modeltest.Sequence(
		modeltest.Use("remind", modeltest.Args{"text": "Triage", "cron": cron, "work": true}), modeltest.Say("Set."), run))
	thread := w.Main.Post("Chores", "Triage regularly")
	thread.Hear("Set.")
	w.WaitIdle()
	return w, thread
}

func TestASlowJobDeliversOnceAlsoIfItIsCutOff(t *testing.T) {
	for _, crash := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			w, thread := withJob(t, "0 9 * * *", modeltest.Reply{Text: "Triaged.", Delay: 200 * time.Second})
			time.Sleep(9*time.Hour + 90*time.Second)
			w.Asked("is due")
			if crash {
				w.Kill()
				w.Start()
			}
			time.Sleep(23 * time.Hour)
			if n := thread.Times("Triaged."); n != 1 {
				t.Errorf("crash: %v: one slot gave %d answers", crash, n)
			}
		})
	}
}

func TestAJobThatTheProviderRejectsAlertsItsThreadOnceAndIsListedAsFailing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, thread := withJob(t, "@hourly", modeltest.Fail(http.StatusBadRequest, "no such model"))
		time.Sleep(day)
		w.WaitIdle()
		if here, anywhere := thread.Times("could not finish"), w.Chat.Times("could not finish"); here != 1 || anywhere != 1 {
			t.Errorf("there were %d alerts, %d of them in the thread", anywhere, here)
		}
		if calls := len(w.Model.Requests("is due")); calls != 5 {
			t.Errorf("24 slots cost %d calls", calls)
		}
		var latest scheduler.Run
		w.Do(func(tx *journal.Tx) { latest = scheduler.History(tx, 1)[0] })
		if latest.Outcome != scheduler.Failed {
			t.Errorf("the history has %+v", latest)
		}
		w.Script(func(r modeltest.Request) modeltest.Reply {
			return r.Step(modeltest.Use("reminders", nil), modeltest.Say("Listed."))
		})
		w.Main.Say("How are the jobs doing?")
		w.Asked("failed runs in a row: 5")
	})
}
