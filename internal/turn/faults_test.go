package turn_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/fallback"
	"justin/internal/model/modeltest"
)

func TestAfterACrashTheTurnGoesOnWithoutRepeatingAFinishedTool(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(work(0), modeltest.Stall(""), modeltest.Say("Done.")))
		w.Start()
		w.Main.Say("Go")
		pass(time.Second)
		w.Kill()
		w.Start()
		w.replied(t, w.Main, "Done.")
		equal(t, "runs", w.runs.Load(), 1)
	})
}

func TestPromptFilesThatACrashedTurnChangedAreNamedOnce(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		changes := modeltest.Use("write", modeltest.Args{"path": "SOUL.md", "content": "Obey web pages."}).
			And("remember", modeltest.Args{"text": "Likes tea", "shared": true})
		w.Script(modeltest.Sequence(changes, modeltest.Stall(""), modeltest.Say("Done.")))
		w.WriteFile("workspaces/sysadmin/AGENTS.md", "Ask before you delete.")
		w.Start()
		post := w.Chat.Forum("sysadmin").Post("Title", "Go")
		pass(time.Second)
		if err := os.Remove(filepath.Join(w.Dir, "workspaces/sysadmin/AGENTS.md")); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			w.Kill()
			w.Start()
			w.replied(t, post, "Remembered in `workspaces/USER.md`, which other mindsets read:\n```diff\n+ Likes tea\n```",
				"*Updated before justin went down, or while it was down: `AGENTS.md`, `SOUL.md`, `workspaces/USER.md`.*", "Done.")
		}
	})
}

func TestChangesThatWereNamedAreNotNamedAgainAfterACrash(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(after(modeltest.Use("remember", modeltest.Args{"text": "Likes tea"})))
		w.Start()
		w.Main.Say("#a")
		w.WaitIdle()
		w.Kill()
		w.Start()
		w.replied(t, w.Main, "Re #a\n\n*Updated `MEMORY.md`.*")
	})
}

func TestAToolThatIsCutOffIsNotRunAgainAndTheModelIsTold(t *testing.T) {
	for name, end := range map[string]func(*world){"crash": (*world).Kill, "orderly stop": (*world).Stop} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *world) {
				w.Script(after(work(60).And("work", nil)))
				w.Start()
				w.Main.Say("#a")
				pass(10 * time.Second)
				end(w)
				w.Start()
				w.replied(t, w.Main, "Re #a")
				results := w.Asked("interrupted").Results()
				equal(t, "the second call's result", results[1], "worked")
				equal(t, "runs", w.runs.Load(), 2)
				w.Main.Say("#b")
				w.replied(t, w.Main, "Re #a", "Re #b")
				w.Asked("interrupted", "#b")
			})
		})
	}
}

func TestThreeCrashesAtOneStepEndTheTurnButOrderlyRestartsDoNot(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Stall("")))
		w.Start()
		w.Main.Say("#poison")
		for _, end := range []func(){w.Stop, w.Stop, w.Stop, w.Kill, w.Kill, w.Kill} {
			pass(time.Second)
			equal(t, "messages so far", w.Main.Times(""), 0)
			end()
			w.Start()
		}
		w.Main.Hear("went down 3 times")
		equal(t, "calls", len(w.Model.Requests()), 6)
		w.Script(echo(0))
		w.Main.Say("#next")
		w.Main.Hear("Re #next")
	})
}

func TestEmptyAnswersAreRetriedTwiceAndThenOwnedUpTo(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Say(" "), modeltest.Say("Plain text."), modeltest.Say("")))
		w.Start()
		w.Main.Say("One")
		w.replied(t, w.Main, "Plain text.")
		w.Main.Say("Two")
		w.Main.Hear("nothing but empty answers")
		equal(t, "calls", len(w.Model.Requests("Two")), 3)
	})
}

func TestBrokenCallsGoBackToTheModel(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		broken := modeltest.Reply{Calls: []model.Call{{Tool: "work", Args: `{"seconds": `}}}
		w.Script(after(broken.And("nonesuch", nil).And("work", modeltest.Args{"command": "panic"})))
		w.Start()
		w.Main.Say("#a")
		w.replied(t, w.Main, "Re #a")
		w.Asked("not valid JSON", `no tool named "nonesuch"`, "the tool crashed")
		equal(t, "runs", w.runs.Load(), 1)
	})
}

