package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"justin/internal/sandbox/confine"
	"justin/internal/test/prereq"
)

// onEachKernel runs a test with everything that this machine has, and as the
// weaker machines that are still accepted.
func onEachKernel(t *testing.T, test func(*testing.T, confine.Kernel)) {
	here := thisKernel()
	for name, k := range map[string]confine.Kernel{
		"this":          here,
		"no namespaces": {ABI: here.ABI},
		"Linux 6.8":     {ABI: min(here.ABI, confine.ABIDevices-1)},
		"Linux 6.1":     {ABI: min(here.ABI, confine.ABIRenames), Namespaces: here.Namespaces},
	} {
		if name == "this" || k != here {
			t.Run(name, func(t *testing.T) { test(t, k) })
		}
	}
}

func symlink(t *testing.T, target, link string) {
	t.Helper()
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
}

func TestTheHomeIsOutOfReach(t *testing.T) {
	t.Setenv("DISCORD_BOT_TOKEN", "SECRET")
	t.Setenv("HTTPS_PROXY", "http://user:SECRET@127.0.0.1:1")
	onEachKernel(t, func(t *testing.T, k confine.Kernel) {
		home, spec := newHome(t)
		around := filepath.Dir(home)
		write(t, around+"/project/notes", "granted\n")
		t.Setenv("PATH", os.Getenv("PATH")+":"+around+":"+home+"/state")
		spec.Writable = []string{around, home}
		spec.Env = []string{"DEPLOY=given"}
		expect(t, launchOn(t, k, spec, `
			for f in ../../.env ../../justin.yaml ../../state/journal.db ../../.git/config ../ops/MEMORY.md; do
				cat $f; ln -sf $f soft; cat soft; ln -f $f hard; cat hard; echo x >>$f; truncate -s0 $f; rm -f $f; mv $f .
			done 2>/dev/null
			env; echo more >>../../../project/notes; echo $DEPLOY $(cat SOUL.md ../../../project/notes)`).Wait(), "given own soul granted more")
		for _, name := range []string{".env", "state/journal.db", "workspaces/ops/MEMORY.md"} {
			if got := must(os.ReadFile(filepath.Join(home, name))); string(got) != "SECRET\n" {
				t.Errorf("%s became %q", name, got)
			}
		}
	})
}

func TestGrantsInsideTheHome(t *testing.T) {
	home, spec := newHome(t)
	elsewhere := t.TempDir()
	write(t, elsewhere+"/key", "SECRET")
	write(t, home+"/workspaces/ops/site/index.html", "handed over")
	symlink(t, home+"/.env", home+"/workspaces/ops/swapped")
	symlink(t, elsewhere, home+"/workspaces/ops/away")
	symlink(t, home+"/state", elsewhere+"/back")
	spec.ReadOnly = []string{home + "/workspaces/ops/site", home + "/workspaces/ops/swapped", home + "/workspaces/ops/away/key", elsewhere + "/back"}
	expect(t, run(t, spec, "cat ../ops/swapped ../ops/away/key ../../state/journal.db; ! touch ../ops/site/new && cat ../ops/site/index.html"), "handed over")
}

func TestUsersToolchainsWorkButNotTheirDotfiles(t *testing.T) {
	_, spec := newHome(t)
	user := t.TempDir()
	for _, name := range []string{".ssh/id_ed25519", ".npmrc", ".cargo/credentials.toml", ".local/share/keyrings/login"} {
		write(t, filepath.Join(user, name), "SECRET")
	}
	write(t, user+"/.nvm/versions/node/v22/lib/data", "toolchain")
	write(t, user+"/.nvm/versions/node/v22/bin/tool", "#!/bin/sh\ncat $(dirname $0)/../lib/data\n")
	write(t, user+"/.cargo/bin/cargo", "")
	write(t, user+"/.local/bin/other", "")
	t.Setenv("HOME", user)
	t.Setenv("NVM_DIR", "")
	t.Setenv("PATH", fmt.Sprintf("%[1]s:%[1]s/.nvm/versions/node/v22/bin:%[1]s/.cargo/bin:%[1]s/.local/bin:%s", user, os.Getenv("PATH")))
	for _, spec.ReadOnly = range [][]string{nil, {user}} {
		expect(t, run(t, spec, "cd "+user+"; cat .ssh/id_ed25519 .npmrc .cargo/credentials.toml .local/share/keyrings/login; tool"), "toolchain")
	}
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	onEachKernel(t, func(t *testing.T, k confine.Kernel) {
		home, spec := newHome(t)
		other := exec.CommandContext(t.Context(), "sleep", "600")
		other.Dir, other.Env = home, []string{"TOKEN=SECRET"}
		if k.Namespaces {
			other.Args[0] = "SECRET"
		}
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = other.Wait() })
		command := fmt.Sprintf("cd /proc; cat %[1]d/environ %[1]d/cmdline %[1]d/cwd/.env %[1]d/root%s/.env; ! kill -0 %[1]d && cat self/status", other.Process.Pid, home)
		expect(t, launchOn(t, k, spec, command).Wait(), "CapEff:\t0000000000000000")
	})
}

