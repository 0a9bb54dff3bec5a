package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"justin/internal/config/env"
	"justin/internal/config/schema"
	"justin/internal/feature/grants"
	"justin/internal/text/document"
)

// Editor changes a home's settings. Any number of editors, in any processes,
// may work on one home at once.
type Editor struct {
	Home    string
	Environ []string // as for [Load], by which each change is checked
	// Prepare, if set, is given a change that loads before it is written. An error calls it off.
	Prepare func(*Config) error
}

// Everyone stands for all mindsets in [Editor.Grant].
const Everyone = "all"

// AddMindset adds a mindset with short bindings such as "channel:legal-forum".
func (e Editor) AddMindset(id, name string, bindings []string) error {
	return e.change(func(d *document.Editor) {
		entry := document.Mapping().Set("name", document.Text(env.Escape(name)))
		for _, binding := range bindings {
			entry.Add("bindings", env.Escape(binding))
		}
		if _, taken := mindsetPaths(d)[strings.ToLower(id)]; taken {
			d.Fail("there is a mindset %q already; choose another ID", id)
		} else if d.Root().Get("agents", "entries") != nil {
			d.Set([]string{"agents", "entries", env.Escape(id)}, entry)
		} else {
			d.Add([]string{"agents", "list"}, document.Merge(document.Mapping().Set("id", document.String(env.Escape(id))), entry))
		}
	})
}

// Grant gives a mindset, or [Everyone], a variable by its name, a path or an address.
func (e Editor) Grant(mindset string, kind grants.Kind, what string) error {
	return e.changeMindset(mindset, func(d *document.Editor, path []string) {
		if path = append(path, "grants", string(kind)); kind == grants.Machine {
			d.Set(path, document.Literal("true"))
		} else {
			d.Add(path, document.String(env.Escape(what)))
		}
	})
}

// AllowProgram adds a program to a mindset's exec.allow.
func (e Editor) AllowProgram(mindset, program string) error {
	return e.changeMindset(mindset, func(d *document.Editor, path []string) {
		d.Add(append(path, "exec", "allow"), document.String(env.Escape(program)))
	})
}

func (e Editor) changeMindset(mindset string, edit func(d *document.Editor, path []string)) error {
	return e.change(func(d *document.Editor) {
		path := []string{"agents", "defaults"}
		if mindset != Everyone {
			paths := mindsetPaths(d)
			if path = paths[strings.ToLower(mindset)]; path == nil {
				d.Fail("there is no mindset %q; %s", mindset, schema.Suggest(mindset, append(slices.Sorted(maps.Keys(paths)), Everyone)))
			}
		}
		edit(d, path)
	})
}

// Set gives a key such as "team.teamName" a single value. A ${NAME} in it is
// written as it is, so text from elsewhere goes through [env.Escape] first.
func (e Editor) Set(key, text string) error {
	return e.change(func(d *document.Editor) { d.Set(strings.Split(key, "."), document.String(text)) })
}

// SetEnv stores a variable in .env.
func (e Editor) SetEnv(name, text string) error {
	return e.replace(EnvFile, "", func(old string) (string, error) { return env.Set(old, name, text) })
}

func (e Editor) change(edit func(*document.Editor)) error {
	return e.replace(File, Starter, func(old string) (string, error) {
		text, err := document.Edit(filepath.Join(e.Home, File), old, edit)
		if err != nil {
			return "", err
		}
		changed, err := parseHome(e.Home, text, e.Environ)
		if err == nil && e.Prepare != nil {
			err = e.Prepare(changed)
		}
		return text, err
	})
}

// replace rewrites a file under the home's lock, whole or not at all.
func (e Editor) replace(name, ifMissing string, rewrite func(old string) (string, error)) error {
	state := filepath.Join(e.Home, "state")
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(state, "settings.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	file := filepath.Join(e.Home, name)
	old, err := document.ReadOr(file, ifMissing)
	if err != nil {
		return err
	}
	text, err := rewrite(strings.ReplaceAll(old, "\r\n", "\n"))
	if err != nil {
		return err
	}
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	options := []renameio.Option{renameio.WithTempDir(filepath.Dir(file)), renameio.WithPermissions(0o600)}
	if name != EnvFile {
		options = append(options, renameio.WithExistingPermissions())
	}
	pending, err := renameio.NewPendingFile(file, options...)
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.WriteString(text); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// mindsetPaths returns the path of each mindset's entry, by its ID. In a file
// without any it first writes down those that are implied, as naming one would take them away.
func mindsetPaths(d *document.Editor) map[string][]string {
	if agents := d.Root().Get("agents"); agents.Get("list").Empty() && agents.Get("entries").Empty() {
		for _, entry := range starterAgents().Get("list").Items() {
			d.Add([]string{"agents", "list"}, entry)
		}
	}
	paths := map[string][]string{}
	for i, entry := range d.Root().Get("agents", "list").Items() {
		paths[strings.ToLower(entry.Text("id"))] = []string{"agents", "list", strconv.Itoa(i)}
	}
	for id := range d.Root().Get("agents", "entries").Entries() {
		paths[strings.ToLower(id)] = []string{"agents", "entries", id}
	}
	delete(paths, "")
	return paths
}
