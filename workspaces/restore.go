package workspaces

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
	"justin/workspaces/internal/git"
)

// ErrUntouched is joined to an error of [Restore] that came before it wrote any file.
var ErrUntouched = errors.New("nothing is restored")

// Restored is what the owner must be told after a [Restore].
type Restored struct {
	// Outside has, by mindset, the folders in the home that hold workspaces
	// which were outside it. They are for the owner to move back.
	Outside   map[string]string
	Omissions Omissions
}

// CheckVacant refuses a home that has workspaces or history.
func CheckVacant(ctx context.Context, dir string) error {
	tip, err := git.Repo{Dir: filepath.Join(dir, ".git")}.Tip(ctx)
	if tip != "" || stamp.Of(filepath.Join(dir, "workspaces")).Exists() {
		return fmt.Errorf("%s is already in use; move it aside, or restore into another home", dir)
	}
	return err
}

// Restore rebuilds a home from its backup, in a folder that passed [CheckVacant]
// or where the same restore was cut short. The snapshot at a revision, or else
// the last one, is handed to take; only then does the home go on using the backup.
func Restore(ctx context.Context, address, revision, dir string, b Backup, take func(snapshot []byte) error) (Restored, error) {
	r := Restored{map[string]string{}, Omissions{}}
	remote, err := b.remote(address)
	if err != nil {
		return r, errors.Join(err, ErrUntouched)
	}
	h, err := Open(dir, func(text string) string { return text })
	if err != nil {
		return r, errors.Join(err, ErrUntouched)
	}
	h.removeLeftovers()
	err = h.withGit(ctx, func() error {
		theirs, snapshot, err := h.fetchBackup(ctx, remote, revision, &r.Omissions)
		if err != nil {
			return errors.Join(err, ErrUntouched)
		}
		if err := h.restore(ctx, theirs, b, r); err != nil {
			return err
		}
		if len(snapshot) > 0 {
			if err := take(snapshot); err != nil {
				return fmt.Errorf("the files are restored, but not the tickets and reminders: %w\n"+
					"For an earlier snapshot, run this again with --snapshot and a commit of the branch %s", err, snapshotBranch)
			}
		}
		return h.saveRemote(remote)
	})
	return r, err
}

// removeLeftovers clears git's locks and the half-written files of a restore
// that was killed. Nothing else uses the home yet.
func (h *Home) removeLeftovers() {
	leftover := regexp.MustCompile(`^/\.git/.*\.lock$|/\.[^/]+\d{15}$`)
	_ = filepath.WalkDir(h.dir, func(name string, _ fs.DirEntry, _ error) error {
		if leftover.MatchString(strings.TrimPrefix(name, h.dir)) {
			_ = os.Remove(name) // git names a lock that is still in its way
		}
		return nil
	})
}

func (h *Home) fetchBackup(ctx context.Context, remote git.Remote, revision string, omissions *Omissions) (theirs map[string]git.Hash, snapshot []byte, err error) {
	if theirs, err = h.shared.repo.Fetch(ctx, remote); err != nil {
		return nil, nil, err
	} else if theirs[mainBranch] == "" {
		return nil, nil, errors.New("that repository holds no backup: it has no main branch")
	}
	// The first release wrote no such list, and a damaged one must not stop a restore.
	if list, _ := h.fileAt(ctx, theirs[snapshotBranch], omissionsFile); json.Unmarshal(list, omissions) != nil || *omissions == nil {
		*omissions = Omissions{}
	}
	commit := theirs[snapshotBranch]
	if revision != "" {
		if commit, err = h.shared.repo.Resolve(ctx, revision); err != nil {
			return nil, nil, err
		}
	}
	if snapshot, err = h.fileAt(ctx, commit, snapshotFile); err == nil && revision != "" && len(snapshot) == 0 {
		err = fmt.Errorf("%q is no commit of the backup's branch %s", revision, snapshotBranch)
	}
	return theirs, snapshot, err
}

func (h *Home) restore(ctx context.Context, theirs map[string]git.Hash, b Backup, r Restored) error {
	for branch, tip := range theirs {
		c, prefix := checkout{h.shared.repo, h.dir}, ""
		if id, ok := strings.CutPrefix(branch, outsideBranches); ok {
			prefix = "restored/" + id + "/"
			c = checkout{git.Repo{Dir: c.repo.Dir, Branch: branch}, filepath.Join(h.dir, prefix)}
			r.Outside[id] = c.dir
			if err := os.MkdirAll(c.dir, 0o700); err != nil {
				return err
			}
		} else if branch != mainBranch {
			continue
		}
		conflicts, errPull := h.pull(ctx, c, tip, false)
		tree, err := c.repo.Tree(ctx, tip)
		_, errIndex := c.repo.Commit(ctx) // of nothing: it catches up an index that a kill left behind
		if err := errors.Join(errPull, err, errIndex); err != nil {
			return err
		}
		for _, conflict := range conflicts {
			h.report(b, conflict)
		}
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			if !stamp.Of(filepath.Join(c.dir, name)).Exists() {
				r.Omissions[unwritten] = append(r.Omissions[unwritten], prefix+name)
			}
		}
	}
	return nil
}
