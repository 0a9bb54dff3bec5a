package workspaces_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"justin/workspaces"
)

func prompt(files []workspaces.PromptFile) string {
	var all strings.Builder
	for _, file := range files {
		fmt.Fprintf(&all, "<%s>%s", file.Name, file.Text)
	}
	return all.String()
}

func TestRememberIsSafeToRepeat(t *testing.T) {
	w := openWorld(t, t.TempDir())
	for _, c := range []struct{ name, file, text, replaces, want string }{
		{"appends", "# Notes\n- a", "b", "", "# Notes\n- a\n- b\n"},
		{"keeps lines together", "", "- one\ntwo", "", "- one\n  two\n"},
		{"keeps CRLF", "- a\r\n", "b", "", "- a\r\n- b\r\n"},
		{"reads UTF-16", utf16("- é\r\n"), "b", "", "- é\r\n- b\r\n"},
		{"tells part from whole", "- port 8080\n", "port 80", "", "- port 8080\n- port 80\n"},
		{"corrects", "- uses npm\n  always\n- b\n", "uses yarn", "npm", "- uses yarn\n- b\n"},
		{"corrects to a longer text", "- uses npm\n", "uses npm 10", "uses npm", "- uses npm 10\n"},
		{"corrects to what is known", "- old\n- new\n", "new", "old", "- new\n"},
		{"corrects only one of two alike", "- port 80\n- port 8080\n", "port 443", "port 80", "- port 443\n- port 8080\n"},
	} {
		t.Log(c.name)
		w.write(memory, c.file)
		for range 2 {
			w.must(w.dev.Remember(c.text, c.replaces))
			w.equal(w.read(memory), c.want)
		}
	}
}

func TestRememberSaysWhatToChange(t *testing.T) {
	w := openWorld(t, t.TempDir())
	w.write(memory, "- host a\n- host b\n")
	w.refused(w.dev.Remember("x", "host"), "2 entries")
	w.refused(w.dev.Remember("x", "nowhere"), "no entry")
	w.refused(w.dev.Remember(" ", ""), "nothing to remember")
	w.refused(w.dev.Remember(strings.Repeat("x", 9000), ""), "notes/")
	w.refused(w.home.RememberIn(".env", "x", "", byDev), "not a shared markdown file")
	w.must(w.dev.Remember("", "host a"))
	w.equal(w.read(memory), "- host b\n")
}

func TestOverwritingMemoryCommitsTheOldContentFirst(t *testing.T) {
	w := newWorld(t)
	before := w.dev.Begin()
	w.must(w.dev.Note(time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC), "this morning"))
	w.write("workspaces/dev/SOUL.md", "changed first\n")
	w.must(w.dev.Reach().Write(t.Context(), "memory/2027-01-02.md", "only this\n"))
	w.equal(w.git("show", "HEAD:workspaces/dev/memory/2027-01-02.md"), "- this morning\n")
	w.equal(fmt.Sprint(w.dev.End(before, byDev)), "[SOUL.md]")
}

func TestAnEditShowsOnTheNextTurnHoweverItWasSaved(t *testing.T) {
	w := openWorld(t, t.TempDir())
	for _, saved := range []string{"a\nb\n", "\ufeffa\r\nb\r\n", utf16("a\r\nb")} {
		w.write(memory, "x\ny\n")
		w.holds(prompt(w.dev.PromptFiles()), "<MEMORY.md>x\ny")
		w.write(memory, saved)
		w.equal(w.dev.PromptFile("MEMORY.md").Text, "a\nb")
	}
	w.write(memory, secret)
	w.equal(w.dev.PromptFile("MEMORY.md").Text, "[secret]")
}

