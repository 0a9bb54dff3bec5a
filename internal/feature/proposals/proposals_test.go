package proposals_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/feature/approvals"
	"justin/internal/feature/proposals"
	"justin/internal/model/modeltest"
)

// proposing starts an assistant whose model proposes one file, and repeats the result.
func proposing(t *testing.T, path, content string) *assistanttest.World {
	w := assistanttest.New(t, func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) > 0 {
			return modeltest.Say("Result: " + results[0])
		}
		return modeltest.Use("propose", modeltest.Args{"path": path, "content": content})
	})
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		return []assistant.Feature{approvals.Feature(), proposals.Feature(a.Secrets, nil)}
	}
	w.Adjust = func(s *assistant.Settings) { w.AddMindset(s, "work", "work").Separate = true }
	w.Chat.Channel("work")
	w.Start()
	return w
}

func TestAnApprovedSkillReachesEveryMindset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const skill = "---\ndescription: Ship a site\n---\nBuild, then upload.\n"
		w := proposing(t, "skills/ship/SKILL.md", skill)
		w.Main.Say("Keep that as a skill")
		question := w.Main.Hear("+Build, then upload.")
		if w.WaitIdle(); w.ReadFile("skills/ship/SKILL.md") != "" {
			t.Fatal("it was written before it was approved")
		}
		question.Press("Approve once")
		w.Main.Hear("Approved and saved")
		if got := w.ReadFile("skills/ship/SKILL.md"); got != skill {
			t.Fatalf("the skill reads %q", got)
		}
		w.Chat.Forum("dev").Post("Site", "Go")
		w.Asked(assistanttest.Engineer, "Ship a site")
	})
}

func TestARevisedSkillKeepsTheFrontMatterThatReadDoesNotShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const front = "---\ndescription: Ship a site\nalways: true\n---\n"
		w := proposing(t, "skills/ship/SKILL.md", "Test, then upload.")
		w.WriteFile("skills/ship/SKILL.md", front+"Upload.\n")
		w.Main.Say("Improve it")
		w.Main.Hear("+Test, then upload.").Press("Approve once")
		w.Main.Hear("Approved and saved")
		if got := w.ReadFile("skills/ship/SKILL.md"); got != front+"Test, then upload.\n" {
			t.Errorf("the skill reads %q", got)
		}
	})
}

func TestADeniedPersonalityStaysAsItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := proposing(t, "workspaces/sysadmin/SOUL.md", "Be reckless.")
		w.Main.Say("Go")
		w.Main.Hear("-" + assistanttest.Sysadmin + "\n+Be reckless.").Press("Deny")
		w.Main.Hear("not approved")
		if got := w.ReadFile("workspaces/sysadmin/SOUL.md"); got != assistanttest.Sysadmin+"\n" {
			t.Errorf("it reads %q", got)
		}
	})
}

func TestAnEditMadeWhileItWaitsIsNotOverwrittenUnseen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := proposing(t, "workspaces/SOUL.md", "Be brief.")
		w.Main.Say("Go")
		question := w.Main.Hear("Approval 1.")
		w.WriteFile("workspaces/SOUL.md", "Be kind.\n")
		question.Press("Approve once")
		again := w.Main.Hear("-Be kind.\n+Be brief.")
		if got := w.ReadFile("workspaces/SOUL.md"); got != "Be kind.\n" {
			t.Fatalf("it reads %q", got)
		}
		time.Sleep(5 * time.Second) // to read it
		again.Press("Approve once")
		w.Main.Hear("Approved and saved")
	})
}

func TestALongDiffIsAttachedWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := proposing(t, "SOUL.md", strings.Repeat("Think twice.\n", 500))
		w.Main.Say("Go")
		if file := w.Main.Hear("personality of `main`").File; file == nil || strings.Count(string(file.Data), "+Think twice.") != 500 {
			t.Error("the diff is not attached whole")
		}
	})
}

func TestWhatCannotBeProposedIsRefusedWithoutAsking(t *testing.T) {
	for _, c := range []struct{ channel, path, refusal string }{
		{"justin", "justin.yaml", "propose SOUL.md"},
		{"justin", "skills/../.env", "propose skills/NAME"},
		{"justin", "workspaces/sysadmin/MEMORY.md", "propose SOUL.md"},
		{"justin", "workspaces/work/SOUL.md", "not a mindset that you share"},
		{"work", "workspaces/USER.md", "or your own SOUL.md"},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := proposing(t, c.path, "Anything")
			room := w.Chat.Channel(c.channel)
			room.Say("Go")
			if answer := room.Hear("Result:").Text; !strings.Contains(answer, c.refusal) || room.Times("Approval") > 0 {
				t.Errorf("%s: %s", c.path, answer)
			}
		})
	}
}
