package workers_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/workers"
)

// desk has lanes whose work lasts until the test finishes it.
type desk struct {
	*workers.Pool[string]
	t     *testing.T
	stop  context.CancelFunc
	ended chan error

	mu      sync.Mutex
	limit   int
	started []string
	working map[string]job
}

type job struct {
	poked  <-chan struct{}
	finish chan result
}

type result struct {
	more bool
	err  error
}

func scenario(t *testing.T, limit int, play func(d *desk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := &desk{t: t, limit: limit, working: map[string]job{}, ended: make(chan error, 1)}
		d.Pool = workers.New(func() int { return d.limit }, d.work)
		play(d)
	})
}

func (d *desk) run() {
	ctx, stop := context.WithCancel(d.t.Context())
	d.stop = stop
	go func() { d.ended <- d.Run(ctx) }()
	synctest.Wait()
}

func (d *desk) work(ctx context.Context, key string, poked <-chan struct{}) (bool, error) {
	j := job{poked, make(chan result)}
	d.mu.Lock()
	d.started = append(d.started, key)
	d.working[key] = j
	d.mu.Unlock()
	select {
	case r := <-j.finish:
		return r.more, r.err
	case <-ctx.Done():
		return true, ctx.Err()
	}
}

func (d *desk) wake(keys ...string) {
	for _, key := range keys {
		d.Wake(key)
		synctest.Wait()
	}
}

func (d *desk) finish(key string, r result) {
	d.working[key].finish <- r
	synctest.Wait()
}

// starts checks whose work has begun since the last check.
func (d *desk) starts(want string) {
	d.t.Helper()
	if got := strings.Join(d.started, " "); got != want {
		d.t.Fatalf("started %q, want %q", got, want)
	}
	d.started = nil
}

func TestKeysWaitForRunAndThenGoInOrder(t *testing.T) {
	scenario(t, 1, func(d *desk) {
		d.wake("a", "b", "a", "c")
		d.starts("")
		d.run()
		for _, key := range []string{"a", "b", "c"} {
			d.starts(key)
			d.finish(key, result{})
		}
		d.starts("")
	})
}

func TestAWakeDuringWorkIsNeitherLostNorDoubled(t *testing.T) {
	scenario(t, 4, func(d *desk) {
		d.run()
		d.wake("a", "a", "a")
		d.starts("a")
		d.finish("a", result{})
		d.starts("a")
		d.finish("a", result{})
		d.starts("")
		d.wake("a")
		d.starts("a")
	})
}

func TestWorkThatTakesItsPokeIsNotRunAgain(t *testing.T) {
	scenario(t, 1, func(d *desk) {
		d.run()
		d.wake("a", "a")
		<-d.working["a"].poked
		d.finish("a", result{})
		d.starts("a")
	})
}

func TestABusyKeyGivesWay(t *testing.T) {
	scenario(t, 1, func(d *desk) {
		d.run()
		d.wake("a", "b")
		d.finish("a", result{more: true})
		d.finish("b", result{})
		d.finish("a", result{more: true})
		d.starts("a b a a")
	})
}

func TestTheLimitIsReadAfresh(t *testing.T) {
	scenario(t, 2, func(d *desk) {
		d.run()
		d.wake("a", "b", "c")
		d.starts("a b")
		d.limit = 1
		d.finish("a", result{})
		d.starts("")
		d.finish("b", result{})
		d.starts("c")
		d.limit = 2
		d.wake("d")
		d.starts("d")
	})
}

func TestAFailureEndsEverything(t *testing.T) {
	scenario(t, 2, func(d *desk) {
		failure := errors.New("the disk is full")
		d.run()
		d.wake("a", "b", "c")
		d.finish("a", result{err: failure})
		if err := <-d.ended; !errors.Is(err, failure) {
			t.Errorf("Run returned %v", err)
		}
		d.wake("d")
		d.starts("a b")
	})
}

func TestStoppingIsNoFailure(t *testing.T) {
	scenario(t, 1, func(d *desk) {
		d.run()
		d.wake("a", "b")
		d.stop()
		if err := <-d.ended; err != nil {
			t.Error(err)
		}
		d.starts("a")
	})
}

func TestRunWaitsForItsWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		finished := false
		l := workers.New(func() int { return 1 }, func(context.Context, int, <-chan struct{}) (bool, error) {
			stop()
			time.Sleep(time.Minute)
			finished = true
			return false, nil
		})
		l.Wake(1)
		if err := l.Run(ctx); err != nil || !finished {
			t.Errorf("Run returned %v with the work finished: %v", err, finished)
		}
	})
}
