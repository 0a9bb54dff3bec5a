package workspaces_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/test/cputime"
	"justin/workspaces"
)

func TestOwnerAndMindsetGetSeparateCommits(t *testing.T) {
	w := newWorld(t)
	w.write(memory, "- by hand\n")
	before := w.dev.Begin()
	w.must(w.dev.Remember("by tool", ""))
	w.write("workspaces/dev/skills/deploy/SKILL.md", "by a command\n")
	w.write("workspaces/dev/notes/plan.md", "enters no prompt\n")
	w.must(w.home.Remember("likes tea", "", byDev))
	w.equal(strings.Join(w.dev.End(before, byDev), " "), "MEMORY.md skills/deploy/SKILL.md workspaces/USER.md")
	w.flush()

	w.equal(w.git("log", "-2", "--format=%an: %s", "--", memory), "Dev: Ticket 7: Build the blog\nOwner: Record edits made outside a turn\n")
	w.equal(w.git("show", "HEAD~2:"+memory), "- by hand\n")
	w.equal(w.git("status", "--porcelain"), "")
}

func TestATurnThatChangesNothingHasAPersonsEditsCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWorld(t, t.TempDir())
		defer w.background(w.home.Run)()
		time.Sleep(time.Second)
		w.write(memory, "- by hand\n")
		w.write("workspaces/USER.md", "- likes tea\n")
		w.dev.SweepSoon()
		time.Sleep(time.Second)
		w.holds(w.git("log", "-2", "-p", "--author=Owner"), "+- by hand", "+- likes tea")
	})
}

func TestWhatIsNeverCommitted(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{
		".env", "state/journal.db", "skills/a/.env", "skills/a/node_modules/x/index.js", "workspaces/dev/dist/app.js",
		"workspaces/dev/files/README.md", "workspaces/dev/notes/clone/.git/HEAD", "workspaces/dev/notes/clone/README.md",
	} {
		w.write(name, "UNWANTED")
	}
	w.must(os.Symlink("../../.env", w.path("workspaces/dev/link.md")))
	w.must(os.Symlink("../../state", w.path("workspaces/dev/memory")))
	w.write("skills/a/run.sh", "#!/bin/sh\n")
	w.write("workspaces/dev/notes/a \"b\"\n日本.md", "odd name\n")
	w.write("justin.yaml", "token: ${DISCORD_BOT_TOKEN}\nmaxTokens: 100000000\nsshKey: ~/.ssh/id_ed25519\n")
	w.flush()

	w.equal(w.git("ls-files", "-z"), strings.Join([]string{
		"justin.yaml", "skills/a/run.sh", "workspaces/SOUL.md", "workspaces/USER.md", "workspaces/dev/IDENTITY.md",
		memory, "workspaces/dev/SOUL.md", "workspaces/dev/notes/a \"b\"\n日本.md", "",
	}, "\x00"))
	w.lacks(w.everything(".git"), "UNWANTED")
}

func TestASkillThatCannotBeCommittedIsStillNamed(t *testing.T) {
	w := newWorld(t)
	w.write("workspaces/dev/skills/.git/HEAD", "")
	w.write("workspaces/dev/dist/SKILL.md", "")
	w.must(os.Symlink("../dist", w.path("workspaces/dev/skills/linked")))
	w.must(os.Symlink(".", w.path("workspaces/dev/skills/loop")))
	before := w.dev.Begin()
	w.write("workspaces/dev/dist/SKILL.md", "UNWANTED")
	w.write("workspaces/dev/skills/cloned/skill.md", "UNWANTED")
	w.write("workspaces/dev/.agents/skills/installed/SKILL.md", "versioned")
	w.holds(fmt.Sprint(w.dev.End(before, byDev)), "[.agents/skills/installed/SKILL.md skills/cloned/skill.md skills/linked/SKILL.md")
	w.flush()
	w.equal(w.git("show", "--format=", "--name-only"), "workspaces/dev/.agents/skills/installed/SKILL.md\n")
	w.lacks(w.everything(".git"), "UNWANTED")
}

func TestNoSecretReachesAGitObject(t *testing.T) {
	w := newWorld(t)
	before := w.dev.Begin()
	w.must(w.dev.Remember("the key is "+secret, ""))
	w.write("workspaces/dev/TOOLS.md", "key: "+secret)
	w.write("workspaces/dev/USER.md", utf16("key: "+secret))
	w.write("workspaces/dev/"+secret+".md", "in the name")
	w.dev.End(before, workspaces.Change{Author: "Dev", Subject: "Ticket 1: rotate " + secret})
	for _, config := range []string{"x: " + secret, "apiKey: unheard-of-key", `{"token": "unheard-of-key"}`, "url: https://me:unheard-of@example.com"} {
		w.write("justin.yaml", config)
		w.flush()
	}
	w.lacks(w.everything(".git")+w.read(memory), secret, utf16(secret)[2:], "unheard-of")
	w.equal(w.git("show", "HEAD:workspaces/dev/USER.md"), "key: [secret]")
	w.equal(w.read("workspaces/dev/TOOLS.md"), "key: "+secret)
}

func TestHooksAndFiltersDoNotRun(t *testing.T) {
	w := newWorld(t)
	ran, script := w.path("ran"), w.path(".git/hooks/reference-transaction")
	w.write(script, "#!/bin/sh\ntouch "+ran+"\n")
	w.must(os.Chmod(script, 0o755))
	w.git("add", "workspaces") // gives the index the times that make git look at files
	w.write(".git/config", w.read(".git/config")+fmt.Sprintf("[core]\nfsmonitor=%s\n[filter \"x\"]\nclean=%[1]s\n[commit]\ngpgSign=true\n", script))
	w.write("workspaces/dev/.gitattributes", "* filter=x\n")
	w.remember(w.dev, "a fact")
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("git ran a program")
	}
	w.holds(w.git("show", "HEAD:"+memory), "a fact")
}

