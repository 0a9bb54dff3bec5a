package shell

import (
	"os"
	"path/filepath"
	"testing"

	"justin/internal/sandbox"
)

type writableFolders []string

func (writableFolders) Programs() []string   { return nil }
func (writableFolders) Add(string) error     { return nil }
func (w writableFolders) Writable() []string { return w }

func TestOnlySimpleCommandsOfProgramsThatOnlyLookCanBeAllowed(t *testing.T) {
	s := Settings{Allowlist: writableFolders{}}
	for _, command := range []string{"ls", " ls -la src/ \n", `ls 'a; $(b)' "c d"e --color=never Übung`} {
		if got := s.allowable(request{Command: command}); got != "ls" {
			t.Errorf("%q: got %q", command, got)
		}
	}
	for _, command := range []string{
		"ls | wc", "ls; id", "ls && id", "ls &", "ls\nid", "ls \n id", "ls\rid", "ls > a", "ls < a", "ls <(id)", "ls $(id)", "ls `id`",
		`ls "$(id)"`, "ls \"`id`\"", `ls "a\" '"; id #'`, `ls \'; id #'`, "ls $HOME", "ls $'a'", "ls *", "ls ~", "ls {a,b}", "ls 'a", "ls #",
		"A=b ls", "ls=b id", "ls() { id; }", "(ls)", "./ls", "/bin/ls", "'ls'", "ls'x'", "LS",
		"sh -c ls", "env ls", "xargs ls", "find .", "git status", "make", "sort a", "cp a b",
	} {
		if got := s.allowable(request{Command: command}); got != "" {
			t.Errorf("%q counts as %s", command, got)
		}
	}
}

func TestAlwaysAllowHoldsOnlyForLocalCommandsInAskMode(t *testing.T) {
	list := writableFolders{}
	for name, c := range map[string]struct {
		settings Settings
		outside  bool
	}{
		"outside the sandbox": {Settings{Allowlist: list, CanConfine: sandbox.Available}, true},
		"outside, unproven":   {Settings{Allowlist: list, Mode: Sandbox}, true},
		"another machine":     {Settings{Allowlist: list, Mode: Ask, Via: []string{"env"}}, false},
		"a member's agent":    {Settings{Mode: Ask}, false},
	} {
		if q := c.settings.question(request{Command: "ls", Outside: c.outside}); q == nil || q.Always != "" {
			t.Errorf("%s: the question is %+v", name, q)
		}
	}
}

func TestAProgramThatAMindsetCouldReplaceCannotBeAllowed(t *testing.T) {
	own, system, linked := t.TempDir(), t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(own, "ls"), nil, 0o700),
		os.WriteFile(filepath.Join(system, "ls"), nil, 0o700),
		os.Symlink(filepath.Join(own, "ls"), filepath.Join(linked, "ls")),
		os.Symlink(own, filepath.Join(linked, "in")),
		os.Symlink(system, filepath.Join(own, "out")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]bool{
		system: false, system + ":" + own: false,
		own: true, linked: true, own + "/out": true, system + "/empty": true,
		own + "/missing:" + system: true, linked + "/in/missing:" + system: true, ".:" + system: true, ":" + system: true,
	} {
		t.Setenv("PATH", path)
		if got := replaceable("ls", []string{own}); got != want {
			t.Errorf("PATH=%s: replaceable is %v", path, got)
		}
	}
}
