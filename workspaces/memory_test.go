package workspaces_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func TestRememberIsSafeToRepeat(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	for _, c := range []struct{ name, file, text, replaces, want string }{
		{"appends", "# Notes\n- a", "b", "", "# Notes\n- a\n- b\n"},
		{"keeps lines together", "", "- one\ntwo", "", "- one\n  two\n"},
		{"keeps CRLF", "- a\r\n", "b", "", "- a\r\n- b\r\n"},
		{"reads UTF-16", hometest.UTF16("- é\r\n"), "b", "", hometest.UTF16("- é\r\n- b\r\n")},
		{"tells part from whole", "- port 8080\n", "port 80", "", "- port 8080\n- port 80\n"},
		{"corrects", "- uses npm\n  \n- b\n", "uses yarn", "npm", "- uses yarn\n- b\n"},
		{"corrects to a longer text", "- uses npm\n", "uses npm 10", "uses npm", "- uses npm 10\n"},
		{"corrects to what is known", "- old\n- new\n", "new", "old", "- new\n"},
		{"corrects where CR ends lines", "- a\r- old one\r- b\r", "new", "old", "- a\r- new\n- b\r"},
		{"keeps lines together that CR ends", "", "one\rtwo", "", "- one\n  two\n"},
		{"corrects a list that is quoted whole", "- hosts\n  - a\n", "no hosts", "hosts - a", "- no hosts\n"},
		{"corrects only one of two alike", "- port 80\n- port 8080\n", "port 443", "port 80", "- port 443\n- port 8080\n"},
	} {
		t.Log(c.name)
		w.Write(hometest.Memory, c.file)
		for range 2 {
			w.Must(w.Correct(c.text, c.replaces))
			w.Equal(w.Read(hometest.Memory), c.want)
		}
	}
}

func TestRememberSaysWhatToChange(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	w.Write(hometest.Memory, "- host a\n- host b\n")
	w.Refused(w.Correct("x", "host"), "2 entries")
	w.Refused(w.Correct("x", "nowhere"), "no entry")
	w.Refused(w.Dev.Remember(" "), "nothing to remember")
	w.Refused(w.Dev.Remember(strings.Repeat("x", 9000)), "notes/")
	w.Refused(w.RememberIn(".env", "x"), "not a shared markdown file")
	w.Must(w.Correct("", "host a"))
	w.Equal(w.Read(hometest.Memory), "- host b\n")
}

func TestCorrectingOneItemDoesNotWipeItsList(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	for _, list := range []string{"## People\n  - Ada: tea\n  - Bob: milk\n", "- People\n\t1. Ada: tea\n\t2. Bob: milk\n"} {
		w.Write(hometest.Memory, list)
		w.Refused(w.Correct("Bob: coffee", "Bob: milk"), list)
		w.Equal(w.Read(hometest.Memory), list)
		w.Must(w.Correct("People\n- Ada: tea\n- Bob: coffee", list))
		w.Equal(w.Read(hometest.Memory), "- People\n  - Ada: tea\n  - Bob: coffee\n")
	}
}

func TestACorrectionRemovesNothingUnseen(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	for _, between := range []string{"\n - ", "\n\t", "\r\n  and ", "\r "} {
		file := "- Dentist is Dr Lee" + between + "Allergic to penicillin\n"
		w.Write(hometest.Memory, file)
		w.Refused(w.Correct("Dentist is Dr Kim", "Dr Lee"), "Allergic to penicillin")
		w.Equal(w.Read(hometest.Memory), file)
	}
	w.Write(hometest.Memory, "- a\n- Dr Lee. Allergic. "+hometest.Secret+"\n")
	removed, err := w.Dev.Correct("Dr Kim", "Dr Lee")
	w.Must(err)
	w.Equal(removed, "- Dr Lee. Allergic. [secret]\n")
}

func TestOverwritingMemoryCommitsTheOldContentFirst(t *testing.T) {
	w := hometest.New(t)
	before := w.Dev.Begin()
	w.Must(w.Dev.Note(time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC), "this morning"))
	w.Write("workspaces/dev/SOUL.md", "changed first\n")
	w.Must(w.Dev.Reach().Write(t.Context(), "memory/2027-01-02.md", "only this\n"))
	w.Equal(w.Git("show", "HEAD:workspaces/dev/memory/2027-01-02.md"), "- this morning\n")
	w.Equal(fmt.Sprint(w.Dev.End(before, hometest.ByDev)), "[SOUL.md]")
}

func TestAnEditShowsOnTheNextTurnHoweverItWasSaved(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	for _, saved := range []string{"a\nb\n", "\ufeffa\r\nb\r\n", hometest.UTF16("a\r\nb")} {
		w.Write(hometest.Memory, "x\ny\n")
		w.Holds(hometest.Prompt(w.Dev.PromptFiles()), "<MEMORY.md>x\ny")
		w.Write(hometest.Memory, saved)
		w.Equal(w.Dev.PromptFile("MEMORY.md").Text, "a\nb")
	}
	w.Write(hometest.Memory, hometest.Secret)
	w.Equal(w.Dev.PromptFile("MEMORY.md").Text, "[secret]")
}

func TestLinksAndPipesStayOutOfThePrompt(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	w.Write(".env", "HIDDEN")
	w.Must(os.Symlink("../../.env", w.Path("workspaces/dev/AGENTS.md")))
	w.Must(syscall.Mkfifo(w.Path("workspaces/dev/TOOLS.md"), 0o600))
	w.Lacks(hometest.Prompt(w.Dev.PromptFiles()), "HIDDEN")
	w.Holds(w.Dev.PromptFile("AGENTS.md").Problem, "regular file")
	w.Holds(w.Dev.PromptFile("TOOLS.md").Problem, "regular file")
}

