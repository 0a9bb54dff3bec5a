package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"justin/internal/stamp"
	"justin/workspaces/history"
	"justin/workspaces/internal/git"
)

const unwritten = "in the backup, but not safe to write here"

// Restored is what the owner must be told after [Backup.Restore].
type Restored struct {
	// Outside has, by mindset, the folders in the home that hold workspaces
	// which were outside it. They are for the owner to move back.
	Outside   map[string]string
	Omissions Omissions
	// Lost names earlier snapshots, of a journal that was lost.
	Lost []string
	// Begun is false after an error that came before any file was written.
	Begun bool
}

// Restore rebuilds a home that passed [history.Store.CheckVacant], or where the same
// restore was cut short. The snapshot at a revision, or else the last one, is
// handed to take; only then does the home go on using the backup.
func (b Backup) Restore(ctx context.Context, address, revision string, take func(snapshot []byte) error) (Restored, error) {
	r := Restored{Outside: map[string]string{}}
	remote, err := git.ParseRemote(address, b.GitHubToken())
	if err != nil {
		return r, err
	}
	b.removeLeftovers()
	err = b.History.WithGit(ctx, func() error {
		theirs, err := b.repo().Fetch(ctx, remote)
		if err != nil {
			return err
		} else if theirs[mainBranch] == "" {
			return errors.New("that repository holds no backup: it has no main branch")
		}
		snapshot, err := b.readSnapshot(ctx, theirs[snapshotBranch], revision, &r)
		if err != nil {
			return err
		}
		r.Begun = true
		if err := b.restoreFiles(ctx, theirs, r); err != nil {
			return err
		}
		if len(snapshot) > 0 {
			if err := take(snapshot); err != nil {
				return fmt.Errorf("the files are restored, but not the tickets and reminders: %w\n"+
					"For an earlier snapshot, run this again with --snapshot and a commit of the branch %s", err, snapshotBranch)
			}
		}
		return b.saveRemote(remote)
	})
	return r, err
}

// readSnapshot also notes in r what the snapshot's branch says of the backup.
func (b Backup) readSnapshot(ctx context.Context, tip git.Hash, revision string, r *Restored) ([]byte, error) {
	// The first release wrote no such list, and a damaged one must not stop a restore.
	if list, _ := b.fileAt(ctx, tip, omissionsFile); json.Unmarshal(list, &r.Omissions) != nil || r.Omissions == nil {
		r.Omissions = Omissions{}
	}
	if revision == "" {
		lost, _ := b.fileAt(ctx, tip, lostFile)
		r.Lost = strings.Fields(string(lost))
		return b.fileAt(ctx, tip, snapshotFile)
	}
	commit, errResolve := b.repo().Resolve(ctx, revision)
	snapshot, err := b.fileAt(ctx, commit, snapshotFile)
	if err := errors.Join(errResolve, err); err != nil || len(snapshot) > 0 {
		return snapshot, err
	}
	return nil, fmt.Errorf("%q is no commit of the backup's branch %s", revision, snapshotBranch)
}

// removeLeftovers clears git's locks and the half-written files of a restore
// that was killed. Nothing else uses the home yet.
func (b Backup) removeLeftovers() {
	leftover := regexp.MustCompile(`^/\.git/.*\.lock$|/\.[^/]+\d{15}$`)
	_ = filepath.WalkDir(b.History.Dir(), func(name string, _ fs.DirEntry, _ error) error {
		if leftover.MatchString(strings.TrimPrefix(name, b.History.Dir())) {
			_ = os.Remove(name) // git names a lock that is still in its way
		}
		return nil
	})
}

func (b Backup) restoreFiles(ctx context.Context, theirs map[string]git.Hash, r Restored) error {
	for branch, tip := range theirs {
		c, prefix := history.Checkout{Repo: b.repo(), Dir: b.History.Dir()}, ""
		if id, ok := strings.CutPrefix(branch, history.OutsideBranches); ok {
			prefix = "restored/" + id + "/"
			c.Repo.Branch, c.Dir = branch, filepath.Join(c.Dir, prefix)
			r.Outside[id] = c.Dir
			if err := os.MkdirAll(c.Dir, 0o700); err != nil {
				return err
			}
		} else if branch != mainBranch {
			continue
		}
		conflicts, errPull := b.History.Pull(ctx, c, tip, false)
		tree, err := c.Repo.Tree(ctx, tip)
		_, errIndex := c.Repo.Commit(ctx) // of nothing: it catches up an index that a kill left behind
		if err := errors.Join(errPull, err, errIndex); err != nil {
			return err
		}
		for _, conflict := range conflicts {
			b.report("%s", conflict)
		}
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			if !stamp.Of(filepath.Join(c.Dir, name)).Exists() {
				r.Omissions[unwritten] = append(r.Omissions[unwritten], prefix+name)
			}
		}
	}
	return nil
}
