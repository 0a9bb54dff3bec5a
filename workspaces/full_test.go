package workspaces_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"justin/workspaces"
	"justin/workspaces/internal/hometest"
)

func TestAFullDiskLeavesNoHalfEntry(t *testing.T) {
	inOwnProcess(t, func() {
		w := hometest.New(t)
		w.Remember(w.Dev, "first")
		w.Refused(withRoomFor(w, 30, func() error { return w.Dev.Remember("Restart the database, but never in office hours") }), "too large")
		w.Equal(w.Read(hometest.Memory), "- first\n")
	})
}

func TestAFullDiskDoesNotLeaveTheIndexBehind(t *testing.T) {
	inOwnProcess(t, func() {
		w := hometest.New(t)
		w.Must(w.Dev.Remember("a fact"))
		w.Refused(withRoomFor(w, 0, func() error { return w.Home.Flush(t.Context()) }), "too large")
		w.Restart().Flush()
		w.Equal(w.Git("show", "HEAD:"+hometest.Memory), "- a fact\n")
		w.Equal(w.Git("status", "--porcelain"), "")
	})
}

func TestStarterFilesComeOnceThereIsRoom(t *testing.T) {
	inOwnProcess(t, func() {
		home, err := workspaces.Open(filepath.Join(t.TempDir(), "home"), hometest.Redact)
		w := &hometest.World{TB: t, Home: home}
		w.Must(err)
		w.Refused(withRoomFor(w, 0, home.Seed), "too large")
		w.Must(home.Seed())
		w.Read("workspaces/SOUL.md")

		dev, err := home.Workspace("dev", "")
		w.Must(err)
		seed := func() error { return dev.SeedWith(map[string]string{"IDENTITY.md": "fits", "SOUL.md": "does not fit"}) }
		w.Refused(withRoomFor(w, 5, seed), "too large")
		w.Must(seed())
		w.Equal(w.Read("workspaces/dev/SOUL.md"), "does not fit")
	})
}

// withRoomFor cuts do's writes off where a file reaches size, as a full disk would.
func withRoomFor(w *hometest.World, size uint64, do func() error) error {
	var usual syscall.Rlimit
	w.Must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	w.Must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
	defer func() { w.Must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	return do()
}

// inOwnProcess keeps a test's limits from the files that "go test" itself writes.
func inOwnProcess(t *testing.T, test func()) {
	t.Helper()
	const variable = "WORKSPACES_TEST"
	if os.Getenv(variable) == t.Name() {
		test()
		return
	}
	t.Setenv(variable, t.Name())
	if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
