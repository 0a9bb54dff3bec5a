package workspaces

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/disk"
	"justin/internal/paths"
	"justin/internal/stamp"
)

// Grant is a folder or a single file that a mindset may use.
type Grant struct {
	// Path comes from [Home.Grant] or [Reach.Resolve], so it has no links in
	// it. One that is put in later ends the grant instead of redirecting it.
	Path     string
	Writable bool
}

// Grant vets a path that the owner gave, or a skill's folder. It refuses one
// that would expose the home's secrets, configuration, journal or repository,
// or the user's dotfiles, which hold keys and run at each login.
func (h *Home) Grant(path string, writable bool) (Grant, error) {
	abs, err := filepath.Abs(path)
	resolved := paths.Real(abs)
	if err := cmp.Or(err, h.disk.Guard(resolved)); err != nil {
		return Grant{}, err
	}
	if user, _ := filepath.EvalSymlinks(os.Getenv("HOME")); paths.Holds(resolved, user) {
		return Grant{}, fmt.Errorf("%s holds your home directory, with its keys and dotfiles", resolved)
	}
	return Grant{resolved, writable}, nil
}

// The refusals that a grant would mend.
var (
	ErrOutside  = errors.New("outside your workspace, your grants and the files handed to your ticket")
	ErrReadOnly = errors.New("read-only for you, though you can make a copy in your workspace")
)

// Reach is what a mindset's file tools can touch. Paths are absolute or
// relative to the workspace, and errors are written for the model.
type Reach struct {
	workspace *Workspace
	grants    []Grant
	start     string
}

// Reach returns the workspace together with the grants. It does no I/O.
func (w *Workspace) Reach(grants ...Grant) Reach {
	return Reach{workspace: w, grants: append([]Grant{{w.dir, true}}, grants...)}
}

// From returns the same reach, with relative paths starting in dir.
func (r Reach) From(dir string) Reach {
	r.start = dir
	return r
}

// place is a path as a folder to confine it to and a name in there.
type place struct{ dir, name string }

func (r Reach) locate(path string, write bool) (place, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, _ := os.UserHomeDir()
		path = home + path[1:]
	}
	abs := filepath.Clean(path)
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(cmp.Or(r.start, r.workspace.dir), path)
	}
	// Resolving only picks the grant: the root is what confines.
	abs = paths.Real(abs)
	others := r.workspace.others()
	refusal := fmt.Errorf("%s is %w", path, ErrOutside)
	for _, grant := range r.grants {
		name, ok := paths.Rel(grant.Path, abs)
		switch {
		case !ok || r.workspace.home.disk.Guard(grant.Path) != nil:
		case slices.ContainsFunc(others, func(other string) bool { return paths.Encloses(grant.Path, other) && paths.LiesIn(other, abs) }):
		case write && !grant.Writable:
			refusal = fmt.Errorf("%s is %w", path, ErrReadOnly)
		case stamp.Of(grant.Path).Folder():
			return place{grant.Path, name}.clearOf(others), nil
		default:
			return place{filepath.Dir(grant.Path), filepath.Join(filepath.Base(grant.Path), name)}, nil
		}
	}
	return place{}, refusal
}

// others returns the folders of the other workspaces. A grant opens one only by
// naming it or something in it, and not by naming a folder around it.
func (w *Workspace) others() (dirs []string) {
	w.home.mu.Lock()
	defer w.home.mu.Unlock()
	for _, other := range w.home.workspaces {
		if other.dir != w.dir {
			dirs = append(dirs, other.dir)
		}
	}
	return dirs
}

// clearOf moves down to the first folder on the way that holds none of the
// workspaces, so that no link below it can lead into one.
func (p place) clearOf(workspaces []string) place {
	for p.name != "." && slices.ContainsFunc(workspaces, func(dir string) bool { return paths.Encloses(p.dir, dir) }) {
		first, rest, nested := strings.Cut(p.name, "/")
		next := filepath.Join(p.dir, first)
		if now := stamp.Of(next); !now.Link() && (!nested || !now.Folder()) {
			break
		}
		p = place{next, cmp.Or(rest, ".")} // a link that is still unresolved is refused on opening
	}
	return p
}

// inspect calls do with the root that confines path, and its name there.
func (r Reach) inspect(path string, do func(root *os.Root, name string) error) error {
	at, err := r.locate(path, false)
	if err != nil {
		return err
	}
	root, err := disk.OpenRoot(at.dir)
	if err == nil {
		defer root.Close()
		err = do(root, at.name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; read its folder to see what is there", path, fs.ErrNotExist)
	}
	return err
}

// Resolve returns the real path of a file or folder that exists within reach,
// which can be stored and become another mindset's [Grant].
func (r Reach) Resolve(path string) (resolved string, err error) {
	err = r.inspect(path, func(root *os.Root, name string) error {
		resolved = filepath.Join(root.Name(), name)
		_, err := root.Stat(name)
		return err
	})
	return resolved, err
}

// ErrTooLarge means that a file is past the size that the operation allows.
var ErrTooLarge = disk.ErrTooLarge

// Bytes returns a whole file, with any secret taken out, or [ErrTooLarge].
func (r Reach) Bytes(path string, limit int64) (content []byte, err error) {
	err = r.inspect(path, func(root *os.Root, name string) error {
		raw, err := disk.Read(root, name, limit)
		content = []byte(r.workspace.home.disk.Scrub(raw))
		return err
	})
	return content, err
}
