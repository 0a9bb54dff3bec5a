// Package history versions a home's files in git, and undoes and merges commits.
//
// It guarantees that:
//   - a mindset's changes and people's are separate commits, made off the
//     reply's path, and what a crash leaves uncommitted is committed later;
//   - no secret known to the redactor reaches git;
//   - a private workspace shares no git object with the home.
package history

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"justin/internal/paths"
	"justin/internal/stamp"
	"justin/internal/wake"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/homedir"
	"justin/workspaces/internal/layout"
)

// OutsideBranches prefixes the branch of each workspace outside the home.
const OutsideBranches = "outside/"

// Store is a home's history. It is safe for concurrent use, also by several processes.
type Store struct {
	// OnCommit, if set before [Store.Run], is given the reason when commits have stopped, and nil when they work.
	OnCommit func(error)

	disk            *homedir.Home
	identities      Identities
	shared          *Folder
	workspaces      func() []*Folder
	clock           atomic.Uint64 // orders turns and changes
	wake, committed wake.Signal

	mu    sync.Mutex
	queue map[git.Repo][]git.Commit
}

// Identities knows which of the mindsets' names and roles the owner has accepted.
type Identities interface {
	// Accepted returns content, or else what the file held before a change that awaits the owner.
	Accepted(file, content string) string
	// Accept is told of a change that the owner has asked for.
	Accept(file, from, to string) error
}

// New returns the history of a home, and the folder of its shared files. It does no I/O.
func New(home *homedir.Home, identities Identities, workspaces func() []*Folder) (*Store, *Folder) {
	s := &Store{disk: home, identities: identities, workspaces: workspaces, wake: wake.NewSignal(), committed: wake.NewSignal(), queue: map[git.Repo][]git.Commit{}}
	s.shared = &Folder{store: s, dir: home.Dir, layout: layout.Shared, repo: git.Repo{Dir: filepath.Join(home.Dir, ".git")}}
	return s, s.shared
}

// Dir returns the home's absolute path, with links resolved.
func (s *Store) Dir() string { return s.disk.Dir }

// NewFolder decides where a workspace's history goes. It is never in the
// workspace itself, where the mindset could rewrite it.
func (s *Store) NewFolder(id, dir string) *Folder {
	f := &Folder{store: s, dir: dir, layout: layout.Workspace, repo: s.shared.repo}
	switch rel, inHome := paths.Rel(s.disk.Dir, dir); {
	case !inHome:
		f.repo.Branch = OutsideBranches + id
	case layout.IsPrivate(rel):
		f.repo = git.Repo{Dir: filepath.Join(f.repo.Dir, "private", rel+".git"), Branch: "main"}
	default:
		f.prefix = rel + "/"
	}
	return f
}

// folders returns the shared files and every workspace.
func (s *Store) folders() []*Folder { return append([]*Folder{s.shared}, s.workspaces()...) }

// Checkout is a branch and the folder that its paths start from.
type Checkout struct {
	Repo git.Repo
	Dir  string
}

// Checkouts returns the home's, then those of outside workspaces and, if asked, private ones.
func (s *Store) Checkouts(private bool) (all []Checkout) {
	for _, f := range s.folders() {
		if f.prefix == "" && (private || !f.Private()) {
			all = append(all, Checkout{f.repo, f.dir})
		}
	}
	return all
}

// CheckVacant refuses a home that has workspaces or history.
func (s *Store) CheckVacant(ctx context.Context) error {
	tip, err := s.shared.repo.Tip(ctx)
	if dir := s.Dir(); tip != "" || stamp.Of(filepath.Join(dir, "workspaces")).Exists() {
		return fmt.Errorf("%s is already in use; move it aside, or restore into another home", dir)
	}
	return err
}
