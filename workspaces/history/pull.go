package history

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"justin/internal/stamp"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// Pull brings a fetched commit into a checkout, and describes the conflicts.
// The files change first: after a crash, the same merge finds them done.
// With related set it refuses an unrelated history. It needs [Store.WithGit].
func (s *Store) Pull(ctx context.Context, c Checkout, theirs git.Hash, related bool) (conflicts []string, err error) {
	ours, err := c.Repo.Tip(ctx)
	if err != nil || theirs == "" || theirs == ours {
		return nil, err
	}
	base, err := c.Repo.MergeBase(ctx, ours, theirs)
	if err := errors.Join(err, c.Repo.Ready(ctx)); err != nil || base == theirs {
		return nil, err
	}
	if related && base == "" && ours != "" {
		return nil, errors.New("that repository is the backup of another home; restore it into a new home, or use an empty repository")
	}
	merges, err := s.planMerges(ctx, c.Repo, c.Dir, base, theirs)
	if err != nil {
		return nil, err
	}
	commit := s.NewCommit(Change{Author: "justin", Subject: "Merge edits made in the backup"})
	commit.Merges = theirs
	for _, m := range merges {
		writes := []fileMerge{m}
		if m.conflict {
			var outcome string
			writes, outcome = keepBoth(m)
			conflicts = append(conflicts, fmt.Sprintf("%s was changed both here and in the backup. %s", m.abs, outcome))
		}
		for _, w := range writes {
			if w.abs != "" {
				if err := s.applyMerge(w); err != nil {
					return conflicts, err
				}
			}
			// What is not versioned here must not be deleted there.
			if w.abs == "" || !s.capture(commit.Files, w) {
				commit.Files[w.path] = git.File{Mode: w.to.Mode, Blob: w.to.Blob}
			}
		}
	}
	if base == ours {
		return conflicts, c.Repo.FastForward(ctx, ours, theirs)
	}
	_, err = c.Repo.Commit(ctx, commit)
	return conflicts, err
}

// keepBoth resolves a conflict with no marker in a file that a model may read.
func keepBoth(m fileMerge) (writes []fileMerge, outcome string) {
	switch {
	case !m.to.Regular() || !stamp.Of(m.abs).Exists():
		return []fileMerge{m}, "One side deleted it; the edited file is kept."
	case layout.IsList(m.path):
		return []fileMerge{m}, "It now has the entries of both; check that they agree."
	}
	extension := path.Ext(m.path)
	beside := func(name string) string {
		return fmt.Sprintf("%s.conflict-%.7s%s", strings.TrimSuffix(name, extension), m.to.Blob, extension)
	}
	other := fileMerge{path: beside(m.path), abs: beside(m.abs), to: m.to, merged: m.theirs}
	if stamp.Of(other.abs).Exists() { // from an attempt that was cut short
		other.ours = m.theirs
	}
	m.merged = m.ours
	return []fileMerge{other, m}, fmt.Sprintf("This machine's version stays in use, and the other is beside it as %s.", path.Base(other.path))
}