func TestWhatACrashLeftIsCommittedAfterTheNextStart(t *testing.T) {
	w := newWorld(t)
	w.dev.Begin()
	w.must(w.dev.Remember("just before the crash", ""))
	w.must(os.Remove(w.path("workspaces/dev/SOUL.md")))

	w.restart().flush()
	w.holds(w.git("show", "HEAD:"+memory), "just before the crash")
	w.lacks(w.git("ls-files"), "dev/SOUL.md")

	tip := w.git("rev-parse", "HEAD")
	w.restart().flush()
	w.equal(w.git("rev-parse", "HEAD"), tip)
}

func TestRunCommitsInTheBackgroundAndWaitsOutAMerge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := openWorld(t, t.TempDir())
		stop := w.background(w.home.Run)
		time.Sleep(time.Second)
		w.holds(w.git("ls-files"), "workspaces/dev/SOUL.md")

		tip := w.git("rev-parse", "HEAD")
		w.write(".git/MERGE_HEAD", tip)
		before := w.dev.Begin()
		w.must(w.dev.Remember("during the merge", ""))
		w.dev.End(before, byDev)
		time.Sleep(10 * time.Second)
		w.equal(w.git("rev-parse", "HEAD"), tip)

		w.must(os.Remove(w.path(".git/MERGE_HEAD")))
		time.Sleep(time.Minute)
		w.holds(w.git("show"), "Author: Dev", "+- during the merge")

		w.write("workspaces/USER.md", "at the last moment\n")
		stop()
		w.holds(w.git("show"), "Author: Owner", "+at the last moment")
	})
}

func TestStagedWorkAndAStaleLockAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.write("README.md", "staged\n")
	w.git("add", "README.md")
	w.write(".git/index.lock", "")
	w.remember(w.dev, "first")
	w.holds(w.git("show", "HEAD:"+memory), "first")

	w.must(os.Remove(w.path(".git/index.lock")))
	w.restart().flush()
	w.equal(w.git("status", "--porcelain"), "A  README.md\n")
}

func TestWithoutGitFilesStillWork(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	w := openWorld(t, t.TempDir())
	w.must(w.dev.Remember("a fact", ""))
	w.refused(w.home.Flush(t.Context()), "git is not installed")
	w.refused(w.dev.Reach().Write(t.Context(), "MEMORY.md", "gone"), "could not be undone")
	w.equal(w.read(memory), "- a fact\n")
}

func TestAQuietTurnNeedsNoGit(t *testing.T) {
	w := newWorld(t)
	t.Setenv("PATH", t.TempDir())
	w.equal(fmt.Sprint(w.dev.End(w.dev.Begin(), byDev)), "[]")
	w.flush()
}

func TestManyTurnsAndAPersonWriteAtOnce(t *testing.T) {
	w := newWorld(t)
	stop := w.background(w.home.Run)
	var turns sync.WaitGroup
	for i := range 40 {
		turns.Go(func() {
			before := w.dev.Begin()
			err := w.dev.Remember(fmt.Sprintf("fact %d.", i), "")
			if changed := w.dev.End(before, byDev); err != nil || len(changed) != 1 {
				t.Errorf("turn %d changed %v: %v", i, changed, err)
			}
		})
	}
	person, err := os.OpenFile(w.path(memory), os.O_WRONLY|os.O_APPEND, 0)
	w.must(err)
	defer person.Close()
	for i := range 40 {
		fmt.Fprintf(person, "- by hand %d.\n", i)
	}
	turns.Wait()
	stop()
	w.flush()
	committed := w.git("show", "HEAD:"+memory)
	w.equal(fmt.Sprint(strings.Count(committed, "\n")), "80")
	for i := range 40 {
		w.holds(committed, fmt.Sprintf("- fact %d.\n", i), fmt.Sprintf("- by hand %d.\n", i))
	}
}

func TestLayoutsThatWouldExposeSomethingAreRefused(t *testing.T) {
	w := newWorld(t)
	link := filepath.Join(t.TempDir(), "link")
	w.must(os.Symlink(w.home.Dir(), link))
	for dir, why := range map[string]string{
		filepath.Dir(w.home.Dir()): "holds justin's home", ".": "holds justin's home", link: "holds justin's home",
		"state/x": "justin's own", ".git": "justin's own", "workspaces": "others rely on", "skills/x": "others rely on",
		"team/t/members": "others rely on", "workspaces/dev/sub": "overlaps the workspace of dev",
	} {
		_, err := w.home.Workspace("ops", dir)
		w.refused(err, why)
	}
}

func BenchmarkTurn(b *testing.B) {
	for _, c := range []struct {
		name, pattern string
		files         int
	}{
		{"new", "", 0}, {"365 notes", "memory/%d-%d.md", 365}, {"100 working files", "site/%d/%d.js", 100}, {"100000 working files", "site/%d/%d.md", 100_000},
		{"100000 dependencies", "site/node_modules/%d/%d.js", 100_000}, {"100000 files in a checkout", "checkout/%d/%d.go", 100_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b)
			if strings.HasPrefix(c.pattern, "checkout") {
				w.write("workspaces/dev/checkout/.git/HEAD", "")
			}
			for i := range c.files {
				w.write("workspaces/dev/"+fmt.Sprintf(c.pattern, i/250, i), "")
			}
			w.flush()
			b.Run("unchanged", func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					before := w.dev.Begin()
					w.home.PromptFiles()
					w.dev.PromptFiles()
					w.dev.End(before, byDev)
				}
			})
			b.Run("commit", func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					w.remember(w.dev, time.Now().String())
				}
			})
		})
	}
}