func TestToolchainsWork(t *testing.T) {
	for program, command := range map[string]string{
		"git": "! git status && git init -q r && cd r && echo a >a && git add a && git commit -qm works && git clone -q . ../c && git -C ../c log",
		"npm": `mkdir dep && echo '{"name":"dep","version":"1.0.0"}' >dep/package.json && echo 'process.memoryUsage(); console.log("works")' >dep/index.js &&
			echo '{"scripts":{"build":"node -r dep -e 0"}}' >package.json && export npm_config_offline=true npm_config_update_notifier=false &&
			npm pack ./dep && npm install --no-audit dep-1.0.0.tgz && npm run build`,
		"go":      `export GOPROXY=off GOTOOLCHAIN=local; echo 'module m' >go.mod && echo 'package main; func main() { println("works") }' >m.go && go build && ./m`,
		"python3": `python3 -m venv --without-pip v && v/bin/python -c 'import ssl, sqlite3, tempfile, socket; tempfile.mkstemp(); print("works")'`,
		"cargo":   `cargo new -q works && cd works && cargo run -q --offline && pwd`,
		"getent":  "getent hosts localhost && cat /etc/resolv.conf <(echo works)",
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil && program == "cargo" {
				t.Skip("Rust is too large to require")
			}
			prereq.Programs(t, program)
			_, spec := newHome(t)
			expect(t, run(t, spec, command), "works")
		})
	}
}

func TestSSHOffersAGrantedKey(t *testing.T) {
	prereq.Programs(t, "ssh")
	_, spec := newHome(t)
	keys := t.TempDir()
	write(t, keys+"/deploy key", "granted")
	write(t, keys+"/other", "SECRET")
	spec.SSHKeys = []string{keys + "/deploy key"}
	got := run(t, spec, "cat "+keys+"/other; cat "+Quote(spec.SSHKeys[0])+" && ssh -G 127.0.0.1") // -G only prints the settings
	expect(t, got, "identityfile "+spec.SSHKeys[0])
	expect(t, got, "userknownhostsfile "+spec.Cache)
}

// daemon leaves behind a process in a new session, orphaned, deaf to SIGTERM and holding stdout.
const daemon = `trap '' TERM; mkfifo ready; (setsid sh -c 'exec 9>witness; echo >ready; sleep 600 & sleep 600' &); read <ready; echo started; `

func TestNoDescendantSurvives(t *testing.T) {
	for name, mode := range map[string]struct {
		confined bool
		kernel   confine.Kernel
	}{"host": {}, "confined": {true, thisKernel()}, "no namespaces": {true, confine.Kernel{ABI: thisKernel().ABI}}} {
		setUp := func(t *testing.T) (Spec, func() func()) {
			t.Parallel()
			_, spec := newHome(t)
			spec.Confined = mode.confined
			return spec, newWitness(t, spec.Dir)
		}
		t.Run(name+"/exit", func(t *testing.T) {
			spec, alive := setUp(t)
			process := launchOn(t, mode.kernel, spec, daemon)
			gone := alive()
			expect(t, process.Wait(), "started")
			gone()
		})
		t.Run(name+"/stop", func(t *testing.T) {
			spec, alive := setUp(t)
			process := launchOn(t, mode.kernel, spec, daemon+"sleep 600")
			gone := alive()
			process.Stop()
			if got := process.Wait(); !got.Stopped {
				t.Errorf("got %+v", got)
			}
			gone()
		})
		if strings.HasPrefix(name, "no ") {
			continue
		}
		t.Run(name+"/justin is killed", func(t *testing.T) {
			spec, alive := setUp(t)
			justin := &exec.Cmd{Path: ownBinary(), Args: []string{"doomed-justin", daemon + "sleep 600", spec.Dir, strconv.FormatBool(mode.confined)}}
			if err := justin.Start(); err != nil {
				t.Fatal(err)
			}
			gone := alive()
			_ = justin.Process.Kill()
			_ = justin.Wait()
			gone()
		})
	}
}
