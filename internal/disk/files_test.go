package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSaveMakesAPrivateFileAndLeavesNothingBesideIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "token")
	if err := errors.Join(Save(file, "first"), Save(file, "second")); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(file)
	entries, _ := os.ReadDir(filepath.Dir(file))
	info, err := os.Stat(file)
	if err != nil || info.Mode() != 0o600 || string(text) != "second" || len(entries) != 1 {
		t.Errorf("it holds %q, among %v, as %v (%v)", text, entries, info, err)
	}
}

func TestAWaitForALockEndsWithItsContext(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := Lock(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if _, err := Lock(ctx, file); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a lock that is held gave %v", err)
	}
	unlock()
	if unlock, err = Lock(t.Context(), file); err != nil {
		t.Fatal(err)
	}
	unlock()
}
