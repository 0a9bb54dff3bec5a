package turn_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"justin/internal/model"
	"justin/internal/model/modeltest"
)

// summarising answers requests for a summary, and leaves the rest to a script.
func summarising(script modeltest.Script) modeltest.Script {
	return func(r modeltest.Request) modeltest.Reply {
		if len(r.Tools) == 0 {
			return modeltest.Say("The story so far.")
		}
		return script(r)
	}
}

// The scripted model fails a test if any request separates a call from its result.
func TestWhereverTheCutFallsCallsKeepTheirResultsAndTheTicketItsGoal(t *testing.T) {
	for size := 400; size < 4000; size += 650 {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			scenario(t, func(t *testing.T, w *world) {
				var steps atomic.Int64
				w.Model.Tokens = 4000
				w.Script(summarising(func(modeltest.Request) modeltest.Reply {
					if steps.Add(1) > 25 {
						return modeltest.Say("Finished.")
					}
					args := modeltest.Args{"bytes": size, "command": fmt.Sprint("step ", steps.Load())}
					return modeltest.Use("work", args).And("work", args).And("work", args)
				}))
				w.Start()
				w.Chat.Forum("dev").Post("Title", "Keep this goal.").Hear("Finished.")
				w.Asked("[Notes on the earlier part", "The story so far.")
				for i, r := range w.Model.Requests() {
					equal(t, fmt.Sprint("request ", i, " has the goal"), len(r.Tools) == 0 || r.Has("Keep this goal."), true)
				}
				equal(t, "runs", w.runs.Load(), 75)
			})
		})
	}
}

func TestAHugeResultIsCappedAndAnOverflowIsSummarisedForGood(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(summarising(modeltest.Sequence(modeltest.Use("work", modeltest.Args{"bytes": 2 << 20}),
			modeltest.Reply{Err: model.ErrTooLong}, modeltest.Say("Finished."))))
		w.Start()
		post := w.Chat.Forum("dev").Post("Title", "Keep this goal.")
		post.Hear("Finished.")
		equal(t, "the result was capped", len(w.Asked("worked").Results()[0]) < 70_000, true)
		w.Restart()
		post.Say("Thanks")
		next := w.Asked("Thanks", "Keep this goal.", "The story so far.")
		equal(t, "the next request is small", len(next.Prompt()) < 10_000, true)
	})
}

func TestAMessageLargerThanTheWindowDoesNotWedgeTheThread(t *testing.T) {
	scenario(t, func(_ *testing.T, w *world) {
		w.Model.Tokens = 4000
		w.Script(summarising(echo(0)))
		w.Start()
		w.Main.Say(strings.Repeat("many words ", 5000))
		w.Main.Hear("too long for the model")
		w.Main.Say("#shorter")
		w.Main.Hear("Re #shorter")
	})
}
