package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"justin/internal/disk"
	"justin/internal/stamp"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/layout"
)

// Commit is one recorded change.
type Commit = git.Logged

// Log returns the newest n commits of a workspace, newest first, with those of the facts
// that all mindsets share. For the shared folder they are those of the whole home, private workspaces apart.
func (f *Folder) Log(ctx context.Context, n int) ([]Commit, error) {
	s, sources := f.store, map[git.Repo][]string{f.repo: {f.prefix}}
	if f == s.shared {
		for _, c := range s.Checkouts(false) {
			sources[c.Repo] = []string{""}
		}
	} else if !f.Private() {
		sources[s.shared.repo] = append(sources[s.shared.repo], layout.SharedUser)
	}
	var commits []Commit
	for _, repo := range slices.SortedFunc(maps.Keys(sources), func(a, b git.Repo) int { return strings.Compare(b.Branch, a.Branch) }) {
		logged, err := repo.Log(ctx, n, sources[repo]...)
		if err != nil {
			return nil, err
		}
		for _, c := range logged {
			c.Subject, c.Diff = s.disk.Redact(c.Subject), s.disk.Redact(c.Diff)
			commits = append(commits, c)
		}
	}
	slices.SortStableFunc(commits, func(a, b Commit) int { return b.Time.Compare(a.Time) })
	return commits[:min(max(n, 0), len(commits))], nil
}

// Undo takes back one commit, given by at least four digits of its ID, and
// returns the files that changed. Later changes are kept; if they rest on the
// commit, nothing is changed. The undo is itself a commit that can be undone.
// Any workspace's commit is found, so only the owner may ask for this.
func (s *Store) Undo(ctx context.Context, id string) (files []string, err error) {
	if len(id) < 4 || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, fmt.Errorf("%q is not a commit's ID; copy one from the history", id)
	}
	err = s.WithGit(ctx, func() error {
		for _, c := range s.Checkouts(true) {
			commit, err := c.Repo.Find(ctx, id)
			if err != nil {
				return err
			} else if commit.ID != "" {
				files, err = s.undo(ctx, c, commit)
				return err
			}
		}
		return fmt.Errorf("there is no one commit %s; copy its ID from the history", id)
	})
	return files, err
}

func (s *Store) undo(ctx context.Context, c Checkout, commit git.Logged) ([]string, error) {
	parent, err := c.Repo.Resolve(ctx, commit.ID+"^")
	if err := errors.Join(err, c.Repo.Ready(ctx)); err != nil {
		return nil, err
	}
	merges, err := s.planMerges(ctx, c.Repo, c.Dir, git.Hash(commit.ID), parent)
	if err != nil {
		return nil, err
	}
	for i := range merges {
		if m := &merges[i]; m.abs == "" {
			return nil, fmt.Errorf("nothing was undone: %s is not a file that justin writes; use git revert", m.path)
		} else if m.conflict && !m.undoLines() {
			return nil, fmt.Errorf("nothing was undone: the same part of %s has changed since; undo that first, or edit the file", m.path)
		}
	}
	merges = slices.DeleteFunc(merges, fileMerge.changesNothing)
	if len(merges) == 0 {
		return nil, errors.New("that commit has already been undone")
	}

	pending, undone := s.NewCommit(byOwner), s.NewCommit(Change{Author: byOwner.Author, Subject: "Undo: " + commit.Subject})
	var files []string
	for _, m := range merges {
		s.capture(pending.Files, m)
		if err := s.applyMerge(m); err != nil {
			return files, err
		}
		s.capture(undone.Files, m)
		files = append(files, m.path)
	}
	return files, s.commit(ctx, c.Repo, pending, undone)
}

func (m fileMerge) changesNothing() bool {
	if !stamp.Of(m.abs).Exists() {
		return m.remove
	}
	return !m.remove && m.merged == m.ours && (m.from.Mode == m.to.Mode || !m.from.Regular())
}

// undoLines resolves a conflict in a list, where git sees one whenever the next
// entry was added later: it takes out the commit's own lines, which must all
// still be there, and puts back those that it removed.
func (m *fileMerge) undoLines() bool {
	lines := func(content string) []string {
		return slices.Collect(strings.Lines(strings.TrimSuffix(disk.Text(content), "\n") + "\n"))
	}
	now, with, without := lines(m.ours), lines(m.base), lines(m.theirs)
	added, removed := disk.Minus(with, without), disk.Minus(without, with)
	if !layout.IsList(m.path) || len(disk.Minus(added, now)) > 0 {
		return false
	}
	at := len(now)
	for _, line := range added {
		i := slices.Index(now, line)
		now, at = slices.Delete(now, i, i+1), min(at, i)
	}
	now = slices.Insert(now, min(at, len(now)), disk.Minus(removed, now)...)
	m.merged = m.likeOurs(strings.Join(now, ""))
	return true
}
