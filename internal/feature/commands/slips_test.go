package commands_test

import (
	"testing"

	"justin/internal/model"
	"justin/internal/model/modeltest"
)

func TestSlipsAreRefusedWithAHintAndCostNothing(t *testing.T) {
	scenario(t, modeltest.Sequence(say("Hello.")), func(w *world) {
		w.has(w.typed(w.Main, "The old topic"), "Hello.")
		for line, hint := range map[string]string{
			"/new an idea": "takes no words", "/stop nginx on the box": "leave out the slash", "/think about my taxes": "takes only off",
			"/stpo": "not a command. Choose from:\n- `/stop`", "/stpo all": "`/stop`", "/nwe": "`/new`", "/Modle big": "`/model`",
		} {
			w.has(w.typed(w.Main, line), hint)
		}
		if calls := len(w.Model.Requests()); calls != 1 {
			t.Errorf("the model was called %d times", calls)
		}
		for _, line := range []string{"/tmp is full", "/home is full", "/boot/efi", "/mnt is gone", "/weather", "/"} {
			w.has(w.typed(w.Main, line), "Hello.")
		}
		w.Asked("The old topic", "/weather")
	})
}

func TestThinkSetsTheEffortOfOneConversation(t *testing.T) {
	scenario(t, func(r modeltest.Request) modeltest.Reply { return say("Effort: " + string(r.Effort) + ".") }, func(w *world) {
		for i := range w.Settings().Roster.Mindsets {
			w.Settings().Roster.Mindsets[i].Effort = model.EffortLow
		}
		w.has(w.Main.As(w.sam).Command("think max"), "only the owner or an admin")
		w.has(w.Main.Command("think"), "`low`")
		w.has(w.Main.Command("think HIGH"), "`high`")
		w.has(w.typed(w.Main, "Hi"), "Effort: high.")
		w.has(w.typed(w.lair, "Hi"), "Effort: low.")
		w.has(w.Main.Command("think reset"), "`low`")
		w.has(w.typed(w.Main, "Hi"), "Effort: low.")
	})
}
