package turn_test

import (
	"strings"
	"testing"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model/modeltest"
)

// long is enough for a draft.
var long = strings.Repeat("Words go on and on. ", 15) + "And"

// slowly sends a text at once, and ends the answer some seconds later.
func slowly(text string) modeltest.Reply {
	done := make(chan struct{})
	time.AfterFunc(4*time.Second, func() { close(done) })
	return modeltest.Reply{Text: text, Pause: done}
}

func TestAQuickTurnShowsOnlyItsReply(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(after(work(0)))
		w.Start()
		w.Main.Say("#a")
		w.replied(t, w.Main, "Re #a")
		equal(t, "messages", len(w.Main.History()), 2)
		equal(t, "typing", len(w.Chat.Requests(assistanttest.Typing)), 0)
	})
}

func TestALongAnswerAppearsAsItIsWrittenAndBecomesTheReply(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(slowly(long)))
		w.Start()
		asked := w.Main.Say("Go")
		draft := w.Main.Hear("Words go on")
		equal(t, "it came within a second", draft.At.Sub(asked.At) < time.Second, true)
		w.replied(t, w.Main, long)
		equal(t, "the reply's ID", w.Main.Hear(long).ID, draft.ID)
	})
}

func TestAServiceThatCannotEditGetsNoDraftOrProgress(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Chat.Plain = true
		w.Script(func(r modeltest.Request) modeltest.Reply {
			if len(r.Results()) == 0 {
				return work(20)
			}
			return slowly(long)
		})
		w.Start()
		w.Main.Say("Go")
		w.replied(t, w.Main, long)
		equal(t, "sends", len(w.Chat.Requests(assistanttest.Send)), 1)
	})
}

func TestAFallbackThatStartsOverReplacesTheDraft(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Stall(strings.Repeat("Abandoned words. ", 300))))
		w.withFallback(func(modeltest.Request) modeltest.Reply { return slowly(long) })
		w.Start()
		w.Main.Say("Go")
		pass(time.Second)
		equal(t, "parts of the first draft", w.Main.Times("Abandoned"), 3)
		w.WaitIdle()
		equal(t, "messages left", w.Main.Times(""), 1)
		w.Main.Hear(long)
	})
}

func TestADraftFromBeforeACrashBecomesTheReply(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Stall(long), modeltest.Say("Short.")))
		w.Start()
		w.Main.Say("Go")
		w.Main.Hear("Words go on")
		w.Kill()
		w.Start()
		w.replied(t, w.Main, "Short.")
	})
}

func TestMarkersOfSilenceAreNeverShown(t *testing.T) {
	for said, want := range map[string][]string{
		"NO_REPLY":                             nil,
		"`no_reply`.":                          nil,
		"**HEARTBEAT_OK**":                     nil,
		"HEARTBEAT_OK **Disk** is fine.":       {"**Disk** is fine."},
		"All is **well**. `HEARTBEAT_OK`":      {"All is **well**."},
		"It says HEARTBEAT_OK when all's well": {"It says HEARTBEAT_OK when all's well"},
		"NO_REPLY\n\n" + long:                  {long},
		long + "\nHEARTBEAT_OK":                {long},
	} {
		scenario(t, func(t *testing.T, w *world) {
			w.Script(modeltest.Sequence(slowly(said)))
			w.Start()
			w.Main.Say("Go")
			w.replied(t, w.Main, want...)
			if !strings.HasPrefix(said, "It says") {
				neverShown(t, w.Main, "_")
			}
		})
	}
}

func TestAJobWithLittleToSayBesideAMarkerSaysNothing(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Use("remind", modeltest.Args{"text": "Check", "cron": "0 * * * *", "work": true}),
			modeltest.Say("Set."), slowly("All is well. HEARTBEAT_OK"), modeltest.Say("HEARTBEAT_OK "+long)))
		w.Start()
		w.Main.Say("Check hourly")
		pass(150 * time.Minute)
		w.replied(t, w.Main, "Set.", long)
	})
}

func TestHalfAMarkerOrSecretIsHeldBackFromADraft(t *testing.T) {
	const secret = "correct-horse-battery-staple"
	for _, half := range []string{"HEARTBEAT_", "NO_REP", secret[:20]} {
		scenario(t, func(t *testing.T, w *world) {
			w.Secrets.Add(secret)
			w.Script(modeltest.Sequence(modeltest.Stall(secret+" "+long+" "+half), modeltest.Say("It is "+secret)))
			w.Start()
			w.Main.Say("Go")
			w.Main.Hear("Words go on")
			w.Restart()
			w.replied(t, w.Main, "It is [redacted]")
			neverShown(t, w.Main, half[:5])
			neverShown(t, w.Main, "horse")
		})
	}
}

func TestOneProgressMessageFollowsTheWorkAndThenGoes(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Secrets.Add("correct-horse")
		step := func(command string) modeltest.Reply {
			return modeltest.Use("work", modeltest.Args{"command": command, "seconds": 10})
		}
		w.Script(modeltest.Sequence(step("make"), step("deploy correct-horse"), modeltest.Say("Done.")))
		w.Start()
		w.Main.Say("Go")
		equal(t, "the second step's message", w.Main.Hear("work make").ID, w.Main.Hear("work deploy").ID)
		w.replied(t, w.Main, "Done.")
		neverShown(t, w.Main, "horse")
		equal(t, "typing was shown", len(w.Chat.Requests(assistanttest.Typing)) > 1, true)
	})
}

func TestTheStopButtonEndsTheTurnAtOnceAndTheThreadStillWorks(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(work(600).And("work", nil), modeltest.Say("Hello again.")))
		w.Start()
		w.Main.Say("Go")
		w.Main.Hear("Step 1").Press("Stop")
		pressed := time.Now()
		w.replied(t, w.Main)
		equal(t, "the wait", time.Since(pressed), 0)
		w.Main.Say("Hello")
		w.replied(t, w.Main, "Hello again.")
		w.Asked("interrupted", "not run")
		equal(t, "runs", w.runs.Load(), 1)
	})
}
