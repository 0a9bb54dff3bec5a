package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"justin/workspaces/internal/git"
)

const (
	mainBranch = "main"

	pushAfter  = 10 * time.Second // lets a burst of changes share one push
	fetchEvery = 15 * time.Minute
	syncLimit  = 5 * time.Minute
	checkLimit = 30 * time.Second
	// reportAfter is how many failures in a row are more than a hiccup.
	reportAfter = 8
)

// ErrPublic means that anyone could read the backup.
var ErrPublic = errors.New("anyone can read that repository, so nothing is pushed to it; make it private, or use another")

// Backup is what a backup needs from the rest of the program. Any part may be nil.
type Backup struct {
	// GitHubToken reaches git in its environment only, and only github.com.
	GitHubToken func() string
	// Snapshot returns what [Restore] is to hand back: JSON of the open tickets
	// and reminders that everyone may see. Unchanged state must give the same
	// bytes. It masks its own secrets, as only it knows text from structure.
	Snapshot func(redact func(string) string) ([]byte, error)
	// Compare judges a snapshot against the one at the remote.
	Compare func(previous, next []byte) Succession
	// Report tells the owner of a conflict, or once of a lasting failure.
	Report func(problem string)
}

func (b Backup) remote(address string) (git.Remote, error) {
	if b.GitHubToken == nil {
		return git.ParseRemote(address, "")
	}
	return git.ParseRemote(address, b.GitHubToken())
}

func (h *Home) report(b Backup, problem string) {
	problem = h.redact(problem)
	slog.Warn(problem)
	if b.Report != nil {
		b.Report(problem)
	}
}

// remoteFile is not git's configuration, so that reading it takes no process.
func (h *Home) remoteFile() string { return filepath.Join(h.shared.repo.Dir, "justin-backup") }

// Remote returns where the home is backed up to, if anywhere.
func (h *Home) Remote() string {
	address, _ := os.ReadFile(h.remoteFile())
	return strings.TrimSpace(string(address))
}

// SetRemote makes a first backup to a git URL or path and, if that works, keeps
// it for [Home.BackUp]. An empty address turns the backup off.
func (h *Home) SetRemote(ctx context.Context, address string, b Backup) error {
	if address == "" {
		return os.RemoveAll(h.remoteFile())
	}
	remote, err := b.remote(address)
	if err != nil {
		return err
	}
	if err := h.sync(ctx, remote, b); err != nil {
		return err
	}
	return h.saveRemote(remote)
}

func (h *Home) saveRemote(remote git.Remote) error {
	defer h.unpushed.raise()
	return renameio.WriteFile(h.remoteFile(), []byte(remote.URL+"\n"), 0o600)
}

// SnapshotChanged has [Home.BackUp] push a new snapshot soon. It never blocks.
func (h *Home) SnapshotChanged() { h.unpushed.raise() }

// BackUp runs beside [Home.Run] until ctx ends. It syncs at the start, after
// commits and every 15 minutes, and backs off while that fails. With no remote
// it sets no timer; one set by another process is noticed at the next change.
func (h *Home) BackUp(ctx context.Context, b Backup) {
	var failures backoff
	var told bool
	for ctx.Err() == nil {
		if h.Remote() == "" {
			await(ctx, h.unpushed, nil)
			continue
		}
		err := h.Sync(ctx, b)
		failures.note(err)
		switch {
		case err == nil:
			told = false
			await(ctx, h.unpushed, time.After(fetchEvery))
		case ctx.Err() == nil:
			if !told && (failures >= reportAfter || errors.Is(err, ErrPublic)) {
				told = true
				h.report(b, fmt.Sprintf("The backup is failing, and is being retried: %v", err))
			}
			await(ctx, nil, time.After(failures.delay(fetchEvery)))
		}
		await(ctx, nil, time.After(pushAfter))
	}
}

// Sync takes in the edits made at the remote, and commits and pushes what is new here.
func (h *Home) Sync(ctx context.Context, b Backup) error {
	address := h.Remote()
	if address == "" {
		return errors.New("no backup is set up; run justin backup")
	}
	remote, err := b.remote(address)
	if err != nil {
		return err
	}
	return h.sync(ctx, remote, b)
}

// sync holds the lock on git only between its trips to the network, so that a
// slow remote holds up no commit.
func (h *Home) sync(ctx context.Context, remote git.Remote, b Backup) error {
	if err := h.Flush(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, syncLimit)
	defer cancel()
	unlock, err := h.lock(ctx, "backup")
	if err != nil {
		return err
	}
	defer unlock()

	repo := h.shared.repo
	theirs, err := h.fetch(ctx, remote)
	if err != nil {
		return err
	}
	updates, conflicts, err := h.pullAll(ctx, theirs)
	for _, conflict := range conflicts {
		h.report(b, conflict)
	}
	if err != nil {
		return err
	}
	if b.Snapshot != nil {
		update, err := h.nextSnapshot(ctx, theirs[snapshotBranch], b)
		if err != nil {
			return err
		} else if update.To != theirs[snapshotBranch] {
			updates = append(updates, update)
		}
	}
	if len(updates) == 0 {
		return nil
	}
	return repo.Push(ctx, remote, updates)
}

// fetch gets the branches of a remote that is private. It needs the backup's lock.
func (h *Home) fetch(ctx context.Context, remote git.Remote) (map[string]git.Hash, error) {
	if public, err := h.shared.repo.IsPublic(ctx, remote); public {
		return nil, ErrPublic
	} else if err != nil {
		return nil, fmt.Errorf("check that the remote is private: %w", err)
	}
	return h.shared.repo.Fetch(ctx, remote)
}

// CheckRemote says why the backup cannot be used, and changes no file on either side.
func (h *Home) CheckRemote(ctx context.Context, b Backup) error {
	remote, err := b.remote(h.Remote())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	unlock, err := h.lock(ctx, "backup")
	if err != nil {
		return err
	}
	defer unlock()
	_, err = h.fetch(ctx, remote)
	return err
}

// pullAll merges each shared branch, and returns those that are then ahead.
func (h *Home) pullAll(ctx context.Context, theirs map[string]git.Hash) (ahead []git.Update, conflicts []string, err error) {
	h.sweepAll()
	defer h.sweepAll() // so that no turn is credited with what came in
	err = h.withGit(ctx, func() error {
		for _, c := range h.sharedCheckouts() {
			branch := cmp.Or(c.repo.Branch, mainBranch)
			isBackup := branch == mainBranch && theirs[snapshotBranch] != ""
			clashes, err := h.pull(ctx, c, theirs[branch], isBackup)
			conflicts = append(conflicts, clashes...)
			if err != nil {
				return err
			}
			tip, err := c.repo.Tip(ctx)
			if err != nil {
				return err
			} else if tip == theirs[branch] {
				continue
			}
			// Only a person's own commits can have done this. In a workspace's branch the names mean nothing.
			if leaks, err := c.repo.EverHeld(ctx, tip, ".env", "state", "team/*/members/*"); err != nil {
				return err
			} else if leaks && branch == mainBranch {
				return errors.New("the home's history holds .env, state/ or a member's files, so it is not pushed; remove them from the history")
			}
			ahead = append(ahead, git.Update{Branch: branch, To: tip})
		}
		return nil
	})
	return ahead, conflicts, err
}
