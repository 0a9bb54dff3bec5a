package history_test

import (
	"fmt"
	"os"
	"testing"

	"justin/workspaces/history"
	"justin/workspaces/internal/hometest"
)

func TestUndoFromASecondProcessKeepsLaterEntries(t *testing.T) {
	w := hometest.New(t)
	for _, fact := range []string{"first", "wrong", "third"} {
		w.Remember(w.Dev, fact)
	}
	w.Write(hometest.Memory, w.Read(hometest.Memory)+"- not yet committed\n")

	cli := w.Restart()
	wrong := cli.History("dev")[1]
	w.Equal(wrong.Author+": "+wrong.Subject, "Dev: Ticket 7: Build the blog")
	w.Holds(wrong.Diff, "+- wrong\n")
	w.Must(cli.Undo(wrong))
	w.Equal(w.Dev.PromptFile("MEMORY.md").Text, "- first\n- third\n- not yet committed")

	w.Flush()
	undone := w.History("dev")[0]
	w.Equal(undone.Subject, "Undo: Ticket 7: Build the blog")
	w.Lacks(undone.Diff, "+- not yet committed")
	w.Equal(w.Git("status", "--porcelain"), "")

	w.Must(w.Undo(undone))
	w.Equal(w.Read(hometest.Memory), "- first\n- wrong\n- third\n- not yet committed\n")
	w.Refused(w.Undo(undone), "already been undone")
}

func TestAnOverwrittenMemoryCanBeBroughtBack(t *testing.T) {
	w := hometest.New(t)
	before := w.Dev.Begin()
	w.Must(w.Dev.Remember("precious"))
	w.Must(w.Dev.Reach().Write(t.Context(), "MEMORY.md", "- only this\n"))
	w.Dev.End(before, hometest.ByDev)
	w.Flush()
	overwrite := w.History("dev")[0]
	w.Remember(w.Dev, "later")

	w.Must(w.Undo(overwrite))
	w.Equal(w.Read(hometest.Memory), "- precious\n- later\n")
}

func TestUndoChangesNothingIfLaterEditsRestOnIt(t *testing.T) {
	w := hometest.New(t)
	w.Write("workspaces/dev/SOUL.md", "bold\n")
	w.Write("workspaces/dev/AGENTS.md", "new\n")
	w.Flush()
	bold := w.History("dev")[0]
	w.Write("workspaces/dev/SOUL.md", "bolder\n")
	w.Refused(w.Undo(bold), "SOUL.md has changed since")
	w.Equal(w.Read("workspaces/dev/AGENTS.md"), "new\n")

	w.Write("workspaces/dev/SOUL.md", "bold\n")
	w.Must(w.Undo(bold))
	w.Lacks(hometest.Prompt(w.Dev.PromptFiles()), "bold", "AGENTS.md")

	w.Refused(w.Undo(history.Commit{ID: "--all...."}), "not a commit's ID")
	w.Refused(w.Undo(history.Commit{ID: "deadbeef"}), "no one commit")
}

func TestOutsideAndPrivateWorkspacesHaveHistoriesOfTheirOwn(t *testing.T) {
	w := hometest.New(t)
	for id, dir := range map[string]string{"red": t.TempDir(), "tm-ada": "team/acme/members/ada"} {
		ws := w.Workspace(id, dir)
		w.Remember(ws, "fact of "+id)
		latest := w.History(id)[0]
		w.Holds(latest.Diff, "+- fact of "+id)
		w.Must(w.Undo(latest))
		w.Equal(w.Read(ws.Dir()+"/MEMORY.md"), "")
		if _, err := os.Stat(ws.Dir() + "/.git"); err == nil {
			t.Error("the history is within the mindset's reach")
		}
	}
	w.Holds(fmt.Sprint(w.History("")), "fact of red")
	w.Lacks(fmt.Sprint(w.History("dev")), "fact of", "workspaces/SOUL.md")
	w.Git("add", "--all")
	w.Lacks(fmt.Sprint(w.History(""))+w.Everything(".git"), "fact of tm-ada", "Tm Ada")
}

// git writes HEAD before the rest, so another process can find a repository
// half made, and a power cut can leave it so.
func TestAHalfMadeRepositoryHasNoHistoryYetAndIsFinished(t *testing.T) {
	for _, missing := range []string{"objects", "refs"} {
		t.Run(missing, func(t *testing.T) {
			w := hometest.Open(t, t.TempDir())
			w.Git("init", "--quiet")
			w.Must(os.RemoveAll(w.Path(".git/" + missing)))
			if commits, err := w.Home.History(t.Context(), "dev", 1); err != nil || len(commits) > 0 {
				t.Fatalf("the history is %v, %v; want an empty one", commits, err)
			}
			w.Remember(w.Dev, "The blog is static.")
			w.Holds(w.Git("show", "HEAD:"+hometest.Memory), "The blog is static.")
		})
	}
}
