package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model/modeltest"
)

func TestBusyTicketsNeverSilencePeople(t *testing.T) {
	script := func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Input(), "Toil") {
			return thinking
		}
		return say("Here.")
	}
	scenario(t, script, func(w *world) {
		dev := w.Chat.Forum("dev")
		var resting []assistanttest.Room
		for i := range 6 {
			resting = append(resting, dev.Post(fmt.Sprint("Old ", i), "Hi"))
			resting[i].Hear("Here.")
		}
		w.WaitIdle()
		w.has(w.Main.Command("status"), "is idle", "!Turns:")
		var last assistanttest.Room
		for i := range 20 {
			last = dev.Post(fmt.Sprint("Busy ", i), "Toil")
		}
		synctest.Wait()
		w.has(w.Main.Command("status"), "is idle", "16 running, 4 waiting")
		w.has(last.Command("status"), "is waiting for another turn to end")

		answersAtOnce := func(room assistanttest.Room) {
			t.Helper()
			before := room.Times("Here.")
			room.Say("Are you there?")
			if synctest.Wait(); room.Times("Here.") == before {
				t.Errorf("%s has not answered", room)
			}
		}
		answersAtOnce(resting[0])
		for _, room := range resting[1:] {
			room.Say("Toil")
		}
		synctest.Wait()
		w.has(w.Main.Command("status"), "20 running, 5 waiting")
		answersAtOnce(w.Main)
		answersAtOnce(w.Chat.DM(w.sam))
	})
}