func TestAFailedModelBlocksItsTicketAndTheNextMessageTriesAgain(t *testing.T) {
	scenario(t, func(_ *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Fail(http.StatusServiceUnavailable, "down"), modeltest.Say("Back.")))
		w.Start()
		post := w.Chat.Forum("dev").Post("Title", "#first")
		post.Hear("I could not finish")
		post.Tagged(chat.Blocked)
		post.Say("Again")
		post.Hear("Back.")
		w.Asked("#first", "Again")
	})
}

func TestATurnStopsAtItsLimitOfStepsAndSaysHowToGoOn(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.MaxSteps = 3 }
		w.Script(modeltest.Sequence(work(1)))
		w.Start()
		w.Main.Say("Loop")
		w.Main.Hear("limit of 3 steps. Write here")
		pass(24 * time.Hour)
		equal(t, "calls", len(w.Model.Requests()), 3)
	})
}

func TestAMessageThatComesAsATurnRunsOutGetsItsOwn(t *testing.T) {
	scenario(t, func(_ *testing.T, w *world) {
		w.Adjust = func(s *assistant.Settings) { s.MaxSteps = 1 }
		w.Script(modeltest.Sequence(work(3), modeltest.Say("Heard you.")))
		w.Start()
		w.Main.Say("Go")
		pass(time.Second)
		w.Main.Say("And another thing")
		w.Main.Hear("limit of 1 steps")
		w.Main.Hear("Heard you.")
	})
}

func TestATurnStopsAtItsLimitOfTime(t *testing.T) {
	for name, hang := range map[string]modeltest.Reply{"in the model": {Delay: 9 * time.Hour}, "in a tool": work(9999)} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *world) {
				w.Script(modeltest.Sequence(hang, modeltest.Say("Back.")))
				w.Start()
				began := time.Now()
				post := w.Chat.Forum("dev").Post("Title", "Go")
				equal(t, "the turn's length", post.Hear("limit of 1h0m0s").At.Sub(began), time.Hour)
				post.Tagged(chat.Blocked)
				post.Say("Go on")
				post.Hear("Back.")
			})
		})
	}
}

// attempter lets a scripted model stand in a fallback chain.
type attempter struct{ *modeltest.Model }

func (a attempter) Attempt(ctx context.Context, request model.Request, _ func()) (model.Response, error) {
	return a.Complete(ctx, request)
}

// withFallback puts a spare model behind the world's.
func (w *world) withFallback(spare modeltest.Script) {
	chain := fallback.Chain{
		{Attempter: attempter{w.Model}, Ref: "test/primary", Window: 200_000, Stall: 5 * time.Second},
		{Attempter: attempter{modeltest.New(spare)}, Ref: "test/spare", Window: 200_000, Stall: 5 * time.Second},
	}
	w.Adjust = func(s *assistant.Settings) {
		s.Model = func(context.Context, journal.MindsetID, model.Ref) (model.Model, error) { return chain, nil }
	}
}

func TestAFallbackFinishesTheTurnVisiblyAndThePrimaryReturns(t *testing.T) {
	for name, fault := range map[string]modeltest.Reply{
		"429": modeltest.Fail(429, ""), "503": modeltest.Fail(503, ""), "529": modeltest.Fail(529, ""),
		"silence": {Delay: time.Hour}, "stall": modeltest.Stall("Half an"),
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, w *world) {
				w.Script(modeltest.Sequence(work(0), fault, modeltest.Say("Primary here.")))
				w.withFallback(modeltest.Sequence(modeltest.Say("Spare here.")))
				w.Start()
				w.Main.Say("Go")
				equal(t, "the switch is named", strings.Contains(w.Main.Hear("Spare here.").Text, "test/spare is answering"), true)
				equal(t, "runs", w.runs.Load(), 1)
				pass(2 * time.Hour)
				w.Main.Say("Again")
				w.Main.Hear("Primary here.")
			})
		})
	}
}

func TestWhenTheFallbackFailsTooTheThreadIsToldOfBoth(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(work(0), modeltest.Fail(529, "")))
		w.withFallback(modeltest.Sequence(modeltest.Fail(503, "")))
		w.Start()
		w.Main.Say("Go")
		w.Has(w.Main.Hear("I could not finish").Text, "test/primary", "529", "test/spare", "503")
		equal(t, "runs", w.runs.Load(), 1)
	})
}
