package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/disk"
	"justin/internal/stamp"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// A fileMerge is a change between two commits, to be made to a file on disk.
// Undoing a commit and taking in the backup's edits both come down to these.
type fileMerge struct {
	path     string // in the repository
	abs      string // empty for a file that justin does not write
	from, to git.Entry

	base, theirs string // the content of from and to
	ours, merged string // what is on disk, and what will be
	remove       bool
	conflict     bool
}

// planMerges works out how each difference between two commits applies to the
// files below dir. It changes nothing.
func (s *Store) planMerges(ctx context.Context, repo git.Repo, dir string, from, to git.Hash) ([]fileMerge, error) {
	before, errBefore := repo.Tree(ctx, from)
	after, errAfter := repo.Tree(ctx, to)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	var merges []fileMerge
	for _, name := range slices.Sorted(slices.Values(git.Differences(before, after))) {
		m := fileMerge{path: name, from: before[name], to: after[name]}
		if abs := filepath.Join(dir, name); s.disk.MayWrite(dir, name) && (m.to.Regular() || m.to == git.Entry{}) {
			m.abs = abs
			if err := m.resolve(ctx, repo); err != nil {
				return nil, err
			}
		}
		merges = append(merges, m)
	}
	return merges, nil
}

func (m *fileMerge) resolve(ctx context.Context, repo git.Repo) error {
	var errBase, errTheirs, err error
	m.base, errBase = repo.Content(ctx, m.from)
	m.theirs, errTheirs = repo.Content(ctx, m.to)
	exists := stamp.Of(m.abs).Exists()
	if exists {
		m.ours, err = disk.ReadIn(filepath.Dir(m.abs), filepath.Base(m.abs))
	}
	if err := errors.Join(errBase, errTheirs, err); err != nil {
		return err
	}
	ours, base, theirs := disk.Text(m.ours), disk.Text(m.base), disk.Text(m.theirs)
	switch deleted := !m.to.Regular(); {
	case deleted:
		m.remove = !exists || ours == base
		m.merged, m.conflict = m.ours, !m.remove
	case !exists || ours == theirs || ours == base:
		m.merged, m.conflict = m.theirs, !exists && m.from.Regular()
		if layout.IsMarkdown(m.path) && strings.Contains(m.ours, "\x00") { // UTF-16, which git holds as UTF-8
			m.merged = m.likeOurs(theirs)
		}
	default:
		merged, clean, err := repo.MergeText(ctx, ours, base, theirs)
		m.merged, m.conflict = m.likeOurs(merged), !clean
		return err
	}
	return nil
}

// likeOurs gives text the encoding and line endings of the file on disk.
func (m *fileMerge) likeOurs(text string) string {
	return disk.EncodeLike(m.ours, disk.LinesLike(disk.Decode(m.ours), text))
}

// applyMerge changes the file, unless it has changed since the merge was planned.
func (s *Store) applyMerge(m fileMerge) error {
	dir, name := filepath.Dir(m.abs), filepath.Base(m.abs)
	if m.remove && !stamp.Of(m.abs).Exists() {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return s.disk.Edit(dir, func(root *os.Root) error {
		if now, err := disk.ReadOrEmpty(root, name); err != nil {
			return err
		} else if now != m.ours {
			return fmt.Errorf("%s has just been changed; try again", m.path)
		}
		if m.remove {
			return errors.Join(s.identities.Accept(m.abs, m.ours, ""), root.Remove(name))
		}
		if err := errors.Join(s.identities.Accept(m.abs, m.ours, m.merged), disk.Write(root, name, m.merged)); err != nil {
			return err
		}
		switch {
		case m.from.Mode == m.to.Mode || !m.to.Regular():
			return nil
		case m.to.Mode == git.Executable:
			return root.Chmod(name, 0o755)
		}
		return root.Chmod(name, 0o644)
	})
}

// capture adds to files what git may hold of a merge's file as it is on disk
// now, and reports whether it may hold it at all.
func (s *Store) capture(files map[string]git.File, m fileMerge) bool {
	now := stamp.Of(m.abs)
	if !now.Exists() {
		files[m.path] = git.File{}
		return true
	}
	raw, err := disk.ReadIn(filepath.Dir(m.abs), filepath.Base(m.abs))
	file, ok := s.versionOf(m.path, s.identities.Accepted(m.abs, raw), now)
	if !ok || err != nil {
		return false
	}
	files[m.path] = file
	return true
}
