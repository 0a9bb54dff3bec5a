package workspaces_test

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

const toolNotes = "workspaces/dev/TOOLS.md"

func (w *world) authors(name string) string {
	w.flush()
	return w.git("log", "--format=%an", "--", name)
}

func TestAnEditBetweenToolCallsIsTheOwnersAndCanBeBroughtBack(t *testing.T) {
	w := newWorld(t)
	start := w.dev.Mark()
	w.dev.During(byDev, func() { w.must(w.dev.Remember("a fact", "")) })
	w.write(toolNotes, "by hand\n")
	w.write("workspaces/dev/AGENTS.md", "by hand\n")
	w.dev.During(byDev, func() { w.write(toolNotes, "by a command\n") })
	w.equal(fmt.Sprint(w.dev.Changed(start, byDev)), "[MEMORY.md TOOLS.md]")

	w.equal(w.authors(toolNotes), "Dev\nOwner\n")
	w.must(w.undo(w.history("dev")[0]))
	w.equal(w.read(toolNotes), "by hand\n")
}

func TestATurnsCallsShareACommit(t *testing.T) {
	w := newWorld(t)
	start := w.dev.Mark()
	for _, fact := range []string{"one", "two"} {
		w.dev.During(byDev, func() { w.must(w.dev.Remember(fact, "")) })
	}
	w.dev.Changed(start, byDev)
	w.flush()
	w.holds(w.history("dev")[0].Diff, "+- one", "+- two")
}

func TestAnEditUnderARunningCommandIsCommittedBeforeItIsOverwritten(t *testing.T) {
	for name, overwrite := range map[string]func(*world){
		"write": func(w *world) {
			w.dev.During(byDev, func() { w.must(w.dev.Reach().Write(w.Context(), "TOOLS.md", "new\n")) })
		},
		"edit": func(w *world) {
			w.dev.During(byDev, func() { w.must(w.dev.Reach().Edit("TOOLS.md", "by hand", "new")) })
		},
		"another command": func(w *world) { w.dev.During(byDev, func() { w.write(toolNotes, "new\n") }) },
		"that command": func(w *world) {
			time.Sleep(2 * time.Second)
			w.write(toolNotes, "new\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t)
				defer w.background(w.home.Run)()
				command := w.dev.Begin()
				time.Sleep(time.Minute)
				synctest.Wait()
				w.write(toolNotes, "by hand\n")
				overwrite(w)
				w.equal(fmt.Sprint(w.dev.End(command, byDev)), "[TOOLS.md]")

				w.equal(w.authors(toolNotes), "Dev\nOwner or mindset\n")
				w.must(w.undo(w.history("dev")[0]))
				w.equal(w.read(toolNotes), "by hand\n")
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
			w := newWorld(t)
			w.write(c.obstacle, "")
			w.write("workspaces/dev/"+c.file, "precious\n")
			reach := w.dev.Reach()
			w.refused(reach.Write(t.Context(), c.file, "gone\n"), c.why)
			w.refused(reach.Edit(c.file, "precious", "gone"), c.why)
			w.must(reach.Write(t.Context(), c.file, "precious\nand more\n"))

			w.must(reach.Write(t.Context(), "SOUL.md", "what this replaces is in a commit\n"))
			w.write("workspaces/dev/notes/clone/.git/HEAD", "")
			w.write("workspaces/dev/notes/clone/README.md", "its own repository keeps this\n")
			w.must(reach.Write(t.Context(), "notes/clone/README.md", "new\n"))
		})
	}
}

func TestAStaleLockIsRemoved(t *testing.T) {
	w := newWorld(t)
	for _, lock := range []string{".git/refs/heads/main.lock", ".git/HEAD.lock"} {
		w.write(lock, "")
		w.refused(w.home.Ready(t.Context()), lock)
		w.must(os.Chtimes(w.path(lock), time.Time{}, time.Now().Add(-time.Hour)))
		w.remember(w.dev, "past "+lock)
		w.holds(w.git("show", "HEAD:"+memory), lock)
	}
}

func TestAnyLastingFailureToCommitIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		failures := make(chan error, 100)
		w.home.OnCommit = func(err error) {
			if err != nil {
				failures <- err
			}
		}
		defer w.background(w.home.Run)()
		time.Sleep(time.Second)
		config := w.read(".git/config")
		w.write(".git/config", "[broken")
		w.write(memory, "- meanwhile\n")
		w.dev.SweepSoon()
		time.Sleep(5 * time.Minute)
		w.equal(fmt.Sprint(len(failures)), "1")
		w.refused(<-failures, "bad config")

		w.write(".git/config", config)
		time.Sleep(2 * time.Minute)
		w.holds(w.git("show", "HEAD:"+memory), "meanwhile")
	})
}