func TestLinksAndPipesStayOutOfThePrompt(t *testing.T) {
	w := openWorld(t, t.TempDir())
	w.write(".env", "HIDDEN")
	w.must(os.Symlink("../../.env", w.path("workspaces/dev/AGENTS.md")))
	w.must(syscall.Mkfifo(w.path("workspaces/dev/TOOLS.md"), 0o600))
	w.lacks(prompt(w.dev.PromptFiles()), "HIDDEN")
	w.holds(w.dev.PromptFile("AGENTS.md").Problem, "regular file")
	w.holds(w.dev.PromptFile("TOOLS.md").Problem, "regular file")
}

func TestALongFileIsNeverCutSilently(t *testing.T) {
	w := openWorld(t, t.TempDir())
	long := "- OLDEST\n" + strings.Repeat("- 日本語の記録\n", 5000) + "- NEWEST\n"
	w.write(memory, long)
	w.write("workspaces/dev/AGENTS.md", long)

	kept := w.dev.PromptFile("MEMORY.md")
	w.holds(kept.Text, "older entries, up to line 3478,", "`read` or `search` MEMORY.md.]\n- 日本語", "NEWEST")
	w.lacks(kept.Text, "OLDEST")
	w.holds(kept.Problem, w.path(memory), "newest entries")
	w.holds(w.dev.PromptFile("AGENTS.md").Text, "OLDEST", "the rest, from line 1525,")
	w.equal(w.read(memory), long)

	w.must(w.dev.Remember("one more", ""))
	w.equal(w.dev.PromptFile("MEMORY.md").Problem, kept.Problem)
}

func TestMarkdownIsListedWithStamps(t *testing.T) {
	w := openWorld(t, t.TempDir())
	w.write("workspaces/dev/dist/README.md", "build output")
	before := w.dev.Markdown()
	w.write(memory, utf16("key "+secret))
	after := w.dev.Markdown()
	if len(after) != 3 || after[1].Name != "MEMORY.md" || after[1].Stamp == before[1].Stamp {
		t.Fatalf("before %v, after %v", before, after)
	}
	text, err := after[1].Text()
	w.must(err)
	w.equal(text, "key [secret]")
}

func TestStarterFilesGoOnlyWhereThereAreNone(t *testing.T) {
	w := openWorld(t, t.TempDir())
	w.holds(prompt(w.home.PromptFiles()), "<workspaces/SOUL.md>You are Justin")
	w.holds(prompt(w.workspace("main", "").PromptFiles()), "never implement", "Name: Main")
	w.write("workspaces/pa/SOUL.md", "mine")
	w.equal(prompt(w.workspace("pa", "").PromptFiles()), "<SOUL.md>mine")

	for _, name := range []string{"SOUL.md", "dev/SOUL.md", "dev/IDENTITY.md"} {
		w.must(os.Remove(w.path("workspaces/" + name)))
	}
	w = w.restart()
	w.equal(prompt(w.home.PromptFiles())+prompt(w.dev.PromptFiles()), "")

	job, err := w.home.Workspace("day-job", "")
	w.must(err)
	w.must(job.Seed("", "Payments\nat work"))
	name, role := job.Identity()
	w.equal(name+"|"+role, "Day Job|Payments at work")
}

func TestIdentityInItsUsualForms(t *testing.T) {
	w := openWorld(t, t.TempDir())
	for text, want := range map[string]string{
		"# IDENTITY.md - Who Am I?\n\n- **Name:** Ada\n- **Creature:** build robot\n- **Vibe:** dry\n":              "Ada|build robot",
		"# IDENTITY.md\n\n_Fill this in._\n\n- **Name:**\n  _(pick one)_\n- **Vibe:**\n  _(how you come across)_\n": "|",
		"# Ops\n\nKeeps the servers up. Never sleeps.\n":                                                            "Ops|Keeps the servers up",
		"## Name\nAda\n\n## Role\nReviews code\n":                                                                   "Ada|Reviews code",
		"**Name**: Ada\r\n**Role**: " + strings.Repeat("é", 200):                                                    "Ada|" + strings.Repeat("é", 139) + "…",
	} {
		w.write("workspaces/dev/IDENTITY.md", text)
		name, role := w.dev.Identity()
		w.equal(name+"|"+role, want)
	}
}
