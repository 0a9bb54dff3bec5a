package turn_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model/modeltest"
)

func TestEveryChangeToMemoryAppliesAndAnAdditionKeepsTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.Start(t, modeltest.Sequence(modeltest.Say(strings.Repeat("Well. ", 1000))))
		w.Main.Say("Hello")
		w.WaitIdle()
		last := w.Asked("Hello")
		for _, c := range []struct {
			name, memory string
			pause        time.Duration
			cached       bool
		}{
			{"a first entry", "- likes tea", 0, true},
			{"a second entry", "- likes tea\n- has a cat", 0, true},
			{"no change", "- likes tea\n- has a cat", 0, true},
			{"a longer last line", "- likes tea\n- has a catamaran", 0, false},
			{"a third entry", "- likes tea\n- has a catamaran\n- lives in Oslo", 0, true},
			{"a removal", "- likes tea\n- has a catamaran", 0, false},
			{"an entry after a night", "- likes tea\n- has a catamaran\n- rises early", 8 * time.Hour, false},
		} {
			time.Sleep(c.pause)
			w.WriteFile("workspaces/main/MEMORY.md", c.memory+"\n")
			w.Main.Say("After " + c.name)
			w.WaitIdle()
			r := w.Asked("After " + c.name)
			if cached := strings.HasPrefix(r.Prompt(), last.Prompt()); cached != c.cached {
				t.Errorf("after %s, the last request is a prefix: %t", c.name, cached)
			}
			for _, entry := range []string{"likes tea", "has a cat", "amaran", "lives in Oslo", "rises early"} {
				if got, want := strings.Count(r.Prompt(), entry), strings.Count(c.memory, entry); got != want {
					t.Errorf("after %s, the model sees %q %d times, not %d", c.name, entry, got, want)
				}
			}
			last = r
		}
	})
}
