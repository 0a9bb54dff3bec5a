// Package openclaw brings an OpenClaw home over to justin.
//
// [NewPlan] only reads, and [Plan.Apply] only adds to justin's home: nothing is
// written to the source and no file is overwritten. The settings in a plan load
// with [config.Load], hold no secret, and admit nobody whom the source did not,
// apart from the Discord application's owner. Whatever is left behind is listed.
package openclaw

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"justin/internal/config"
	"justin/internal/feature/team"
	"justin/internal/journal"
)

// BesideFile takes the imported settings in a home that has its own.
const BesideFile = "justin.imported.yaml"

// staging holds a folder's copies until they are whole. It lies in that folder, which
// may be a mount of its own, and its name is fixed, so that the next attempt removes it.
const staging = ".justin-importing"

// Plan is an import that has not happened yet.
type Plan struct {
	Source, Home string
	// Settings is the text for SettingsFile, which is justin.yaml or [BesideFile].
	Settings, SettingsFile string
	// Members are the team-mode plugin's, for the caller to store. Their files
	// go to team/TeamID/members/ID.
	TeamID  string
	Members []team.Member
	// Changed lists what works differently, and Skipped what is left behind.
	Changed, Skipped []Note

	loaded    *config.Config
	variables map[string]string // to add to .env
	files     []file
}

// Note says what happens to one thing, and why.
type Note struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Owners returns whom the imported settings name as the owner.
func (p *Plan) Owners() (owners []journal.Identity) {
	for _, account := range p.loaded.Accounts {
		for _, user := range account.Owners {
			owners = append(owners, journal.Identity{Service: account.Service, User: user})
		}
	}
	return owners
}

// file is something to create in the home: a copy, a link or given text.
type file struct {
	to         string // relative to the home
	from, link string
	text       string
	mode       os.FileMode // of the original
}

// String describes the plan, and holds no secret.
func (p *Plan) String() string {
	var out strings.Builder
	section := func(heading string, notes []Note) {
		if len(notes) > 0 {
			fmt.Fprintf(&out, "\n%s:\n", heading)
		}
		for _, note := range notes {
			fmt.Fprintf(&out, "  - %s: %s\n", note.What, note.Why)
		}
	}
	fmt.Fprintf(&out, "From %s to %s\n", p.Source, p.Home)
	section("Works differently", p.Changed)
	out.WriteString("\nCarried over:\n")
	row := func(label string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(&out, "  %-12s %s\n", label, strings.Join(names, ", "))
		}
	}
	c := p.loaded
	row("Settings", []string{p.SettingsFile, fmt.Sprintf("bindings: %d", len(c.Bindings))})
	row("Mindsets", names(c.Mindsets, func(m config.Mindset) string { return string(m.ID) }))
	row("Accounts", names(c.Accounts, config.Account.String))
	row("Providers", slices.Sorted(maps.Keys(c.Providers)))
	row("MCP servers", slices.Sorted(maps.Keys(c.MCP)))
	var jobs []string
	for _, job := range c.Jobs {
		if id, ok := strings.CutPrefix(job.Name, "job "); ok {
			jobs = append(jobs, id)
		}
	}
	row("Jobs", jobs)
	row("Team", names(p.Members, func(m team.Member) string { return m.Name }))
	row("To .env", slices.Sorted(maps.Keys(p.variables)))
	row("New files", []string{fmt.Sprint(len(p.files))})
	section("Not carried over", p.Skipped)
	return out.String()
}

func names[T any](items []T, name func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = name(item)
	}
	return all
}

// Apply carries out the plan. Each file appears whole or not at all and the
// settings come last, so after a failure or a kill a new plan takes up what is left.
func (p *Plan) Apply() error {
	if err := os.MkdirAll(filepath.Join(p.Home, "state"), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(p.Home, "state", "import.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	home, err := os.OpenRoot(p.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	for _, name := range slices.Sorted(maps.Keys(p.variables)) {
		if err := (config.Editor{Home: p.Home}).SetEnv(name, p.variables[name]); err != nil {
			return err
		}
	}
	return create(home, p.files)
}

// create stages every file, flushes them together, and only then gives them their names.
// Flushing each on its own would cost several times as much as copying it.
func create(home *os.Root, files []file) error {
	waiting := map[string]int{} // by staging folder
	for _, f := range files {
		dir := filepath.Dir(f.staged())
		if waiting[dir]++; waiting[dir] == 1 {
			if err := errors.Join(home.RemoveAll(dir), home.MkdirAll(dir, 0o700)); err != nil {
				return err
			}
		}
		if err := f.write(home, f.staged()); err != nil {
			return err
		}
	}
	if err := flush(home, files); err != nil {
		return err
	}
	for _, f := range files {
		if _, missing := home.Lstat(f.to); missing == nil {
			return fmt.Errorf("%s has appeared since the import began", f.to)
		}
		if err := home.Rename(f.staged(), f.to); err != nil {
			return err
		}
		dir := filepath.Dir(f.staged())
		if waiting[dir]--; waiting[dir] == 0 {
			_ = home.Remove(dir) // an empty folder does no harm
		}
	}
	return nil
}

// flush waits for many files at once, so that the disk can commit them together.
func flush(home *os.Root, files []file) error {
	var group errgroup.Group
	group.SetLimit(64)
	for _, f := range files {
		group.Go(func() error {
			if f.link != "" {
				return nil
			}
			staged, err := home.Open(f.staged())
			if err != nil {
				return err
			}
			// File.Sync would have macOS empty the drive's cache for each file.
			return errors.Join(syscall.Fsync(int(staged.Fd())), staged.Close())
		})
	}
	return group.Wait()
}

func (f file) staged() string { return filepath.Join(filepath.Dir(f.to), staging, filepath.Base(f.to)) }

// write makes the file under another name.
func (f file) write(dir *os.Root, name string) error {
	if f.link != "" {
		return dir.Symlink(f.link, name)
	}
	out, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|f.mode&0o100)
	if err != nil {
		return err
	}
	return errors.Join(f.writeTo(out), out.Close())
}

// writeTo writes the content of a copy, or the given text.
func (f file) writeTo(out io.Writer) error {
	if f.from == "" {
		_, err := io.WriteString(out, f.text)
		return err
	}
	in, err := os.Open(f.from)
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = io.Copy(out, in)
	return err
}
