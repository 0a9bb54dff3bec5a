package turn_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
	"justin/internal/turn"
)

func TestQueueModes(t *testing.T) {
	for mode, want := range map[turn.Mode]struct{ duringTool, duringCall []string }{
		turn.Steer:     {[]string{"Re #a #b #c"}, []string{"Re #a", "Re #b #c"}},
		turn.Followup:  {[]string{"Re #a", "Re #b", "Re #c"}, []string{"Re #a", "Re #b", "Re #c"}},
		turn.Collect:   {[]string{"Re #a", "Re #b #c"}, []string{"Re #a", "Re #b #c"}},
		turn.Interrupt: {[]string{"Re #a #b #c"}, []string{"Re #a #b #c"}},
	} {
		play := func(script modeltest.Script, want []string) func(*testing.T) {
			return func(t *testing.T) {
				scenario(t, func(t *testing.T, w *world) {
					w.Pace.Mode = mode
					w.Script(script)
					w.Start()
					for _, text := range []string{"#a", "#b", "#c"} {
						w.Main.Say(text)
						pass(time.Second)
					}
					w.replied(t, w.Main, want...)
				})
			}
		}
		t.Run(string(mode)+" during a tool", play(after(work(5)), want.duringTool))
		t.Run(string(mode)+" during a model call", play(echo(5*time.Second), want.duringCall))
	}
}

func TestASecondPersonIsAnsweredAfterALongTurnAndByName(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		bea := w.Chat.Allow("Bea")
		w.Script(after(work(60)))
		w.Start()
		w.Main.Say("#a")
		pass(5 * time.Second)
		w.Main.As(bea).Say("#b")
		w.replied(t, w.Main, "Re #a", "Re #b")
		equal(t, "Bea is named", w.Asked("#b").Asked("Bea]\n#b"), true)
	})
}

func TestTheQueueBehindALongTurnNeverOverflows(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		bea := w.Chat.Allow("Bea")
		w.Script(after(work(60)))
		w.Start()
		w.Main.Say("#a")
		pass(5 * time.Second)
		for range 150 {
			w.Main.As(bea).Say("#b")
		}
		w.replied(t, w.Main, "Re #a", "Re"+strings.Repeat(" #b", 150))
	})
}

func TestTheDebounceWindowCostsNoTime(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Pace.Window = 2 * time.Second
		w.Script(echo(3 * time.Second))
		w.Start()
		asked := w.Main.Say("#a")
		equal(t, "the answer's delay", w.Main.Hear("Re #a").At.Sub(asked.At), 3*time.Second)
	})
}

func TestNothingIsShownOrRunWithinTheWindow(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Pace.Window = 2 * time.Second
		reply := work(0)
		reply.Text = long
		w.Script(after(reply))
		w.Start()
		w.Main.Say("#a")
		pass(1900 * time.Millisecond)
		equal(t, "tools run and messages shown", int(w.runs.Load())+w.Main.Times(""), 0)
		w.Main.Hear("Re #a")
	})
}

func TestRapidMessagesGetOneTurnInOrderWithTheirFile(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Pace.Window = 2 * time.Second
		w.Start()
		dm := w.Chat.DM(assistanttest.Owner)
		w.Main.Say("#a")
		pass(300 * time.Millisecond)
		w.Main.Attach("#b", "list.txt", "text/plain", []byte("#milk"))
		dm.Say("#elsewhere")
		pass(300 * time.Millisecond)
		w.Main.Say("#c")
		w.replied(t, w.Main, "Re #a #b #milk #c")
		w.replied(t, dm, "Re #elsewhere")
		equal(t, "calls", len(w.Model.Requests("#a")), 2)
	})
}

func TestSomeoneWhoKeepsWritingWaitsThreeWindowsAtMost(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Pace.Window = 2 * time.Second
		w.Start()
		began := time.Now()
		for range 10 {
			w.Main.Say("#more")
			pass(1100 * time.Millisecond)
		}
		w.WaitIdle()
		replies := w.Main.Replies("Re")
		equal(t, "the first answer's delay", replies[0].At.Sub(began), 6*time.Second)
		equal(t, "messages answered", strings.Count(replies[0].Text+replies[1].Text, "#more"), 10)
	})
}

