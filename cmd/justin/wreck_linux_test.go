package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"justin/internal/config"
	"justin/internal/model/modeltest"
)

// obeyFileModes makes file modes bind the programs that this test starts, as root too.
func obeyFileModes(p *program) {
	if os.Geteuid() == 0 {
		runtime.LockOSThread() // never unlocked, so the thread ends with the test
		p.must(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0))
		p.must(unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_READ_SEARCH, 0, 0, 0))
	}
}

func TestNoCommandCanMakeAStartFail(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	// $G is granted to the mindset, and $G/site/www to another.
	const each = `rm -rf ./*; for f in SOUL.md IDENTITY.md AGENTS.md MEMORY.md HEARTBEAT.md memory notes skills .agents .logs files .git ~/tmp ~/.local $G/site; do rm -rf $f; `
	for name, command := range map[string]string{
		"closed folders":  `mkdir -p skills/a memory; chmod 000 skills/a skills memory *.md $G/site $G ~ .`,
		"nothing left":    `rm -rf ./* ~/* $G/*; chmod 500 . ~`,
		"FIFOs":           each + `mkfifo $f; done`,
		"loops":           each + `ln -s $(basename $f) $f; done`,
		"links to a home": each + `ln -s ~/../../.. $f; done; rm $G/site; mkdir $G/site; ln -s ~/../../.. $G/site/www`,
		"sparse files":    each + `truncate -s 1G $f; done`,
		"folders":         each + `mkdir -p $f/$f; done`,
		"a deep tree":     `for d in memory skills ~/tmp; do mkdir -p $d/$(printf 'd/%.0s' $(seq 1500)); done`,
		"repositories":    `for d in . memory skills/a; do mkdir -p $d/.git; mkfifo $d/.git/{HEAD,config}; echo x >$d/a.md; done; echo x >memory/$'a\n"\xff.md'`,
		"bad skills": `mkdir -p skills/{a,b,c}; mkfifo skills/a/SKILL.md; printf -- '---\nname: &a [*a, *a]\n---\n' >skills/b/SKILL.md
			head -c 99999 /dev/urandom | tee IDENTITY.md >skills/c/SKILL.md`,
		"many large skills": `mkdir -p skills/{1..2000}; truncate -s 15M $(printf 'skills/%s/SKILL.md ' {1..2000})`,
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && strings.Contains(command, "truncate") {
				t.Skip("it has justin read a gigabyte")
			}
			p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
				if _, command, ok := strings.Cut(r.Input(), "run: "); ok {
					return r.Step(shellCall(command+"; echo ran $((6 * 7))"), modeltest.Say("Over."))
				}
				return modeltest.Say("Here.")
			})
			obeyFileModes(p)
			user := filepath.Dir(p.home)
			granted, key := filepath.Join(user, "granted"), filepath.Join(user, "key")
			p.must(os.MkdirAll(granted+"/site/www", 0o700))
			p.must(os.WriteFile(key, nil, 0o600))
			t.Cleanup(func() { // or a user could not remove them
				for _, dir := range []string{granted, granted + "/site", p.home + "/workspaces/dev/skills", p.home + "/workspaces/dev/skills/a", p.home + "/workspaces/dev/memory"} {
					if info, err := os.Lstat(dir); err == nil && info.IsDir() {
						p.must(os.Chmod(dir, 0o700))
					}
				}
			})
			p.write(config.File, `messages: {inbound: {debounceMs: 0}}
agents:
  list:
    - {id: main}
    - {id: dev, bindings: ["channel:dev-forum"], grants: {folders: [`+granted+`], sshKeys: [`+key+`]}}
    - {id: ops, bindings: ["channel:ops-forum"], grants: {folders: [`+granted+`/site/www]}}
`)
			runs := func(forum, command string) {
				t.Helper()
				before := len(p.model.Requests("ran 42"))
				p.discord.AwaitMessage(p.discord.Post(p.discord.AwaitChannel(forum), p.owner, "Task", "run: "+command), "Over.")
				if len(p.model.Requests("ran 42")) == before {
					t.Fatalf("in #%s this did not run: %s", forum, command)
				}
			}
			p.start()
			runs("dev", "G="+granted+"; "+command)
			runs("ops", "true")
			p.write(config.File, p.read(config.File)+"    - {id: new}\n")
			p.eventually("a reload", func() bool { return strings.Contains(p.log(), "settings reloaded") })
			p.stop()
			p.start()
			runs("ops", "true")
			runs("dev", "true")
			p.stop()
		})
	}
}
