package history_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/test/cputime"
	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func TestOwnerAndMindsetGetSeparateCommits(t *testing.T) {
	w := hometest.New(t)
	w.Write(hometest.Memory, "- by hand\n")
	before := w.Dev.Begin()
	w.Must(w.Dev.Remember("by tool"))
	w.Write("workspaces/dev/skills/deploy/SKILL.md", "by a command\n")
	w.Write("workspaces/dev/notes/plan.md", "enters no prompt\n")
	w.Must(w.RememberIn(workspaces.SharedMemory, "likes tea"))
	w.Equal(strings.Join(w.Dev.End(before, hometest.ByDev), " "), "MEMORY.md skills/deploy/SKILL.md workspaces/USER.md")
	w.Flush()

	w.Equal(w.Git("log", "-2", "--format=%an: %s", "--", hometest.Memory), "Dev: Ticket 7: Build the blog\nOwner: Record edits made outside a turn\n")
	w.Equal(w.Git("show", "HEAD~2:"+hometest.Memory), "- by hand\n")
	w.Equal(w.Git("status", "--porcelain"), "")
}

func TestATurnThatChangesNothingHasAPersonsEditsCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := hometest.Open(t, t.TempDir())
		defer w.Background(w.Home.Run)()
		time.Sleep(time.Second)
		w.Write(hometest.Memory, "- by hand\n")
		w.Write("workspaces/USER.md", "- likes tea\n")
		w.Dev.SweepSoon()
		time.Sleep(time.Second)
		w.Holds(w.Git("log", "-2", "-p", "--author=Owner"), "+- by hand", "+- likes tea")
	})
}

func TestWhatIsNeverCommitted(t *testing.T) {
	w := hometest.New(t)
	for _, name := range []string{
		".env", "state/journal.db", "skills/a/.env", "skills/a/node_modules/x/index.js", "workspaces/dev/dist/app.js",
		"workspaces/dev/files/README.md", "workspaces/dev/notes/clone/.git/HEAD", "workspaces/dev/notes/clone/README.md",
	} {
		w.Write(name, "UNWANTED")
	}
	w.Must(os.Symlink("../../.env", w.Path("workspaces/dev/link.md")))
	w.Must(os.Symlink("../../state", w.Path("workspaces/dev/memory")))
	w.Write("skills/a/run.sh", "#!/bin/sh\n")
	w.Write("workspaces/dev/notes/a \"b\"\n日本.md", "odd name\n")
	w.Write("justin.yaml", "token: ${DISCORD_BOT_TOKEN}\nmaxTokens: 100000000\nsshKey: ~/.ssh/id_ed25519\n")
	w.Flush()

	w.Equal(w.Git("ls-files", "-z"), strings.Join([]string{
		"justin.yaml", "skills/a/run.sh", "workspaces/SOUL.md", "workspaces/USER.md", "workspaces/dev/IDENTITY.md",
		hometest.Memory, "workspaces/dev/SOUL.md", "workspaces/dev/notes/a \"b\"\n日本.md", "",
	}, "\x00"))
	w.Lacks(w.Everything(".git"), "UNWANTED")
}

func TestASkillThatCannotBeCommittedIsStillNamed(t *testing.T) {
	w := hometest.New(t)
	w.Write("workspaces/dev/skills/.git/HEAD", "")
	w.Write("workspaces/dev/dist/SKILL.md", "")
	w.Must(os.Symlink("../dist", w.Path("workspaces/dev/skills/linked")))
	w.Must(os.Symlink(".", w.Path("workspaces/dev/skills/loop")))
	before := w.Dev.Begin()
	w.Write("workspaces/dev/dist/SKILL.md", "UNWANTED")
	w.Write("workspaces/dev/skills/cloned/skill.md", "UNWANTED")
	w.Write("workspaces/dev/.agents/skills/installed/SKILL.md", "versioned")
	w.Holds(fmt.Sprint(w.Dev.End(before, hometest.ByDev)), "[.agents/skills/installed/SKILL.md skills/cloned/skill.md skills/linked/SKILL.md")
	w.Flush()
	w.Equal(w.Git("show", "--format=", "--name-only"), "workspaces/dev/.agents/skills/installed/SKILL.md\n")
	w.Lacks(w.Everything(".git"), "UNWANTED")
}

func TestNoSecretReachesAGitObject(t *testing.T) {
	w := hometest.New(t)
	before := w.Dev.Begin()
	w.Must(w.Dev.Remember("the key is " + hometest.Secret))
	w.Write("workspaces/dev/TOOLS.md", "key: "+hometest.Secret)
	w.Write("workspaces/dev/USER.md", hometest.UTF16("key: "+hometest.Secret))
	w.Write("workspaces/dev/"+hometest.Secret+".md", "in the name")
	w.Dev.End(before, workspaces.Change{Author: "Dev", Subject: "Ticket 1: rotate " + hometest.Secret})
	for _, config := range []string{"x: " + hometest.Secret, "apiKey: unheard-of-key", `{"token": "unheard-of-key"}`, "url: https://me:unheard-of@example.com"} {
		w.Write("justin.yaml", config)
		w.Flush()
	}
	w.Lacks(w.Everything(".git")+w.Read(hometest.Memory), hometest.Secret, hometest.UTF16(hometest.Secret)[2:], "unheard-of")
	w.Equal(w.Git("show", "HEAD:workspaces/dev/USER.md"), "key: [secret]")
	w.Equal(w.Read("workspaces/dev/TOOLS.md"), "key: "+hometest.Secret)
}

