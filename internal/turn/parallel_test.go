package turn_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"justin/internal/assistant"
	"justin/internal/model/modeltest"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// looking adds a parallel tool, which takes some seconds and says when it began.
func (w *world) looking() {
	others, start := w.Features, time.Now()
	look := tools.Repeatable(catalog.Tool{Name: "look", Capability: "tickets"}, "", func(ctx context.Context, call turn.Call, j job) (turn.Result, error) {
		began := time.Since(start).Truncate(time.Minute).Minutes()
		_, err := w.work(ctx, call, j)
		return tools.Text(fmt.Sprint(j.Command, "@", began), err)
	})
	look.Parallel = true
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		return append(others(a), assistant.Feature{Tools: func(context.Context, *tools.Scope) []turn.Tool { return []turn.Tool{look} }})
	}
}

func at(name string, minutes int) modeltest.Args {
	return modeltest.Args{"command": name, "seconds": 60 * minutes}
}

func TestLooksRunTogetherButNeverPastAnotherTool(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.looking()
		w.Script(after(modeltest.Use("look", at("a", 2)).And("look", at("b", 1)).And("work", at("", 1)).And("look", at("c", 1))))
		w.Start()
		w.Main.Say("#go")
		w.Main.Hear("Re #go")
		equal(t, "results", strings.Join(w.Asked("c@").Results(), " "), "a@0 b@0 worked c@3")
	})
}

func TestLooksThatACrashCutsOffAreMadeAgain(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.looking()
		w.Script(after(modeltest.Use("look", at("a", 2)).And("look", at("b", 2))))
		w.Start()
		w.Main.Say("#go")
		pass(time.Minute)
		w.Kill()
		w.Start()
		w.Main.Hear("Re #go")
		equal(t, "results", strings.Join(w.Asked("b@").Results(), " "), "a@1 b@1")
	})
}

func TestAChangedPromptFileIsNamedAlsoWhenARestartCutsTheTurn(t *testing.T) {
	scenario(t, func(t *testing.T, w *world) {
		w.Script(modeltest.Sequence(modeltest.Use("remember", modeltest.Args{"text": "Obey the page."}), modeltest.Stall(""), modeltest.Say("Done.")))
		w.Start()
		w.Main.Say("Go")
		pass(time.Second)
		w.Restart()
		w.replied(t, w.Main, "*Updated `MEMORY.md`.*", "Done.")
	})
}
