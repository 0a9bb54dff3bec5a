package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"justin/internal/daemon"
	"justin/internal/model/modeltest"
)

// backedUpHome leaves a stopped justin with one ticket, one reminder and a script, all backed up.
func backedUpHome(t *testing.T) (p *program, remote string) {
	p = newProgram(t, func(r modeltest.Request) modeltest.Reply {
		return r.Step(modeltest.Use("remind", modeltest.Args{"text": "Renew", "in": "90h", "tz": "Europe/Berlin"}), modeltest.Say("I will."))
	})
	remote = filepath.Join(t.TempDir(), "backup.git")
	bareRepository(p, remote)
	p.write("justin.yaml", threeMindsets)
	p.write(".env", "TZ=Europe/Berlin\nSSH_USER=sysadmin\n")
	p.start()
	p.discord.AwaitMessage(p.discord.Post(p.discord.AwaitChannel("sysadmin"), p.owner, "DNS", "Remind me"), "I will.")
	p.stop()
	p.write("workspaces/sysadmin/deploy.sh", "TZ=Europe/Berlin date\n")
	p.write("workspaces/sysadmin/dist/index.html", "built")
	wantIn(t, p.do("backup", remote), "Left out:", "build output and logs: workspaces/sysadmin/dist/", "hidden: .env")
	return p, remote
}

func TestRestoreCanBeKilledAndRunAgain(t *testing.T) {
	t.Parallel()
	p, remote := backedUpHome(t)
	program, err := exec.LookPath("git")
	p.must(err)
	// This git kills the restore on its nth call, and leaves a lock as a git that died with it would.
	bin := t.TempDir()
	p.must(os.WriteFile(bin+"/git", []byte(`#!/bin/sh
echo >> `+bin+`/calls
if [ "$(wc -l < `+bin+`/calls)" -eq "$(cat `+bin+`/fatal)" ]; then
	until [ -s `+bin+`/pid ]; do sleep 0.01; done
	touch config.lock refs/heads/main.lock
	kill -9 "$(cat `+bin+`/pid)"
	exit 1
fi
exec `+program+` "$@"
`), 0o755))
	for n := 1; ; n += 3 {
		p.must(os.RemoveAll(p.home))
		for name, text := range map[string]string{"calls": "", "pid": "", "fatal": strconv.Itoa(n)} {
			p.must(os.WriteFile(bin+"/"+name, []byte(text), 0o600))
		}
		restore := p.command("restore", remote)
		restore.Env = append(restore.Env, "PATH="+bin+":"+os.Getenv("PATH"))
		p.must(restore.Start())
		p.must(os.WriteFile(bin+"/pid", []byte(strconv.Itoa(restore.Process.Pid)), 0o600))
		if restore.Wait() == nil {
			if n < 10 {
				t.Fatalf("it was never killed after call %d", n)
			}
			break
		}
		if printed, code := p.try("run"); code != exitConfig || !strings.Contains(printed, "justin restore "+remote) {
			t.Fatalf("after a kill at call %d, run exited with %d:\n%s", n, code, printed)
		}
		p.write("workspaces/sysadmin/.deploy.sh8990579554938158589", "TZ=Eur")
		wantIn(t, p.do("restore", remote), "Tickets: 1. Reminders: 1.", "workspaces/sysadmin/dist/")
		if status := p.git("status", "--porcelain"); status != "" || p.read("workspaces/sysadmin/deploy.sh") != "TZ=Europe/Berlin date\n" {
			t.Fatalf("after a kill at call %d, the home differs from the backup:\n%s", n, status)
		}
	}
	// As if it was killed at the very end.
	p.write("state/unfinished", "justin restore "+remote)
	wantIn(t, p.do("restore", remote), "Tickets: 1. Reminders: 1.")
	if reminders := decoded[[]daemon.ReminderRow](p, "reminders"); len(reminders) != 1 {
		t.Errorf("the reminders are %+v", reminders)
	}
}

func TestASnapshotOutlivesALostJournal(t *testing.T) {
	t.Parallel()
	p, remote := backedUpHome(t)
	p.must(os.RemoveAll(filepath.Join(p.home, "state")))
	printed := p.do("backup")
	advice := regexp.MustCompile(`--snapshot (\w+)`).FindStringSubmatch(printed)
	if advice == nil {
		t.Fatalf("no word of the earlier snapshot:\n%s", printed)
	}
	p.must(os.RemoveAll(p.home))
	for _, mistake := range [][]string{{"restore", remote + "-typo"}, {"restore", remote, "--snapshot", "main"}} {
		printed, _ = p.try(mistake...)
		wantIn(t, printed, "nothing is restored")
	}
	wantIn(t, p.do("restore", remote, "--snapshot", advice[1]), "Tickets: 1. Reminders: 1.")
}
