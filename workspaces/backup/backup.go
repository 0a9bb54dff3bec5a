// Package backup keeps a home's history in step with a private git remote, with
// a snapshot of the journal on a branch of its own, and restores a home from there.
package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"justin/internal/disk"
	"justin/internal/retry"
	"justin/workspaces/history"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/homedir"
)

const (
	mainBranch = "main"

	gatherFor  = 3 * time.Second  // lets accounts log in first, and a burst of changes share one snapshot
	pushAfter  = 10 * time.Second // lets a burst of changes share one push
	fetchEvery = 15 * time.Minute
	syncLimit  = 5 * time.Minute
	checkLimit = 30 * time.Second
	// reportAfter is how many failures in a row are more than a hiccup.
	reportAfter = 8
)

// ErrPublic means that anyone could read the backup.
var ErrPublic = errors.New("anyone can read that repository, so nothing is pushed to it; make it private, or use another")

// Backup is a home's backup. Every field must be set.
type Backup struct {
	History *history.Store
	Redact  func(string) string
	// GitHubToken reaches git in its environment only, and only github.com.
	GitHubToken func() string
	// Snapshot returns what [Backup.Restore] is to hand back: JSON of the open tickets
	// and reminders that everyone may see. Unchanged state must give the same
	// bytes. It masks its own secrets, as only it knows text from structure.
	Snapshot func() ([]byte, error)
	// Compare judges a snapshot against the one at the remote.
	Compare func(previous, next []byte) Succession
	// Report tells the owner of a conflict, or once of a lasting failure.
	Report func(problem string)
}

func (b Backup) repo() git.Repo { return git.Repo{Dir: filepath.Join(b.History.Dir(), ".git")} }

func (b Backup) report(format string, args ...any) {
	problem := b.Redact(fmt.Sprintf(format, args...))
	slog.Warn(problem)
	b.Report(problem)
}

// remoteFile is not git's configuration, so that reading it takes no process.
func (b Backup) remoteFile() string { return filepath.Join(b.repo().Dir, "justin-backup") }

// Remote returns where the home is backed up to, if anywhere.
func (b Backup) Remote() string {
	address, _ := os.ReadFile(b.remoteFile())
	return strings.TrimSpace(string(address))
}

// SetRemote makes a first backup to a git URL or path and, if that works, keeps
// it for [Backup.Run]. An empty address turns the backup off.
func (b Backup) SetRemote(ctx context.Context, address string) error {
	if address == "" {
		return os.RemoveAll(b.remoteFile())
	}
	return b.sync(ctx, address, b.saveRemote)
}

func (b Backup) saveRemote(remote git.Remote) error {
	return disk.Save(b.remoteFile(), remote.URL+"\n")
}

// Run syncs at the start, after commits, when the snapshot differs after a
// signal on changed, and every 15 minutes. It backs off while that fails. With
// no remote it sets no timer; one set later is noticed at the next change.
func (b Backup) Run(ctx context.Context, changed <-chan struct{}) {
	failures, reported := 0, false
	for pause := gatherFor; retry.Sleep(ctx, pause) == nil; {
		if b.Remote() == "" {
			b.awaitChange(ctx, changed, nil, nil)
			continue
		}
		last, _ := b.Snapshot() // Sync meets the same error
		err := b.Sync(ctx)
		if pause = pushAfter; err == nil {
			failures, reported = 0, false
			b.awaitChange(ctx, changed, last, time.After(fetchEvery))
			continue
		}
		pause += retry.Backoff{First: time.Second, Max: fetchEvery}.Delay(failures)
		if failures++; !reported && ctx.Err() == nil && (failures >= reportAfter || errors.Is(err, ErrPublic)) {
			reported = true
			b.report("The backup is failing, and is being retried: %v", err)
		}
	}
}