func TestHooksAndFiltersDoNotRun(t *testing.T) {
	w := hometest.New(t)
	ran, script := w.Path("ran"), w.Path(".git/hooks/reference-transaction")
	w.Write(script, "#!/bin/sh\ntouch "+ran+"\n")
	w.Must(os.Chmod(script, 0o755))
	w.Git("add", "workspaces") // gives the index the times that make git look at files
	w.Write(".git/config", w.Read(".git/config")+fmt.Sprintf("[core]\nfsmonitor=%s\n[filter \"x\"]\nclean=%[1]s\n[commit]\ngpgSign=true\n", script))
	w.Write("workspaces/dev/.gitattributes", "* filter=x\n")
	w.Remember(w.Dev, "a fact")
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("git ran a program")
	}
	w.Holds(w.Git("show", "HEAD:"+hometest.Memory), "a fact")
}

func TestWhatACrashLeftIsCommittedAfterTheNextStart(t *testing.T) {
	w := hometest.New(t)
	w.Dev.Begin()
	w.Must(w.Dev.Remember("just before the crash"))
	w.Must(os.Remove(w.Path("workspaces/dev/SOUL.md")))

	w.Restart().Flush()
	w.Holds(w.Git("show", "HEAD:"+hometest.Memory), "just before the crash")
	w.Lacks(w.Git("ls-files"), "dev/SOUL.md")

	tip := w.Git("rev-parse", "HEAD")
	w.Restart().Flush()
	w.Equal(w.Git("rev-parse", "HEAD"), tip)
}

func TestRunCommitsInTheBackgroundAndWaitsOutAMerge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := hometest.Open(t, t.TempDir())
		stop := w.Background(w.Home.Run)
		time.Sleep(time.Second)
		w.Holds(w.Git("ls-files"), "workspaces/dev/SOUL.md")

		tip := w.Git("rev-parse", "HEAD")
		w.Write(".git/MERGE_HEAD", tip)
		before := w.Dev.Begin()
		w.Must(w.Dev.Remember("during the merge"))
		w.Dev.End(before, hometest.ByDev)
		time.Sleep(10 * time.Second)
		w.Equal(w.Git("rev-parse", "HEAD"), tip)

		w.Must(os.Remove(w.Path(".git/MERGE_HEAD")))
		time.Sleep(time.Minute)
		w.Holds(w.Git("show"), "Author: Dev", "+- during the merge")

		w.Write("workspaces/USER.md", "at the last moment\n")
		stop()
		w.Holds(w.Git("show"), "Author: Owner", "+at the last moment")
	})
}

func TestStagedWorkAndAStaleLockAreLeftAlone(t *testing.T) {
	w := hometest.New(t)
	w.Write("README.md", "staged\n")
	w.Git("add", "README.md")
	w.Write(".git/index.lock", "")
	w.Remember(w.Dev, "first")
	w.Holds(w.Git("show", "HEAD:"+hometest.Memory), "first")

	w.Must(os.Remove(w.Path(".git/index.lock")))
	w.Restart().Flush()
	w.Equal(w.Git("status", "--porcelain"), "A  README.md\n")
}

func TestWithoutGitFilesStillWork(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	w := hometest.Open(t, t.TempDir())
	w.Must(w.Dev.Remember("a fact"))
	w.Refused(w.Home.Flush(t.Context()), "git is not installed")
	w.Refused(w.Dev.Reach().Write(t.Context(), "MEMORY.md", "gone"), "could not be undone")
	w.Equal(w.Read(hometest.Memory), "- a fact\n")
}

func TestAQuietTurnNeedsNoGit(t *testing.T) {
	w := hometest.New(t)
	t.Setenv("PATH", t.TempDir())
	w.Equal(fmt.Sprint(w.Dev.End(w.Dev.Begin(), hometest.ByDev)), "[]")
	w.Flush()
}

func TestManyTurnsAndAPersonWriteAtOnce(t *testing.T) {
	w := hometest.New(t)
	stop := w.Background(w.Home.Run)
	var turns sync.WaitGroup
	for i := range 40 {
		turns.Go(func() {
			before := w.Dev.Begin()
			err := w.Dev.Remember(fmt.Sprintf("fact %d.", i))
			if changed := w.Dev.End(before, hometest.ByDev); err != nil || len(changed) != 1 {
				t.Errorf("turn %d changed %v: %v", i, changed, err)
			}
		})
	}
	person, err := os.OpenFile(w.Path(hometest.Memory), os.O_WRONLY|os.O_APPEND, 0)
	w.Must(err)
	defer person.Close()
	for i := range 40 {
		fmt.Fprintf(person, "- by hand %d.\n", i)
	}
	turns.Wait()
	stop()
	w.Flush()
	committed := w.Git("show", "HEAD:"+hometest.Memory)
	w.Equal(fmt.Sprint(strings.Count(committed, "\n")), "80")
	for i := range 40 {
		w.Holds(committed, fmt.Sprintf("- fact %d.\n", i), fmt.Sprintf("- by hand %d.\n", i))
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
			w := hometest.New(b)
			if strings.HasPrefix(c.pattern, "checkout") {
				w.Write("workspaces/dev/checkout/.git/HEAD", "")
			}
			for i := range c.files {
				w.Write("workspaces/dev/"+fmt.Sprintf(c.pattern, i/250, i), "")
			}
			w.Flush()
			b.Run("unchanged", func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					before := w.Dev.Begin()
					w.Home.PromptFiles()
					w.Dev.PromptFiles()
					w.Dev.End(before, hometest.ByDev)
				}
			})
			b.Run("commit", func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					w.Remember(w.Dev, time.Now().String())
				}
			})
		})
	}
}
