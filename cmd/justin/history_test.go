package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"justin/internal/config"
	"justin/internal/model/modeltest"
)

func TestANewHomeGetsTheSharedPersonality(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Hello.") })
	p.start()
	p.committed("workspaces/SOUL.md", "ls-files")
	if p.read("workspaces/SOUL.md") == "" {
		t.Error("it is empty")
	}
}

func TestUndoBringsBackAnEditMadeWhileACommandRan(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	const notes = "workspaces/sysadmin/TOOLS.md"
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if r.Asked("Serve") {
			return r.Step(modeltest.Use("exec", modeltest.Args{"command": "sleep 600", "background": true}), modeltest.Say("Serving."))
		}
		return r.Step(shellCall("echo overwritten > TOOLS.md"), modeltest.Say("Done."))
	})
	p.write(config.File, threeMindsets)
	p.start()
	wantIn(t, p.do("ask", "-m", "sysadmin", "Serve"), "Serving.")
	p.write(notes, "by hand\n")
	wantIn(t, p.do("ask", "-m", "sysadmin", "Overwrite"), "Done.", "TOOLS.md")
	p.committed("overwritten", "show", "HEAD:"+notes)

	wantIn(t, p.git("log", "-p", "--author=Owner", "--", notes), "+by hand")
	p.do("undo", strings.TrimSpace(p.git("log", "-1", "--format=%h", "--", notes)))
	wantIn(t, p.read(notes), "by hand")
}

func TestTheOwnerIsToldOnceEachTimeCommitsStop(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(modeltest.Use("remember", modeltest.Args{"text": r.Input()}), modeltest.Say("Noted."))
	})
	dm := p.discord.DM(p.owner, p.discord.Bot)
	told := func(fix string) {
		t.Helper()
		p.eventually("the owner to be told", func() bool { return len(p.discord.Said(dm, fix)) > 0 })
		diagnosis, _ := p.try("doctor")
		wantIn(t, diagnosis, "FAIL  git", fix)
		wantIn(t, p.do("status"), "commits have stopped", fix)
	}
	p.write(config.File, threeMindsets)
	p.start()
	p.committed("workspaces/main/SOUL.md", "ls-files")

	p.git("switch", "--detach")
	p.do("ask", "first")
	told("git switch main")
	p.stop()
	wantIn(t, p.do("status"), "detached HEAD")
	p.start()
	p.git("switch", "main")
	p.committed("first", "show", "main:workspaces/main/MEMORY.md")
	p.eventually("the problem to go", func() bool { return !strings.Contains(p.do("status"), "commits have stopped") })

	p.write(".git/refs/heads/main.lock", "")
	p.do("ask", "second")
	told("main.lock")
	p.times(2, dm, "not getting into the history")
}

func TestNoCommandMakesTheFirstStartFail(t *testing.T) {
	t.Parallel()
	p := newProgram(t, onlyOurKey)
	p.write(config.File, threeMindsets)
	started := make(chan struct{})
	var commands sync.WaitGroup
	defer commands.Wait()
	defer close(started)
	for _, command := range []string{"status", "history", "tickets"} {
		commands.Go(func() {
			for {
				if printed, err := p.command(command).CombinedOutput(); err != nil {
					t.Errorf("justin %s: %v\n%s", command, err, printed)
				}
				select {
				case <-started:
					return
				default:
				}
			}
		})
	}
	p.start()
	p.committed("workspaces/sysadmin/SOUL.md", "ls-files")
}

func TestAKilledImportIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	p := newProgram(t, onlyOurKey)
	const notes = 120
	note := func(i int) (name, text string) {
		return fmt.Sprintf("memory/%03d.md", i), strings.Repeat(fmt.Sprintln("note", i), 20_000)
	}
	p.write("../.openclaw/openclaw.json", `{models: {providers: {openai: {apiKey: "dummy-imported-key-0123456789"}}}}`)
	for i := range notes {
		name, text := note(i)
		p.write("../.openclaw/workspace/"+name, text)
	}
	for _, reached := range []int{0, 30, 60} {
		name, _ := note(reached)
		importing := p.command("import", "openclaw")
		p.must(importing.Start())
		p.eventually(name, func() bool {
			staged := strings.Replace(name, "/", "/.justin-importing/", 1)
			return p.read("workspaces/main/"+name) != "" || reached < 60 && p.read("workspaces/main/"+staged) != ""
		})
		_ = importing.Process.Kill() // it may just have ended by itself
		if importing.Wait() != nil && p.read(config.File) == "" {
			printed, _ := p.try("run")
			wantIn(t, printed, "only partly filled", "justin import openclaw")
		}
	}

	if report := p.do("import", "openclaw"); strings.Contains(report, "different file") || !strings.Contains(report, "justin run") {
		t.Errorf("the last import printed:\n%s", report)
	}
	for i := range notes {
		if name, text := note(i); p.read("workspaces/main/"+name) != text {
			t.Errorf("%s is not whole", name)
		}
	}
	if left, err := os.ReadDir(filepath.Join(p.home, "workspaces/main/memory")); err != nil || len(left) != notes {
		t.Errorf("%d files for %d notes: %v", len(left), notes, err)
	}
	if n := strings.Count(p.read(".env"), "dummy-imported-key"); n != 1 {
		t.Errorf("the key is in .env %d times", n)
	}
	p.do("status")
}
