package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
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

func TestStopNamesOnlyTheFirstOfManyTickets(t *testing.T) {
	scenario(t, modeltest.Sequence(say("Here.")), func(w *world) {
		w.Main.Say("Hello")
		w.WaitIdle()
		w.Do(func(tx *journal.Tx) { // a fiftieth of these are in progress
			journaltest.AddTickets(tx, 1500, tx.Input(1).Conversation, func(journaltest.Ticket) chat.Address { return chat.Address{} })
		})
		w.has(w.Main.Command("stop"), "#1460 ", "!#10 ", "and 5 more")
		w.has(w.Main.Command("stop all"), "and 5 more")
		w.has(w.Main.Command("stop"), "!Work goes on")
	})
}
