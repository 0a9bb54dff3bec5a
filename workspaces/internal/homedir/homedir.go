// Package homedir guards the home's own files and secrets, and orders the edits below it.
package homedir

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"justin/internal/disk"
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
	root, err := disk.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	h.Editing.Lock()
	defer h.Editing.Unlock()
	unlock, err := disk.Lock(context.Background(), LockFile(h.Dir, "files"))
	if err != nil {
		return err
	}
	defer unlock()
	return do(root)
}

// LockFile is the path of one of a home's locks, for [disk.Lock].
func LockFile(home, name string) string { return filepath.Join(home, "state", name+".lock") }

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
func (h *Home) Plain(raw string) string {
	return h.Redact(strings.ReplaceAll(disk.Text(raw), "\r", "\n"))
}

// Scrub returns a file's bytes as they are, unless they hold a secret.
func (h *Home) Scrub(raw string) string {
	text := disk.Text(raw)
	if redacted := h.Redact(text); redacted != text {
		return redacted
	}
	return raw
}
