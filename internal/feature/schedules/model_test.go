package schedules_test

import (
	"context"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/feature/schedules"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/scheduler"
)

func TestAJobRunsOnItsOwnModelAndEffort(t *testing.T) {
	for _, action := range []schedules.Action{schedules.Work, schedules.Heartbeat, schedules.Ticket} {
		job := schedules.Job{Name: "job look", Mindset: "main", Action: action, Title: "Look", Text: "Look around",
			Rule: scheduler.Rule{Every: time.Hour, Zone: "UTC"}, Model: "test/small", Effort: model.EffortOff}
		small := modeltest.New(modeltest.Sequence(say("All is well.")))
		scenario(t, modeltest.Sequence(say("Hello.")), []schedules.Job{job}, func(w *world) {
			w.adjust = func(s *assistant.Settings) {
				s.Model = func(_ context.Context, _ journal.MindsetID, chosen model.Ref) (model.Model, error) {
					return map[model.Ref]model.Model{"": w.Model, "test/small": small}[chosen], nil
				}
			}
			w.Start()
			w.pass(time.Hour)
			w.Main.Say("Hi")
			w.Main.Hear("Hello.")
			if asked := small.Requests(); len(asked) != 1 || asked[0].Effort != model.EffortOff || w.Asked("Hi").Effort != "" {
				t.Errorf("%s: its model was asked %d times, or an effort is wrong", action, len(asked))
			}
		})
	}
}