// awaitChange returns at a commit, at the timeout, or once the snapshot is no
// longer last. Without a last one it takes none.
func (b Backup) awaitChange(ctx context.Context, changed <-chan struct{}, last []byte, timeout <-chan time.Time) {
	for now := last; bytes.Equal(now, last); now, _ = b.Snapshot() {
		select {
		case <-changed:
			if last != nil && retry.Sleep(ctx, gatherFor) == nil {
				continue
			}
		case <-b.History.Committed():
		case <-timeout:
		case <-ctx.Done():
		}
		return
	}
}

// Sync takes in the edits made at the remote, and commits and pushes what is new here.
func (b Backup) Sync(ctx context.Context) error {
	if b.Remote() == "" {
		return errors.New("no backup is set up; run justin backup")
	}
	return b.sync(ctx, b.Remote(), func(git.Remote) error { return nil })
}

// sync holds the lock on git only between its trips to the network, so that a
// slow remote holds up no commit.
func (b Backup) sync(ctx context.Context, address string, done func(git.Remote) error) error {
	if err := b.History.Flush(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, syncLimit)
	defer cancel()
	return b.fetch(ctx, address, func(remote git.Remote, theirs map[string]git.Hash) error {
		updates, err := b.pullAll(ctx, theirs)
		if err != nil {
			return err
		}
		if update, err := b.nextSnapshot(ctx, theirs[snapshotBranch]); err != nil {
			return err
		} else if update.To != theirs[snapshotBranch] {
			updates = append(updates, update)
		}
		if err := b.repo().Push(ctx, remote, updates); err != nil {
			return err
		}
		return done(remote)
	})
}

// fetch gives use the branches of a remote that is private, while no other process fetches.
func (b Backup) fetch(ctx context.Context, address string, use func(git.Remote, map[string]git.Hash) error) error {
	remote, err := git.ParseRemote(address, b.GitHubToken())
	if err != nil {
		return err
	}
	unlock, err := disk.Lock(ctx, homedir.LockFile(b.History.Dir(), "backup"))
	if err != nil {
		return err
	}
	defer unlock()
	if public, err := b.repo().IsPublic(ctx, remote); public {
		return ErrPublic
	} else if err != nil {
		return fmt.Errorf("check that the remote is private: %w", err)
	}
	theirs, err := b.repo().Fetch(ctx, remote)
	if err != nil {
		return err
	}
	return use(remote, theirs)
}

// Check says why the backup cannot be used, and changes no file on either side.
func (b Backup) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	return b.fetch(ctx, b.Remote(), func(git.Remote, map[string]git.Hash) error { return nil })
}

// pullAll merges each shared branch, and returns those that are then ahead.
func (b Backup) pullAll(ctx context.Context, theirs map[string]git.Hash) (ahead []git.Update, err error) {
	b.History.Sweep()
	defer b.History.Sweep() // so that no turn is credited with what came in
	err = b.History.WithGit(ctx, func() error {
		for _, c := range b.History.Checkouts(false) {
			branch := cmp.Or(c.Repo.Branch, mainBranch)
			isBackup := branch == mainBranch && theirs[snapshotBranch] != ""
			conflicts, err := b.History.Pull(ctx, c, theirs[branch], isBackup)
			for _, conflict := range conflicts {
				b.report("%s", conflict)
			}
			if err != nil {
				return err
			}
			tip, err := c.Repo.Tip(ctx)
			if err != nil {
				return err
			} else if tip == theirs[branch] {
				continue
			}
			// Only a person's own commits can have done this. In a workspace's branch the names mean nothing.
			if leaks, err := c.Repo.EverHeld(ctx, tip, ".env", "state", "team/*/members/*"); err != nil {
				return err
			} else if leaks && branch == mainBranch {
				return errors.New("the home's history holds .env, state/ or a member's files, so it is not pushed; remove them from the history")
			}
			ahead = append(ahead, git.Update{Branch: branch, To: tip})
		}
		return nil
	})
	return ahead, err
}
