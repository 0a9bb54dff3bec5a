package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"justin/internal/paths"
	"justin/internal/stamp"
	"justin/workspaces/internal/layout"
)

// Home is the home's folder, with its secrets and its locks.
type Home struct {
	Dir     string
	Redact  func(string) string
	Editing sync.Mutex // held during Edit
}

// Edit runs a read-modify-write of files below dir, excluding all others in
// this process and any other.
func (h *Home) Edit(dir string, do func(*os.Root) error) error {
	root, err := OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	h.Editing.Lock()
	defer h.Editing.Unlock()
	unlock, err := Lock(context.Background(), h.Dir, "files")
	if err != nil {
		return err
	}
	defer unlock()
	return do(root)
}

// Lock excludes other goroutines and processes, and dies with this one.
func Lock(ctx context.Context, home, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(home, "state", name+".lock"))
	_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { lock.Close() }, err
}

// Guard refuses a real path that is, holds or lies in the home's own files.
func (h *Home) Guard(abs string) error {
	if paths.Holds(abs, h.Dir) {
		return fmt.Errorf("%s holds justin's home, with its secrets and journal", abs)
	}
	rel, _ := paths.Rel(h.Dir, abs)
	top, _, _ := strings.Cut(strings.ToLower(rel), "/")
	for _, name := range []string{".env", layout.ConfigFile, "state", ".git"} {
		own := filepath.Join(h.Dir, name)
		if name == top {
			return fmt.Errorf("%s is justin's own", abs)
		}
		if !stamp.Of(own).Link() { // as into a repository of dotfiles
			continue
		}
		if target, _ := filepath.EvalSymlinks(own); paths.Holds(abs, target) || paths.Holds(target, abs) {
			return fmt.Errorf("%s would lay open justin's own %s, which is a link to %s", abs, name, target)
		}
	}
	return nil
}

// MayWrite keeps a commit, which can come from anywhere, to ordinary files.
func (h *Home) MayWrite(dir, name string) bool {
	abs := filepath.Join(dir, name)
	onDisk := stamp.Of(abs)
	return !layout.IsClutter(name) && (dir != h.Dir || !layout.IsPrivate(name)) && paths.Real(abs) == abs && (onDisk.Regular() || !onDisk.Exists()) &&
		(name == layout.ConfigFile || h.Guard(abs) == nil)
}

// Plain returns a file's text as a model should see it.
func (h *Home) Plain(raw string) string { return h.Redact(strings.ReplaceAll(Text(raw), "\r", "\n")) }

// Scrub returns a file's bytes as they are, unless they hold a secret.
func (h *Home) Scrub(raw string) string {
	text := Text(raw)
	if redacted := h.Redact(text); redacted != text {
		return redacted
	}
	return raw
}

// Encloses reports whether inner lies below dir.
func Encloses(dir, inner string) bool { return dir != inner && LiesIn(dir, inner) }

// LiesIn reports whether abs is dir or below it, also where case does not count.
func LiesIn(dir, abs string) bool { return paths.Holds(strings.ToLower(dir), strings.ToLower(abs)) }
