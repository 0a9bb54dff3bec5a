package openclaw_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"justin/internal/config"
	"justin/internal/config/openclaw"
)

// files are the contents of a folder. Text that begins with "-> " is a link.
type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t testing.TB, contents files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "folder")
	for name, text := range contents {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return dir
}

func contents(t testing.TB, dir string) files {
	t.Helper()
	all := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(dir, path)); err == nil {
			all[path] = "-> " + target
			return nil
		}
		text, err := os.ReadFile(filepath.Join(dir, path))
		all[path] = string(text)
		return err
	}))
	return all
}

// database leaves its changes in the write-ahead log, as a running program does.
func database(t *testing.T, path, statements string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(WAL)")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Exec(statements)
	must(t, err)
}

type outcome struct {
	*config.Config
	plan  *openclaw.Plan
	files files
}

// bring imports a source, and checks what holds for every import.
func bring(t *testing.T, source, home string, environ ...string) outcome {
	t.Helper()
	before := contents(t, source)
	plan, err := openclaw.NewPlan(source, home, environ)
	must(t, err)
	must(t, plan.Apply())
	equal(t, contents(t, source), before)
	loaded, err := config.Load(home, nil)
	must(t, err)
	out := outcome{loaded, plan, contents(t, home)}
	for name, text := range out.files {
		if name != ".env" && strings.Contains(text+plan.String(), "SECRET-") {
			t.Errorf("a secret is in %s or the report:\n%s\n%s", name, text, plan)
		}
	}
	return out
}

func (o outcome) reports(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.plan.String(), text) {
			t.Errorf("the report lacks %q:\n%s", text, o.plan)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func lines[T any](items []T, line func(T) []any) []string {
	var all []string
	for _, item := range items {
		all = append(all, strings.Join(strings.Fields(fmt.Sprintln(line(item)...)), " "))
	}
	return all
}