func TestANewPostHasNoWindow(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Pace.Window = 2 * time.Second
		w.Start()
		began := time.Now()
		equal(t, "the delay", w.Chat.Forum("dev").Post("Title", "#a").Hear("Re #a").At.Sub(began), 0)
	})
}

func TestAMessageIsReplacedOrWithdrawnUntilItIsAnswered(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(echo(3 * time.Second))
		w.Start()
		typo := w.Main.Say("#tpyo")
		pass(time.Second)
		typo.Edit("#typo")
		w.WaitIdle()
		regret := w.Main.Say("#regret")
		pass(time.Second)
		regret.Delete()
		w.WaitIdle()
		w.Main.Say("#last")
		w.replied(t, w.Main, "Re #typo", "Re #last")
		equal(t, "either is remembered", w.Asked("#last").Has("#regret") || w.Asked("#last").Has("#tpyo"), false)
	})
}

func TestOddBytesInAMessageCostOneCall(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(echo(time.Second))
		w.Start()
		w.Main.Say("nul \x00 and \xff\xfe #a")
		w.replied(t, w.Main, "Re #a")
		equal(t, "calls", len(w.Model.Requests()), 1)
	})
}

func TestARequestOnlyGrowsAtItsEndAlsoAcrossMidnightAndARestart(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(after(work(0)))
		w.Start()
		post := w.Chat.Forum("dev").Post("Title", "#opener")
		for i := range 4 {
			pass(13 * time.Hour)
			w.Restart()
			said := post.Say(fmt.Sprint("more ", i))
			request := w.Asked(said.Text)
			w.Has(request.Messages[len(request.Messages)-1].Text, said.At.UTC().Format("2 Jan 2006 15:04"))
		}
		w.WaitIdle()
		earlier := ""
		for i, request := range w.Model.Requests() {
			equal(t, fmt.Sprint("request ", i, " extends the last"), strings.HasPrefix(request.Prompt(), earlier), true)
			earlier = request.Prompt()
		}
		equal(t, "times that the opener was given", strings.Count(earlier, "]\n#opener"), 1)
	})
}

func TestABusyConversationHoldsUpNoOther(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Stall(""), modeltest.Say("Here.")))
		w.Start()
		w.Main.Say("#slow")
		pass(time.Second)
		dm := w.Chat.DM(assistanttest.Owner)
		asked := dm.Say("#quick")
		equal(t, "the delay", dm.Hear("Here.").At.Sub(asked.At), 0)
	})
}

func TestTicketsComeToRestIfWhatWaitsForAWorkerIsDeleted(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.MaxConcurrent = 1 }
		w.Script(echo(time.Minute))
		w.Start()
		closed := w.Chat.Forum("dev").Post("Closed", "#a")
		w.WaitIdle()
		closed.Retag(chat.Done)
		w.Main.Say("#busy")
		pass(time.Second)

		closed.Say("#reopen")
		closed.Delete()
		withdrawn := w.Chat.Forum("dev").Post("Withdrawn", "#b")
		withdrawn.Messages()[0].Delete()
		w.WaitIdle()
		withdrawn.Tagged(chat.Review)
		w.Do(func(tx *journal.Tx) { equal(t, "the closed ticket", forum.Get(tx, 1).Status, chat.Done) })
		equal(t, "calls", len(w.Model.Requests()), 2)
	})
}

func TestATicketRetaggedBackAndForthDuringItsTurnComesToRest(t *testing.T) {
	scenario(t, func(_ *testing.T, w *world) {
		w.Script(echo(time.Minute))
		w.Start()
		post := w.Chat.Forum("dev").Post("Title", "#a")
		for _, status := range []chat.Status{chat.Review, chat.InProgress} {
			pass(5 * time.Second)
			post.Retag(status)
		}
		post.Hear("Re #a")
		post.Tagged(chat.Review)
	})
}
