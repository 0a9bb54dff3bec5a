package history_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/workspaces/internal/hometest"
)

const toolNotes = "workspaces/dev/TOOLS.md"

func authors(w *hometest.World, name string) string {
	w.Flush()
	return w.Git("log", "--format=%an", "--", name)
}

func TestAnEditBetweenToolCallsIsTheOwnersAndCanBeBroughtBack(t *testing.T) {
	w := hometest.New(t)
	start := w.Dev.Mark()
	w.Dev.During(hometest.ByDev, func() { w.Must(w.Dev.Remember("a fact")) })
	w.Write(toolNotes, "by hand\n")
	w.Write("workspaces/dev/AGENTS.md", "by hand\n")
	w.Dev.During(hometest.ByDev, func() { w.Write(toolNotes, "by a command\n") })
	w.Equal(fmt.Sprint(w.Dev.Changed(start, hometest.ByDev)), "[MEMORY.md TOOLS.md]")

	w.Equal(authors(w, toolNotes), "Dev\nOwner\n")
	w.Must(w.Undo(w.History("dev")[0]))
	w.Equal(w.Read(toolNotes), "by hand\n")
}

func TestATurnsCallsShareACommit(t *testing.T) {
	w := hometest.New(t)
	start := w.Dev.Mark()
	for _, fact := range []string{"one", "two"} {
		w.Dev.During(hometest.ByDev, func() { w.Must(w.Dev.Remember(fact)) })
	}
	w.Dev.Changed(start, hometest.ByDev)
	w.Flush()
	w.Holds(w.History("dev")[0].Diff, "+- one", "+- two")
}

func TestAnEditUnderARunningCommandIsCommittedBeforeItIsOverwritten(t *testing.T) {
	for name, overwrite := range map[string]func(*hometest.World){
		"write": func(w *hometest.World) {
			w.Dev.During(hometest.ByDev, func() { w.Must(w.Dev.Reach().Write(w.Context(), "TOOLS.md", "new\n")) })
		},
		"edit": func(w *hometest.World) {
			w.Dev.During(hometest.ByDev, func() { w.Must(w.Dev.Reach().Edit("TOOLS.md", "by hand", "new")) })
		},
		"another command": func(w *hometest.World) { w.Dev.During(hometest.ByDev, func() { w.Write(toolNotes, "new\n") }) },
		"that command": func(w *hometest.World) {
			time.Sleep(2 * time.Second)
			w.Write(toolNotes, "new\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := hometest.New(t)
				defer w.Background(w.Home.Run)()
				command := w.Dev.Begin()
				time.Sleep(time.Minute)
				synctest.Wait()
				w.Write(toolNotes, "by hand\n")
				overwrite(w)
				w.Equal(fmt.Sprint(w.Dev.End(command, hometest.ByDev)), "[TOOLS.md]")

				w.Equal(authors(w, toolNotes), "Dev\nOwner or mindset\n")
				w.Must(w.Undo(w.History("dev")[0]))
				w.Equal(w.Read(toolNotes), "by hand\n")
			})
		})
	}
}

func TestNoFileToolDestroysTextThatIsInNoCommit(t *testing.T) {
	for name, c := range map[string]struct{ file, obstacle, why string }{
		"a repository in memory": {"memory/2027-01-02.md", "workspaces/dev/memory/.git/HEAD", "a repository of its own"},
		"a merge":                {"TOOLS.md", ".git/MERGE_HEAD", "finish or abort"},
		"a lock":                 {"notes/plan.md", ".git/refs/heads/main.lock", "main.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			w := hometest.New(t)
			w.Write(c.obstacle, "")
			w.Write("workspaces/dev/"+c.file, "precious\n")
			reach := w.Dev.Reach()
			w.Refused(reach.Write(t.Context(), c.file, "gone\n"), c.why)
			w.Refused(reach.Edit(c.file, "precious", "gone"), c.why)
			w.Must(reach.Write(t.Context(), c.file, "precious\nand more\n"))

			w.Must(reach.Write(t.Context(), "SOUL.md", "what this replaces is in a commit\n"))
			w.Write("workspaces/dev/notes/clone/.git/HEAD", "")
			w.Write("workspaces/dev/notes/clone/README.md", "its own repository keeps this\n")
			w.Must(reach.Write(t.Context(), "notes/clone/README.md", "new\n"))
		})
	}
}

func TestAStaleLockIsRemoved(t *testing.T) {
	w := hometest.New(t)
	for _, lock := range []string{".git/refs/heads/main.lock", ".git/HEAD.lock"} {
		w.Write(lock, "")
		w.Refused(w.Home.Ready(t.Context()), lock)
		w.Must(os.Chtimes(w.Path(lock), time.Time{}, time.Now().Add(-time.Hour)))
		w.Remember(w.Dev, "past "+lock)
		w.Holds(w.Git("show", "HEAD:"+hometest.Memory), lock)
	}
}

func TestAnyLastingFailureToCommitIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := hometest.New(t)
		failures := make(chan error, 100)
		w.Home.OnCommit = func(err error) {
			if err != nil {
				failures <- err
			}
		}
		defer w.Background(w.Home.Run)()
		time.Sleep(time.Second)
		config := w.Read(".git/config")
		w.Write(".git/config", "[broken")
		w.Write(hometest.Memory, "- meanwhile\n")
		w.Dev.SweepSoon()
		time.Sleep(5 * time.Minute)
		w.Equal(fmt.Sprint(len(failures)), "1")
		w.Refused(<-failures, "bad config")

		w.Write(".git/config", config)
		time.Sleep(2 * time.Minute)
		w.Holds(w.Git("show", "HEAD:"+hometest.Memory), "meanwhile")
	})
}

func TestAnEditedScriptIsCommittedBeforeACommandOverwritesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := hometest.New(t)
		defer w.Background(w.Home.Run)()
		command := w.Dev.Begin()
		for i := range 60 {
			w.Write("workspaces/dev/counter.txt", fmt.Sprint(i))
			time.Sleep(time.Second)
		}
		synctest.Wait()
		if n := strings.Count(w.Git("log", "--format=%an", "--", "workspaces/dev/counter.txt"), "\n"); n > 8 {
			t.Errorf("a file that keeps changing has %d commits in a minute", n)
		}
		w.Write("workspaces/dev/deploy.sh", "by hand\n")
		time.Sleep(2 * time.Second)
		w.Write("workspaces/dev/deploy.sh", "new\n")
		w.Dev.End(command, hometest.ByDev)

		w.Equal(authors(w, "workspaces/dev/deploy.sh"), "Dev\nOwner or mindset\n")
		w.Equal(w.Git("show", "HEAD^:workspaces/dev/deploy.sh"), "by hand\n")
	})
}
