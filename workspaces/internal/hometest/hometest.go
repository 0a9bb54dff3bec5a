// Package hometest makes homes for tests, and looks into their files and history.
package hometest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"justin/workspaces"
	"justin/workspaces/history"
)

// Secret is the one text that Redact masks.
const Secret = "sk-dummy-0123456789"

// Redact masks Secret.
func Redact(text string) string { return strings.ReplaceAll(text, Secret, "[secret]") }

// ByDev is a turn of dev's.
var ByDev = workspaces.Change{Author: "Dev", Subject: "Ticket 7: Build the blog"}

// World is a seeded and committed home with one mindset, dev.
type World struct {
	testing.TB
	Home *workspaces.Home
	Dev  *workspaces.Workspace
}

// New returns a World in a new folder.
func New(t testing.TB) *World {
	w := Open(t, filepath.Join(t.TempDir(), "home"))
	w.Flush()
	return w
}

// Open is what a process does when it starts.
func Open(t testing.TB, dir string) *World {
	w := &World{TB: t}
	var err error
	w.Home, err = workspaces.Open(dir, Redact)
	w.Must(err)
	w.Dev = w.Workspace("dev", "")
	return w
}

// Restart opens the home again, as another process.
func (w *World) Restart() *World { return Open(w.TB, w.Home.Dir()) }

// Workspace opens and seeds a workspace.
func (w *World) Workspace(id, dir string) *workspaces.Workspace {
	w.Helper()
	ws, err := w.Home.Workspace(id, dir)
	w.Must(err)
	w.Must(ws.Seed("", ""))
	return ws
}

// Must ends the test at an error.
func (w *World) Must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Refused wants an error that says why.
func (w *World) Refused(err error, why string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		w.Fatalf("got error %v, want one that says %q", err, why)
	}
}

// Equal wants two texts to be the same.
func (w *World) Equal(got, want string) {
	w.Helper()
	if got != want {
		w.Fatalf("got:\n%q\nwant:\n%q", got, want)
	}
}

// Holds wants every part in text.
func (w *World) Holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

// Lacks wants no part in text.
func (w *World) Lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Fatalf("%q is in:\n%.2000s", part, text)
		}
	}
}

// Path makes a name in the home absolute.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Home.Dir(), name)
}

// Write saves a file as a person would.
func (w *World) Write(name, content string) {
	w.Helper()
	w.Must(os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	w.Must(os.WriteFile(w.Path(name), []byte(content), 0o644))
}

// Read returns a file.
func (w *World) Read(name string) string {
	w.Helper()
	content, err := os.ReadFile(w.Path(name))
	w.Must(err)
	return string(content)
}

// Flush commits all changes.
func (w *World) Flush() {
	w.Helper()
	w.Must(w.Home.Flush(w.Context()))
}

// Remember is a whole turn in which a mindset remembers one thing.
func (w *World) Remember(ws *workspaces.Workspace, text string) {
	w.Helper()
	before := ws.Begin()
	w.Must(ws.Remember(text))
	ws.End(before, ByDev)
	w.Flush()
}

// Git runs git in the home as a person would, unless args say where.
func (w *World) Git(args ...string) string {
	w.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Person", "-c", "user.email=person@example.com"}, args...)...)
	cmd.Dir = w.Home.Dir()
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// Everything returns the content of each object in a repository, reachable or not.
func (w *World) Everything(gitDir string) string {
	return w.Git("--git-dir", gitDir, "cat-file", "--batch-all-objects", "--batch")
}

// Background runs loop until the returned function is called.
func (w *World) Background(loop func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		loop(ctx)
	}()
	w.Cleanup(func() { <-done })
	return func() { cancel(); <-done }
}

// Memory is dev's MEMORY.md.
const Memory = "workspaces/dev/MEMORY.md"

// UTF16 encodes text with a byte order mark.
func UTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, r := range text {
		encoded = append(encoded, byte(r), byte(r>>8))
	}
	return string(encoded)
}

// History returns a mindset's newest commits.
func (w *World) History(mindset string) []history.Commit {
	w.Helper()
	commits, err := w.Home.History(w.Context(), mindset, 20)
	w.Must(err)
	return commits
}

// Undo takes a commit back.
func (w *World) Undo(commit history.Commit) error {
	_, err := w.Home.Undo(w.Context(), commit.ID[:8])
	return err
}

// Prompt joins files, each after its name.
func Prompt(files []workspaces.PromptFile) string {
	var all strings.Builder
	for _, file := range files {
		fmt.Fprintf(&all, "<%s>%s", file.Name, file.Text)
	}
	return all.String()
}

// RememberIn drafts an amendment to a shared file and makes it.
func (w *World) RememberIn(name, text string) error {
	a, err := w.Home.DraftAmendment(name, text, "")
	if err != nil {
		return err
	}
	return w.Home.Amend(a, ByDev)
}

// Correct corrects an entry of Dev's memory.
func (w *World) Correct(text, replaces string) error {
	_, err := w.Dev.Correct(text, replaces)
	return err
}
