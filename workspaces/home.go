// Package workspaces keeps what the assistant knows: markdown files in the
// home and in each mindset's workspace. Package history versions them.
//
// It guarantees that:
//   - a file is reached only through an [os.Root], and only if it is regular;
//   - an edit made with any tool shows on the next turn;
//   - no secret known to the redactor reaches a prompt or a tool's result.
package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"justin/internal/disk"
	"justin/internal/paths"
	"justin/workspaces/history"
	"justin/workspaces/internal/homedir"
	"justin/workspaces/internal/layout"
)

// Change says who changed files and why.
type Change = history.Change

// Home is the user's home, with its history. It is safe for concurrent use, and
// several processes may have one home open.
type Home struct {
	*history.Store
	disk   *homedir.Home
	shared *area

	mu         sync.Mutex
	workspaces map[string]*Workspace
}

// An area is a workspace's folder, or the part of the home that all mindsets share.
type area struct {
	*history.Folder
	home   *Home
	dir    string
	layout layout.Layout

	// These are guarded by [homedir.Home.Edit].
	hold         hold
	identityFile cachedFile // read only while no mindset can write it
	identity     identity

	mu      sync.Mutex
	prompts map[string]cachedFile
}

// readOrEmpty takes a missing file for an empty one.
func (a *area) readOrEmpty(name string) (string, error) {
	raw, err := disk.ReadIn(a.dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return raw, err
}

// Open makes the home if it is missing. It starts no process.
func Open(dir string, redact func(string) string) (*Home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	dir = paths.Real(dir)
	if err := os.MkdirAll(filepath.Join(dir, "state"), 0o700); err != nil {
		return nil, fmt.Errorf("make the home: %w", err)
	}
	// A mounted home may belong to someone else, who then decides its mode.
	_ = os.Chmod(dir, 0o700)
	h := &Home{disk: &homedir.Home{Dir: dir, Redact: redact}, workspaces: map[string]*Workspace{}}
	h.shared = &area{home: h, dir: dir, layout: layout.Shared, prompts: map[string]cachedFile{}}
	h.Store, h.shared.Folder = history.New(h.disk, heldIdentities{h}, h.folders)
	return h, nil
}

// Workspace is one mindset's folder.
type Workspace struct {
	id string
	*area
}

// ID returns the mindset's ID.
func (w *Workspace) ID() string { return w.id }

// Workspace returns a mindset's workspace and has it versioned from now on;
// [Workspace.Seed] creates it. The folder is absolute, relative to the home, or
// empty for workspaces/ID. One at team/TEAM/members/ID is private. Mindsets may
// share a folder, but one that would expose the home's own files or another
// workspace is refused.
func (h *Home) Workspace(id, dir string) (*Workspace, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.add(h.workspaces, id, dir)
}

// Spec names a mindset and its folder, as [Home.Workspace] takes them.
type Spec struct{ ID, Dir string }

// Prepare judges a configuration's workspaces as a whole and returns them in
// order. Nothing changes until accept puts them in the place of all others but
// the private ones.
func (h *Home) Prepare(specs []Spec) (opened []*Workspace, accept func(), err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	isShared := func(_ string, w *Workspace) bool { return !w.Private() }
	next := maps.Clone(h.workspaces)
	maps.DeleteFunc(next, isShared)
	for _, spec := range specs {
		w, err := h.add(next, spec.ID, spec.Dir)
		if err != nil {
			return nil, nil, err
		}
		opened = append(opened, w)
	}
	return opened, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		maps.DeleteFunc(h.workspaces, isShared)
		for _, w := range opened {
			h.workspaces[w.id] = w
		}
	}, nil
}

// add vets a workspace against the others in set. The caller holds h.mu.
func (h *Home) add(set map[string]*Workspace, id, dir string) (*Workspace, error) {
	if !filepath.IsLocal(id) || strings.Contains(id, "/") {
		return nil, fmt.Errorf("%q cannot be a mindset's ID: use letters, digits and hyphens", id)
	}
	dir = cmp.Or(dir, filepath.Join("workspaces", id))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(h.Dir(), dir)
	}
	dir = paths.Real(filepath.Clean(dir))
	refuse := func(why error) error {
		return fmt.Errorf("the workspace of %s: %w; give it a folder of its own, such as workspaces/%[1]s", id, why)
	}
	if err := h.disk.Guard(dir); err != nil {
		return nil, refuse(err)
	}
	if rel, ok := paths.Rel(h.Dir(), dir); ok && (layout.Shared(rel, true).Omit == "" || h.shared.layout.Keeps(rel) || strings.HasSuffix(rel, "/members")) {
		return nil, refuse(fmt.Errorf("%s holds what others rely on", dir))
	}
	for _, other := range set {
		if other.id != id && (paths.Encloses(dir, other.dir) || paths.Encloses(other.dir, dir)) {
			return nil, refuse(fmt.Errorf("%s overlaps the workspace of %s, %s", dir, other.id, other.dir))
		}
	}
	w := &Workspace{id, &area{Folder: h.NewFolder(id, dir), home: h, dir: dir, layout: layout.Workspace, prompts: map[string]cachedFile{}}}
	for _, other := range slices.AppendSeq(slices.Collect(maps.Values(set)), maps.Values(h.workspaces)) {
		if other.dir == dir {
			w.area = other.area
		}
	}
	set[id] = w
	return w, nil
}

// folders lists the present workspaces, which are the ones that are versioned.
func (h *Home) folders() (all []*history.Folder) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(h.workspaces)) {
		if f := h.workspaces[id].Folder; !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	return all
}

// History returns the newest n commits of a mindset's workspace or, with no mindset, of the home.
func (h *Home) History(ctx context.Context, mindset string, n int) ([]history.Commit, error) {
	a, err := h.areaOf(mindset)
	if err != nil {
		return nil, err
	}
	return a.Log(ctx, n)
}

// areaOf returns a mindset's workspace or, for no mindset, the shared files.
func (h *Home) areaOf(mindset string) (*area, error) {
	if mindset == "" {
		return h.shared, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if w, ok := h.workspaces[mindset]; ok {
		return w.area, nil
	}
	return nil, fmt.Errorf("there is no mindset %q", mindset)
}

// Markdown lists the shared markdown by name: personality, skills, team memory.
func (h *Home) Markdown() []history.Document { return h.shared.Markdown() }
