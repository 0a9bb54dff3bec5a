package workspaces

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"justin/workspaces/internal/git"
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

// A signal wakes one goroutine. Raising it twice is the same as once.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// committer is the queue between turns and git.
type committer struct {
	// OnCommit, if set before [Home.Run], is given the reason when commits have stopped, and nil when they work.
	OnCommit func(error)

	wake, unpushed signal

	queueMu sync.Mutex
	queue   map[git.Repo][]git.Commit
}

func (c *committer) enqueue(repo git.Repo, commit git.Commit) {
	c.queueMu.Lock()
	defer c.queueMu.Unlock()
	if c.queue == nil {
		c.queue = map[git.Repo][]git.Commit{}
	}
	c.queue[repo] = append(c.queue[repo], commit)
	c.wake.raise()
}

// Run makes the queued commits until ctx ends, and then those that are left.
// It starts by creating the repository and committing what changed while
// justin was stopped. A failure is logged once and retried.
func (h *Home) Run(ctx context.Context) {
	// A commit that has begun gets the time that the last one does.
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(flushFor, cancel) })

	var (
		failures backoff
		hopeless bool // git is missing, so there is nothing to try again
		patrol   <-chan time.Time
	)
	h.sweepAll()
	h.wake.raise()
	for await(ctx, h.wake, patrol) && await(ctx, nil, time.After(gatherFor)) {
		patrol = nil
		for _, a := range h.areas() {
			if a.sweepDue.Swap(false) {
				a.sweep()
			}
			if a.patrol() {
				patrol = time.After(longCall - gatherFor)
			}
		}
		if h.idle() && (failures == 0 || hopeless) {
			continue
		}
		err := h.withGit(work, func() error { return nil })
		if failures.note(err) {
			h.logFailure(err)
		}
		hopeless = errors.Is(err, git.ErrMissing)
		if (err == nil || hopeless || failures == stoppedAfter) && ctx.Err() == nil && h.OnCommit != nil {
			h.OnCommit(err)
		}
		if err != nil && !hopeless {
			await(ctx, nil, time.After(failures.delay(time.Minute)))
			h.sweepAll() // what was queued during a merge must not be the last word
			h.wake.raise()
		}
	}
	if err := h.Flush(work); failures.note(err) {
		h.logFailure(err)
	}
}

func (h *Home) logFailure(err error) {
	slog.Warn("changes are saved but not committed", "error", h.redact(err.Error()))
}

// Ready returns what is plainly in the way of commits, if anything, and how to mend it.
func (h *Home) Ready(ctx context.Context) error {
	for _, c := range h.checkouts() {
		if !c.repo.Exists() {
			continue
		}
		if err := c.repo.Ready(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Flush commits what is queued and what people have changed, and waits for it.
func (h *Home) Flush(ctx context.Context) error {
	for {
		h.sweepAll()
		err := h.withGit(ctx, func() error { return nil })
		if err != nil || !slices.ContainsFunc(h.areas(), func(a *area) bool { return a.behind.Swap(false) }) {
			return err
		}
	}
}

// sweepAll also queues what running turns have changed so far.
func (h *Home) sweepAll() {
	for _, a := range h.areas() {
		a.mu.Lock()
		a.noticeOwner()
		a.queueOpen()
		a.mu.Unlock()
	}
}

func (c *committer) idle() bool {
	c.queueMu.Lock()
	defer c.queueMu.Unlock()
	return len(c.queue) == 0
}

// withGit makes the queued commits and then calls do, as the only writer of
// the home's repositories in any process.
func (h *Home) withGit(ctx context.Context, do func() error) error {
	unlock, err := h.lock(ctx, "git")
	if err != nil {
		return err
	}
	defer unlock()
	if err := h.drain(ctx); err != nil {
		return err
	}
	return do()
}

// lock excludes other goroutines and processes, and dies with this one.
func (h *Home) lock(ctx context.Context, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(h.dir, "state", name+".lock"))
	_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { lock.Close() }, err
}

// drain leaves in the queue what it could not commit.
func (h *Home) drain(ctx context.Context) (failure error) {
	h.queueMu.Lock()
	queue := h.queue
	h.queue = nil
	h.queueMu.Unlock()

	for repo, commits := range queue {
		err := h.commit(ctx, repo, commits...)
		if err == nil {
			continue
		}
		failure = err
		if !errors.Is(err, git.ErrMissing) { // without git the queue would only grow
			h.requeue(repo, commits)
		}
	}
	if failure != nil {
		return failure
	}
	return h.shared.repo.Init(ctx, neverCommitted)
}

func (c *committer) requeue(repo git.Repo, commits []git.Commit) {
	c.queueMu.Lock()
	defer c.queueMu.Unlock()
	if c.queue == nil {
		c.queue = map[git.Repo][]git.Commit{}
	}
	c.queue[repo] = append(commits, c.queue[repo]...)
}

func (h *Home) commit(ctx context.Context, repo git.Repo, commits ...git.Commit) error {
	if err := h.shared.repo.Init(ctx, neverCommitted); err != nil {
		return err
	}
	if err := repo.Init(ctx, ""); err != nil {
		return err
	}
	changed, err := repo.Commit(ctx, commits...)
	if changed && repo.Dir == h.shared.repo.Dir {
		h.unpushed.raise()
	}
	return err
}

// await waits for a signal or a timer, and returns false once ctx has ended.
func await(ctx context.Context, s signal, timer <-chan time.Time) bool {
	select {
	case <-ctx.Done():
	case <-s:
	case <-timer:
	}
	return ctx.Err() == nil
}

// backoff counts failures in a row.
type backoff int

// note records an outcome, and reports whether it is the first failure in a row.
func (b *backoff) note(err error) bool {
	*b++
	if err == nil {
		*b = 0
	}
	return *b == 1
}

func (b backoff) delay(longest time.Duration) time.Duration {
	return min(time.Second<<min(b, 20)/2, longest)
}