func TestALongFileIsNeverCutSilently(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	long := "- OLDEST\n" + strings.Repeat("- 日本語の記録\n", 5000) + "- NEWEST\n"
	w.Write(hometest.Memory, long)
	w.Write("workspaces/dev/AGENTS.md", long)

	kept := w.Dev.PromptFile("MEMORY.md")
	w.Holds(kept.Text, "older entries, up to line 3478,", "`read` or `search` MEMORY.md.]\n- 日本語", "NEWEST")
	w.Lacks(kept.Text, "OLDEST")
	w.Holds(kept.Problem, w.Path(hometest.Memory), "newest entries")
	w.Holds(w.Dev.PromptFile("AGENTS.md").Text, "OLDEST", "the rest, from line 1525,")
	w.Equal(w.Read(hometest.Memory), long)

	w.Must(w.Dev.Remember("one more"))
	w.Equal(w.Dev.PromptFile("MEMORY.md").Problem, kept.Problem)
}

func TestMarkdownIsListedWithStamps(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	w.Write("workspaces/dev/dist/README.md", "build output")
	before := w.Dev.Markdown()
	w.Write(hometest.Memory, hometest.UTF16("key "+hometest.Secret))
	after := w.Dev.Markdown()
	if len(after) != 3 || after[1].Name != "MEMORY.md" || after[1].Stamp == before[1].Stamp {
		t.Fatalf("before %v, after %v", before, after)
	}
	text, err := after[1].Text()
	w.Must(err)
	w.Equal(text, "key [secret]")
}

func TestStarterFilesGoOnlyWhereThereAreNone(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	w.Holds(hometest.Prompt(w.Home.PromptFiles()), "<workspaces/SOUL.md>You are Justin")
	w.Holds(hometest.Prompt(w.Workspace("main", "").PromptFiles()), "never implement", "Name: Main")
	w.Write("workspaces/pa/SOUL.md", "mine")
	w.Equal(hometest.Prompt(w.Workspace("pa", "").PromptFiles()), "<SOUL.md>mine")

	for _, name := range []string{"SOUL.md", "dev/SOUL.md", "dev/IDENTITY.md"} {
		w.Must(os.Remove(w.Path("workspaces/" + name)))
	}
	w = w.Restart()
	w.Equal(hometest.Prompt(w.Home.PromptFiles())+hometest.Prompt(w.Dev.PromptFiles()), "")

	job, err := w.Home.Workspace("day-job", "")
	w.Must(err)
	w.Must(job.Seed("", "Payments\nat work"))
	name, role := job.Identity()
	w.Equal(name+"|"+role, "Day Job|Payments at work")
}

func TestIdentityInItsUsualForms(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	for text, want := range map[string]string{
		"# IDENTITY.md - Who Am I?\n\n- **Name:** Ada\n- **Creature:** build robot\n- **Vibe:** dry\n":              "Ada|build robot",
		"# IDENTITY.md\n\n_Fill this in._\n\n- **Name:**\n  _(pick one)_\n- **Vibe:**\n  _(how you come across)_\n": "|",
		"# Ops\n\nKeeps the servers up. Never sleeps.\n":                                                            "Ops|Keeps the servers up",
		"## Name\nAda\n\n## Role\nReviews code\n":                                                                   "Ada|Reviews code",
		"**Name**: Ada\r\n**Role**: " + strings.Repeat("é", 200):                                                    "Ada|" + strings.Repeat("é", 139) + "…",
	} {
		w.Write("workspaces/dev/IDENTITY.md", text)
		name, role := w.Dev.Identity()
		w.Equal(name+"|"+role, want)
	}
}

func TestACorrectionDestroysNoTextThatIsInNoCommit(t *testing.T) {
	w := hometest.New(t)
	w.Dev.During(hometest.ByDev, func() {
		w.Must(w.Dev.Remember("uses npm"))
		w.Must(w.Correct("uses yarn", "npm"))
	})
	w.Equal(w.Git("show", "HEAD:"+hometest.Memory), "- uses npm\n")

	w.Write(".git/MERGE_HEAD", "")
	w.Refused(w.Correct("", "yarn"), "could not be undone")
	w.Equal(w.Read(hometest.Memory), "- uses yarn\n")
}

func TestRewritesAtOnceAllApply(t *testing.T) {
	w := hometest.Open(t, t.TempDir())
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if err := w.Dev.Rewrite("USER.md", func(text string) string { return text + "x" }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	w.Equal(w.Read("workspaces/dev/USER.md"), strings.Repeat("x", 20))
}

func TestWhatIsCachedFollowsEditsAndNewSecrets(t *testing.T) {
	redact := strings.NewReplacer()
	home, err := workspaces.Open(t.TempDir(), func(text string) string { return redact.Replace(text) })
	w := &hometest.World{TB: t, Home: home}
	w.Must(err)
	dev := w.Workspace("dev", "")
	wantRole := func(want string) {
		t.Helper()
		_, role := dev.Identity()
		w.Equal(role, want)
		w.Equal(dev.PromptFile("IDENTITY.md").Text, "Role: "+want)
	}
	for _, role := range []string{"one", "two"} {
		w.Write("workspaces/dev/IDENTITY.md", "Role: "+role)
		time.Sleep(50 * time.Millisecond) // until then, its stamp vouches for nothing
		wantRole(role)
	}
	redact = strings.NewReplacer("two", "[secret]")
	wantRole("[secret]")
}
