package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"justin/internal/sandbox/confine"
	"justin/internal/test/cputime"
	"justin/internal/test/prereq"
)

func TestMain(m *testing.M) {
	Main()
	if os.Args[0] == "doomed-justin" {
		result, err := Run(context.Background(), Spec{Command: os.Args[1], Dir: os.Args[2], Cache: os.Args[2], Confined: os.Args[3] == "true"})
		fmt.Println(result, err)
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// newHome lays out a home with two workspaces, and returns the confinement of one.
func newHome(t testing.TB) (home string, spec Spec) {
	t.Helper()
	prereq.Check(t, Available(), ErrUnavailable)
	home = filepath.Join(t.TempDir(), "home")
	for _, name := range []string{".env", "justin.yaml", "state/journal.db", ".git/config", "workspaces/ops/MEMORY.md"} {
		write(t, filepath.Join(home, name), "SECRET\n")
	}
	write(t, home+"/workspaces/dev/SOUL.md", "own soul\n")
	return home, Spec{
		Confined: true, Dir: home + "/workspaces/dev", Cache: home + "/state/cache/dev",
		Hidden: []string{home, home + "/workspaces/ops"}, Timeout: 3 * time.Minute,
	}
}

// launchOn starts a command as if the kernel could enforce no more than k.
func launchOn(t *testing.T, k confine.Kernel, spec Spec, command string) *Process {
	t.Helper()
	spec.Command = command
	plan := must(spec.plan(t.Context()))
	if spec.Confined {
		plan.Policy.Kernel = k
	}
	process := must(start(t.Context(), spec, plan))
	t.Cleanup(process.Stop)
	return process
}

func run(t *testing.T, spec Spec, command string) Result {
	t.Helper()
	spec.Command = command
	return must(Run(t.Context(), spec))
}

func expect(t *testing.T, result Result, want string) {
	t.Helper()
	if result.Code != 0 || !strings.Contains(result.Output, want) || strings.Contains(result.Output, "SECRET") {
		t.Errorf("want success with %q and no secret, got %+v", want, result)
	}
}

func TestReportsOutputAndExitCode(t *testing.T) {
	for command, want := range map[string]Result{
		"echo out; echo err >/dev/stderr; exit 3": {Code: 3, Output: "out\nerr\n"},
		"cat; echo after":                         {Output: "after\n"},
		`printf 'a\377b'`:                         {Output: "a\uFFFDb\n[This is not UTF-8: \uFFFD stands for bytes that could not be read.]\n"},
		"kill -9 $$":                              {Code: 137},
	} {
		if got := run(t, Spec{Dir: t.TempDir()}, command); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", command, got, want)
		}
	}
}

func TestRefusesWhatCannotRun(t *testing.T) {
	dir := t.TempDir()
	for want, spec := range map[string]Spec{
		"absolute":     {Dir: "here"},
		"no such file": {Dir: dir + "/gone"},
		"NUL":          {Dir: dir, Command: "echo \x00"},
	} {
		if _, err := Start(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	if got := run(t, Spec{Dir: dir, Via: []string{"no-such-prefix"}}, "true"); got.Code != 126 || !strings.Contains(got.Output, "no-such-prefix") {
		t.Errorf("a missing prefix gave %+v", got)
	}
}

func TestFloodIsCutInConstantMemory(t *testing.T) {
	spec := Spec{Dir: t.TempDir()}
	spec.Log = spec.Dir + "/logs/1.log"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := run(t, spec, "echo START; yes | head -c 300000000; echo END").Output
	runtime.ReadMemStats(&after)
	if !strings.HasPrefix(got, "START\ny") || !strings.HasSuffix(got, "y\nEND\n") || !strings.Contains(got, spec.Log) || len(got) > 17<<10 {
		t.Errorf("got %d bytes that are not the head, the log's name and the tail", len(got))
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 5<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
	if size := must(os.Stat(spec.Log)).Size(); size != LogLimit {
		t.Errorf("the log has %d bytes", size)
	}
}

func TestLogHoldsWhatWasCut(t *testing.T) {
	spec := Spec{Dir: t.TempDir()}
	spec.Log = spec.Dir + "/1.log"
	if run(t, spec, "echo short"); exists(spec.Log) {
		t.Error("short output left a log")
	}
	expect(t, run(t, spec, "seq 20000 | tee want"), "the whole output is in")
	expect(t, run(t, Spec{Dir: spec.Dir}, "cmp want 1.log"), "")
}

func TestLogFollowsNoPlantedLink(t *testing.T) {
	spec, outside := Spec{Dir: t.TempDir()}, t.TempDir()
	spec.Log = spec.Dir + "/logs/1.log"
	expect(t, run(t, spec, "ln -s "+outside+" logs; seq 20000"), "bytes cut]")
	if exists(outside + "/1.log") {
		t.Error("the log was written outside the workspace")
	}
}

func TestViaKeepsTheCommandWhole(t *testing.T) {
	dir := t.TempDir()
	// Like ssh, this prefix joins its arguments and has a shell split them again.
	write(t, dir+"/remote", "#!/bin/sh\nshift; exec sh -c \"$*\"\n")
	got := run(t, Spec{Dir: dir, Via: []string{dir + "/remote", "box"}}, "cat; cat <<'END'\nit's  $HOME; `x` \"*\"\nEND\ntrue & wait; exit 7")
	if want := (Result{Code: 7, Output: "it's  $HOME; `x` \"*\"\n"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestViaStartsWhereNoCommandCanPlantItsSettings(t *testing.T) {
	if got := run(t, Spec{Dir: t.TempDir(), Via: []string{"env"}}, "pwd"); got.Output != "/\n" {
		t.Errorf("got %+v", got)
	}
}

func TestViaRunsTheSameShell(t *testing.T) {
	spec, command := Spec{Dir: t.TempDir()}, "echo {a,b} ${BASH_VERSION+bash}"
	local := run(t, spec, command)
	spec.Via = []string{"env"}
	if remote := run(t, spec, command); !reflect.DeepEqual(remote, local) {
		t.Errorf("got %+v, want %+v", remote, local)
	}
}

func TestViaSaysWhatItEnded(t *testing.T) {
	spec := Spec{Dir: t.TempDir(), Via: []string{"env"}, Leftovers: "it's ended"}
	for command, want := range map[string]Result{
		"sleep 600 & exit 3":    {Code: 3, Output: "it's ended"},
		"true & wait":           {},
		"set -eu; echo no jobs": {Output: "no jobs\n"},
	} {
		if got := run(t, spec, command); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", command, got, want)
		}
	}
}

func TestRemoteCommandEndsWithItsConnection(t *testing.T) {
	remote, connection, gone := startRemote(t, "sleep 600 >witness")
	connection.Close()
	gone()
	if remote.Wait() == nil {
		t.Error("the remote shell was not killed")
	}
}

func TestRemoteCommandLeavesNothingRunning(t *testing.T) {
	remote, _, gone := startRemote(t, "sleep 600 >witness &")
	if err := remote.Wait(); err != nil { // like sshd, this closes the input of a shell that has exited
		t.Error(err)
	}
	gone()
}

// startRemote starts a command as sshd would, and returns once it has opened its witness.
func startRemote(t *testing.T, command string) (remote *exec.Cmd, connection io.WriteCloser, gone func()) {
	t.Helper()
	dir := t.TempDir()
	alive := newWitness(t, dir)
	remote = exec.Command("sh")
	remote.Dir, remote.SysProcAttr = dir, &syscall.SysProcAttr{Setsid: true}
	connection = must(remote.StdinPipe())
	if err := remote.Start(); err != nil {
		t.Fatal(err)
	}
	must(io.WriteString(connection, remoteScript(command, "")))
	return remote, connection, alive()
}

// newWitness makes a FIFO named witness. Calling alive waits for a process to
// open it, and calling gone for every process that holds it to end.
func newWitness(t *testing.T, dir string) (alive func() (gone func())) {
	t.Helper()
	if err := syscall.Mkfifo(dir+"/witness", 0o600); err != nil {
		t.Fatal(err)
	}
	return func() func() {
		fifo := must(os.Open(dir + "/witness"))
		return func() {
			t.Helper()
			defer fifo.Close()
			_ = fifo.SetReadDeadline(time.Now().Add(time.Minute))
			if _, err := io.ReadAll(fifo); err != nil {
				t.Errorf("a descendant survived: %v", err)
			}
		}
	}
}

func TestTimeout(t *testing.T) {
	if got := run(t, Spec{Dir: t.TempDir(), Timeout: time.Millisecond}, "sleep 600"); !got.TimedOut || got.Stopped || got.Code == 0 {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkStart(b *testing.B) {
	_, confined := newHome(b)
	for name, spec := range map[string]Spec{"host": {Dir: confined.Dir}, "confined": confined} {
		b.Run(name, func(b *testing.B) {
			defer cputime.Measure(b)()
			for b.Loop() {
				if result := must(Run(b.Context(), spec)); result.Code != 0 {
					b.Fatal(result)
				}
			}
		})
	}
}

func TestTemporaryFilesGoOnceTheyAreLongUnused(t *testing.T) {
	_, spec := newHome(t)
	run(t, spec, `cd $TMPDIR; mkdir -p old/a used/a ~/cache; touch old/a/f used/a/f fresh ~/cache/f; ln -s ../cache link
		touch -h -d 2001-01-01 old/a/f old/a old used/a used link ~/cache/f ~/cache`)
	if got := run(t, spec, "echo $(ls $TMPDIR) $(ls ~/cache)"); got.Output != "fresh used f\n" {
		t.Errorf("got %+v", got)
	}
}
