// Package prereq skips a test that the machine cannot run. With CI=true on Linux
// the test fails instead, so that a green run has left nothing out.
package prereq

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// Check ends the test, giving the reason, unless a condition is met.
func Check(t testing.TB, met bool, reason ...any) {
	t.Helper()
	if met {
		return
	}
	if os.Getenv("CI") == "true" && runtime.GOOS == "linux" {
		t.Fatal(append([]any{"CI may not skip this test: "}, reason...)...)
	}
	t.Skip(reason...)
}

// Programs ends the test unless all of the programs are installed.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		Check(t, err == nil, err)
	}
}
