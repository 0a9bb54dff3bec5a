// Package workspaces keeps what the assistant knows: markdown files in the
// home and in each mindset's workspace, and their history in git.
//
// It guarantees that:
//   - a file is reached only through an [os.Root], and only if it is regular;
//   - an edit made with any tool shows on the next turn;
//   - no secret known to the redactor reaches a prompt, a tool's result or git;
//   - a mindset's changes and people's are separate commits, made off the
//     reply's path, and what a crash leaves uncommitted is committed later;
//   - a private workspace shares no git object with the home or its backup.
package workspaces

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"justin/workspaces/internal/git"
)

// Home is the user's home. It is safe for concurrent use, and several
// processes may have one home open.
type Home struct {
	dir    string
	redact func(string) string
	shared *area

	mu         sync.Mutex
	workspaces map[string]*Workspace

	editing sync.Mutex    // see edit
	clock   atomic.Uint64 // orders turns and changes
	committer
}

// Open makes the home if it is missing. It starts no process.
func Open(dir string, redact func(string) string) (*Home, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "state"), 0o700); err != nil {
		return nil, fmt.Errorf("make the home: %w", err)
	}
	// A mounted home may belong to someone else, who then decides its mode.
	_ = os.Chmod(dir, 0o700)
	h := &Home{dir: dir, redact: redact, workspaces: map[string]*Workspace{}}
	h.wake, h.unpushed = make(signal, 1), make(signal, 1)
	h.shared = &area{home: h, dir: dir, layout: sharedLayout, repo: git.Repo{Dir: filepath.Join(dir, ".git")}}
	return h, nil
}

// Dir returns the home's absolute path, with links resolved.
func (h *Home) Dir() string { return h.dir }

// Workspace is one mindset's folder.
type Workspace struct {
	id string
	*area
}

// ID returns the mindset's ID.
func (w *Workspace) ID() string { return w.id }

// Dir returns the workspace's absolute path, with links resolved.
func (w *Workspace) Dir() string { return w.dir }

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
	isShared := func(_ string, w *Workspace) bool { return w.repo.Dir == h.shared.repo.Dir }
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
	if dir == "" {
		dir = filepath.Join("workspaces", id)
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(h.dir, dir)
	}
	dir, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	refuse := func(why error) error {
		return fmt.Errorf("the workspace of %s: %w; give it a folder of its own, such as workspaces/%[1]s", id, why)
	}
	if err := h.guard(dir); err != nil {
		return nil, refuse(err)
	}
	if rel, ok := within(h.dir, dir); ok && (sharedLayout(rel) != ignored || strings.HasSuffix(rel, "/members")) {
		return nil, refuse(fmt.Errorf("%s holds what others rely on", dir))
	}
	for _, other := range set {
		if other.id != id && (encloses(dir, other.dir) || encloses(other.dir, dir)) {
			return nil, refuse(fmt.Errorf("%s overlaps the workspace of %s, %s", dir, other.id, other.dir))
		}
	}
	w := &Workspace{id, h.newArea(id, dir)}
	for _, other := range slices.AppendSeq(slices.Collect(maps.Values(set)), maps.Values(h.workspaces)) {
		if other.dir == dir {
			w.area = other.area
		}
	}
	set[id] = w
	return w, nil
}

// outsideBranches prefixes the branch of each workspace outside the home.
const outsideBranches = "outside/"

// newArea decides where a workspace's history goes. It is never in the
// workspace itself, where the mindset could rewrite it.
func (h *Home) newArea(id, dir string) *area {
	a := &area{home: h, dir: dir, layout: workspaceLayout, repo: h.shared.repo}
	switch rel, inHome := within(h.dir, dir); {
	case !inHome:
		a.repo.Branch = outsideBranches + id
	case isPrivate(rel):
		a.repo = git.Repo{Dir: filepath.Join(a.repo.Dir, "private", rel+".git"), Branch: "main"}
	default:
		a.prefix = rel + "/"
	}
	return a
}

func isPrivate(rel string) bool {
	parts := strings.Split(rel, "/")
	return len(parts) > 2 && parts[0] == "team" && parts[2] == "members"
}

// areas returns the shared files and every workspace.
func (h *Home) areas() []*area {
	h.mu.Lock()
	defer h.mu.Unlock()
	areas := []*area{h.shared}
	for _, id := range slices.Sorted(maps.Keys(h.workspaces)) {
		if a := h.workspaces[id].area; !slices.Contains(areas, a) {
			areas = append(areas, a)
		}
	}
	return areas
}

// A checkout is a line of history and the folder that its paths start from.
type checkout struct {
	repo git.Repo
	dir  string
}

// checkouts returns the home's, then those of outside and private workspaces.
func (h *Home) checkouts() []checkout {
	var all []checkout
	for _, a := range h.areas() {
		if a.prefix == "" {
			all = append(all, checkout{a.repo, a.dir})
		}
	}
	return all
}

// sharedCheckouts leaves out the private workspaces.
func (h *Home) sharedCheckouts() []checkout {
	return slices.DeleteFunc(h.checkouts(), func(c checkout) bool { return c.repo.Dir != h.shared.repo.Dir })
}
