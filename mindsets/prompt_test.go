package mindsets_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/model/modeltest"
)

func scenario(t *testing.T, converse func(*testing.T, *assistanttest.World)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { converse(t, assistanttest.Start(t, modeltest.Sequence(modeltest.Say("Done.")))) })
}

// ask returns the request that a message leads to.
func ask(w *assistanttest.World, room assistanttest.Room, text string) modeltest.Request {
	room.Say(text)
	w.WaitIdle()
	return w.Asked(text)
}

func TestThePromptHasItsPartsInOrder(t *testing.T) {
	scenario(t, func(t *testing.T, w *assistanttest.World) {
		w.WriteFile("workspaces/SOUL.md", "ONE-VOICE")
		w.WriteFile("workspaces/USER.md", "THE-OWNER")
		w.WriteFile("skills/always/SKILL.md", "---\nalways: true\n---\nALWAYS-ON")
		w.WriteFile("skills/rare/SKILL.md", "---\ndescription: LISTED\n---\nON-DEMAND")
		w.WriteFile("workspaces/sysadmin/IDENTITY.md", "- Name: Sysadmin\n- Role: THEIR-ROLE")
		w.WriteFile("workspaces/main/MEMORY.md", "REMEMBERED")

		r := ask(w, w.Main, "QUESTION")
		rest := r.Prompt()
		for _, part := range []string{"ticket_create", "ONE-VOICE", "THE-OWNER", "ALWAYS-ON", "LISTED", "sysadmin: THEIR-ROLE", assistanttest.Main, "REMEMBERED", "QUESTION"} {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				t.Fatalf("%q is missing or out of order in:\n%s", part, r.Prompt())
			}
		}
		if r.Has("ON-DEMAND") || r.Has(assistanttest.Sysadmin) || len(r.System) != 2 || strings.Contains(r.System[0], "REMEMBERED") {
			t.Errorf("the prompt has too much, or no cache mark before the memory:\n%q", r.System)
		}
	})
}

func TestAPromptOnlyGrowsAtItsEnd(t *testing.T) {
	scenario(t, func(t *testing.T, w *assistanttest.World) {
		dev := w.Chat.Forum("dev")
		post := dev.Post("Job", "OPENER")
		w.WaitIdle()
		time.Sleep(25 * time.Hour)
		first, second := w.Asked("OPENER"), ask(w, post, "NEXT-DAY")
		dev.Post("Other", "ELSEWHERE")
		if !strings.HasPrefix(second.Prompt(), first.Prompt()) || strings.Count(second.Prompt(), "OPENER") != 1 {
			t.Errorf("the second request does not continue the first:\n%s", second.Prompt())
		}
		if other := w.Asked("ELSEWHERE"); strings.Join(other.System, "") != strings.Join(first.System, "") {
			t.Error("two threads of one mindset have different system texts")
		}
	})
}

func TestANewPostGetsItsForumsWorkspaceAndAnUnboundOneMains(t *testing.T) {
	scenario(t, func(_ *testing.T, w *assistanttest.World) {
		w.Chat.Forum("dev").Post("Job", "IN-DEV")
		w.Chat.Forum("sysadmin").Post("Job", "IN-SYSADMIN")
		w.Chat.Forum("ideas").Post("Idea", "Thinking aloud").Send(chat.Message{Text: "IN-IDEAS", Mentioned: true})
		w.WaitIdle()
		for text, soul := range map[string]string{"IN-DEV": assistanttest.Engineer, "IN-SYSADMIN": assistanttest.Sysadmin, "IN-IDEAS": assistanttest.Main} {
			w.Has(w.Asked(text).Prompt(), soul)
		}
	})
}

func TestSkillsChangeWithoutARestartAndABrokenOneIsNamedOnce(t *testing.T) {
	scenario(t, func(t *testing.T, w *assistanttest.World) {
		rooms := []assistanttest.Room{w.Main, w.Chat.Forum("dev").Post("Job", "Hello")}
		w.WaitIdle()
		w.WriteFile("skills/broken/SKILL.md", "---\nname: broken\nno end")
		for i, body := range []string{"FIRST-VERSION", "SECOND, LONGER VERSION", ""} {
			if w.WriteFile("skills/style/SKILL.md", "---\nalways: true\n---\n"+body); body == "" {
				if err := os.RemoveAll(filepath.Join(w.Dir, "skills/style")); err != nil {
					t.Fatal(err)
				}
			}
			for j, room := range rooms {
				if r := ask(w, room, string(rune('A'+i))+string(rune('a'+j))+"?"); !r.Instructed(body) || r.Instructed("VERSION") != (body != "") {
					t.Errorf("the prompt does not have the skill as %q", body)
				}
			}
		}
		if named := w.Chat.DM(assistanttest.Owner).Times("skills/broken"); named != 1 {
			t.Errorf("the broken skill was named %d times", named)
		}
	})
}

func TestAMemoryThatIsTooLargeIsNeverCutSilently(t *testing.T) {
	scenario(t, func(t *testing.T, w *assistanttest.World) {
		memory := "- THE-FIRST-FACT\n" + strings.Repeat("- an old fact\n", 5000) + "- THE-KEY-FACT\n"
		w.WriteFile("workspaces/main/MEMORY.md", memory)
		if r := ask(w, w.Main, "Hello"); !r.Instructed("THE-KEY-FACT") || !strings.Contains(r.System[1], "read") || len(r.System[1]) > len(memory)/2 {
			t.Errorf("the model should get the newest entries, and be told how to read the rest:\n%.400s", r.System[1])
		}
		w.Chat.DM(assistanttest.Owner).Hear("MEMORY.md")
		w.Script(modeltest.Sequence(modeltest.Use("read", modeltest.Args{"path": "MEMORY.md"}), modeltest.Say("Done.")))
		w.Lacks(ask(w, w.Main, "Look further back").Prompt(), "THE-FIRST-FACT")
		w.Asked("THE-FIRST-FACT")
		if w.ReadFile("workspaces/main/MEMORY.md") != memory {
			t.Error("the file was changed")
		}
	})
}

func TestASeparateAgentSharesNoPersonalityOrMemory(t *testing.T) {
	scenario(t, func(t *testing.T, w *assistanttest.World) {
		w.Adjust = func(s *assistant.Settings) { w.AddMindset(s, "red", "#red").Separate = true }
		red := w.Chat.Channel("red")
		w.Reconfigure()
		w.WriteFile("workspaces/SOUL.md", "ONE-VOICE")
		w.WriteFile("workspaces/USER.md", "THE-OWNER")
		w.Script(modeltest.Sequence(modeltest.Use("remember", modeltest.Args{"text": "LEAK", "shared": true}), modeltest.Say("Done.")))
		if r := ask(w, red, "Hello"); r.Has("ONE-VOICE") || r.Has("THE-OWNER") || w.ReadFile("workspaces/USER.md") != "THE-OWNER" {
			t.Error("a separate agent read or wrote what the mindsets share")
		}
	})
}

func TestAToolThatIsDeniedIsNeitherOfferedNorRun(t *testing.T) {
	scenario(t, func(t *testing.T, w *assistanttest.World) {
		w.Script(modeltest.Sequence(modeltest.Use("write", modeltest.Args{"path": "app.js", "content": "code"}), modeltest.Say("Done.")))
		if r := ask(w, w.Main, "Build it"); r.Offers("write") || !r.Offers("read") || w.ReadFile("workspaces/main/app.js") != "" {
			t.Error("Main can write files")
		}
	})
}
