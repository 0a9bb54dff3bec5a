package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/stamp"
)

// maxInstallSize is far above any skill's files, and keeps a mistaken folder out of the home.
const maxInstallSize = 100 << 20

// An Offer is a skill that could be installed, with all that it brings.
type Offer struct {
	Skill
	Files    []string // within its folder
	Programs []string // those of its files that are executable
}

// Fetch clones a git repository into a new folder. Links arrive as plain files.
func Fetch(ctx context.Context, address, dir string) error {
	git := exec.CommandContext(ctx, "git", "-c", "core.symlinks=false", "-c", "protocol.ext.allow=never",
		"clone", "--quiet", "--depth=1", "--", address, dir)
	if output, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("%s is neither a folder nor a repository that git can clone: %w\n%s", address, err, output)
	}
	return nil
}

// Offers returns the skills in a folder, which may itself be one. With names, it returns only those.
func Offers(dir string, names ...string) (offers []Offer, _ []Problem, _ error) {
	s := &scan{place: place{dir: filepath.Dir(dir)}}
	s.walk(s.place, filepath.Base(dir), []stamp.Stamp{{}}) // as if below a root
	for _, e := range s.entries {
		if len(names) > 0 && !slices.Contains(names, e.Name) {
			continue
		}
		offer, err := e.offer()
		if err != nil {
			return nil, nil, err
		}
		offers = append(offers, offer)
	}
	for _, name := range names {
		if !slices.ContainsFunc(offers, func(o Offer) bool { return o.Name == name }) {
			return nil, s.problems, fmt.Errorf("it has no skill named %q", name)
		}
	}
	if len(offers) == 0 {
		return nil, s.problems, errors.New("it has no " + skillFile + " that can be read")
	}
	return offers, s.problems, nil
}

// offer lists a skill's plain files. A link is left out, as it could lead to any file of the owner's.
func (e *entry) offer() (Offer, error) {
	o, size := Offer{Skill: e.Skill}, int64(0)
	if !filepath.IsLocal(e.Name) || e.Name[0] == '.' {
		return o, fmt.Errorf("%s: %q cannot name a folder", e.path, e.Name)
	}
	err := fs.WalkDir(os.DirFS(e.Dir), ".", func(name string, file fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case file.IsDir() && (file.Name() == ".git" || file.Name() == "node_modules"):
			return fs.SkipDir
		case !file.Type().IsRegular() || file.Name() == ".git":
			return nil
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxInstallSize {
			return fmt.Errorf("the skill %s is over %d MiB", e.Name, maxInstallSize>>20)
		}
		if o.Files = append(o.Files, name); info.Mode()&0o100 != 0 {
			o.Programs = append(o.Programs, name)
		}
		return nil
	})
	return o, err
}

// Install copies the skill into a root, whole or not at all. It replaces none.
func (o Offer) Install(root string) error {
	target := filepath.Join(root, o.Name)
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists: remove it first to replace that skill", target)
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(root, ".new-") // hidden, so no prompt has half a skill
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for _, name := range o.Files {
		to, mode := filepath.Join(draft, name), fs.FileMode(0o600)
		if slices.Contains(o.Programs, name) {
			mode = 0o700
		}
		data, err := os.ReadFile(filepath.Join(o.Dir, name))
		if err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, mode)); err != nil {
			return err
		}
	}
	return os.Rename(draft, target)
}

// String shows the owner what they would be installing.
func (o Offer) String() string {
	text := fmt.Sprintf("%s: %s\n  files: %d", o.Name, o.Description, len(o.Files))
	if len(o.Programs) > 0 {
		text += "; executable: " + strings.Join(o.Programs, ", ")
	}
	if o.Always {
		text += fmt.Sprintf("\n  always on: its %d bytes join every prompt", len(o.Body))
	}
	return text
}
