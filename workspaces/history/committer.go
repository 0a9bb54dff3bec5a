package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"justin/internal/disk"
	"justin/internal/retry"
	"justin/workspaces/internal/git"
	"justin/workspaces/internal/homedir"
)

const (
	// gatherFor lets a burst of turns share one run of git.
	gatherFor = 200 * time.Millisecond
	// flushFor bounds the last commit of a process that is stopping.
	flushFor = 2 * time.Second
	// stoppedAfter is how many failures in a row are more than a person's git command passing by.
	stoppedAfter = 3
	// neverCommitted protects the home from a person's own "git add -A".
	neverCommitted = ".env\n/state/\n/team/*/members/\n"
)

// Committed receives after commits to the home's own repository. It is for one reader.
func (s *Store) Committed() <-chan struct{} { return s.committed }

// enqueue keeps its commits together: all are made, or none.
func (s *Store) enqueue(repo git.Repo, commits ...git.Commit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue[repo] = append(s.queue[repo], commits...)
	s.wake.Raise()
}

// Run makes the queued commits until ctx ends, and then those that are left.
// It starts by creating the repository and committing what changed while
// justin was stopped. A failure is logged once and retried.
func (s *Store) Run(ctx context.Context) {
	// A commit that has begun gets the time that the last one does.
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(flushFor, cancel) })

	failures := 0 // in a row
	note := func(err error) {
		if failures++; err == nil {
			failures = 0
		} else if failures == 1 {
			slog.Warn("changes are saved but not committed", "error", s.disk.Redact(err.Error()))
		}
	}
	var patrol <-chan time.Time
	s.Sweep()
	s.wake.Raise()
	for {
		select {
		case <-s.wake:
		case <-patrol:
		case <-ctx.Done():
		}
		if retry.Sleep(ctx, gatherFor) != nil {
			break
		}
		patrol = nil
		for _, f := range s.folders() {
			if f.patrol() {
				patrol = time.After(longCall - gatherFor)
			}
		}
		if s.idle() {
			continue
		}
		err := s.WithGit(work, nil)
		note(err)
		again := err != nil && !errors.Is(err, git.ErrMissing)
		if (!again || failures == stoppedAfter) && ctx.Err() == nil && s.OnCommit != nil {
			s.OnCommit(err)
		}
		if again {
			_ = retry.Sleep(ctx, retry.Backoff{First: time.Second, Max: time.Minute}.Delay(failures-1)) // the loop sees the context
			s.Sweep()                                                                                   // what was queued during a merge must not be the last word
			s.enqueue(s.shared.repo)
		}
	}
	note(s.Flush(work))
}

func (s *Store) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue) == 0
}

// Ready returns what is plainly in the way of commits, if anything, and how to mend it.
func (s *Store) Ready(ctx context.Context) error {
	for _, c := range s.Checkouts(true) {
		if !c.Repo.Exists() {
			continue
		} else if err := c.Repo.Ready(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Flush commits what is queued and what people have changed, and waits for it.
func (s *Store) Flush(ctx context.Context) error {
	for {
		s.Sweep()
		err := s.WithGit(ctx, nil)
		if err != nil || !slices.ContainsFunc(s.folders(), func(f *Folder) bool { return f.behind.Swap(false) }) {
			return err
		}
	}
}

// Sweep queues what people, and running turns, have changed so far.
func (s *Store) Sweep() {
	for _, f := range s.folders() {
		f.mu.Lock()
		f.recordUnclaimed()
		f.queueOpen()
		f.mu.Unlock()
	}
}

func (s *Store) commit(ctx context.Context, repo git.Repo, commits ...git.Commit) error {
	if err := s.shared.repo.Init(ctx, neverCommitted); err != nil {
		return err
	}
	if err := repo.Init(ctx, ""); err != nil {
		return err
	}
	changed, err := repo.Commit(ctx, commits...)
	if changed && repo.Dir == s.shared.repo.Dir {
		s.committed.Raise()
	}
	return err
}

// WithGit makes the queued commits and then calls do, if there is one, as the
// only writer of the home's repositories in any process.
func (s *Store) WithGit(ctx context.Context, do func() error) (failure error) {
	unlock, err := disk.Lock(ctx, homedir.LockFile(s.disk.Dir, "git"))
	if err != nil {
		return err
	}
	defer unlock()
	s.mu.Lock()
	queue := s.queue
	s.queue = map[git.Repo][]git.Commit{}
	s.mu.Unlock()

	for repo, commits := range queue {
		err := s.commit(ctx, repo, commits...)
		failure = cmp.Or(err, failure)
		if err != nil && !errors.Is(err, git.ErrMissing) { // without git the queue would only grow
			s.mu.Lock()
			s.queue[repo] = append(commits, s.queue[repo]...)
			s.mu.Unlock()
		}
	}
	if failure == nil {
		failure = s.shared.repo.Init(ctx, neverCommitted)
	}
	if failure != nil || do == nil {
		return failure
	}
	return do()
}
