// Package workers runs at most one worker for each key, and only while it has work.
package workers

import (
	"context"
	"slices"
	"sync"
)

// Work does some of a key's work, and reports whether there may be more. While
// it runs, poked signals that the key was woken again.
type Work[K comparable] func(ctx context.Context, key K, poked <-chan struct{}) (more bool, err error)

// Reserve keeps workers for some keys: so many of them may run at once however
// busy the others are, even past the limit. It belongs to one [Pool].
type Reserve struct {
	Size    func() int
	running int
}

// lane is a key that is queued or running.
type lane[K comparable] struct {
	key     K
	poked   chan struct{}
	reserve *Reserve // or nil
	running bool
}

// Pool gives keys their turns in the order in which they were woken.
type Pool[K comparable] struct {
	work  Work[K]
	limit func() int

	mu      sync.Mutex
	ctx     context.Context // nil until Run
	fail    context.CancelFunc
	failure error
	active  map[K]*lane[K]
	queue   []*lane[K]
	running int
	workers sync.WaitGroup
}

// New returns lanes of which at most limit() run at once, reserves aside.
func New[K comparable](limit func() int, work Work[K]) *Pool[K] {
	return &Pool[K]{work: work, limit: limit, active: map[K]*lane[K]{}}
}

// Wake makes sure that the key's work runs after this call.
func (l *Pool[K]) Wake(key K) { l.WakeWith(key, nil) }

// WakeWith is Wake for a key that may draw on a reserve until its work is done.
func (l *Pool[K]) WakeWith(key K, reserve *Reserve) {
	l.mu.Lock()
	defer l.mu.Unlock()
	k, known := l.active[key]
	if !known {
		k = &lane[K]{key: key, poked: make(chan struct{}, 1)}
		l.active[key], l.queue = k, append(l.queue, k)
	}
	select {
	case k.poked <- struct{}{}:
	default:
	}
	if k.reserve == nil && reserve != nil {
		if k.reserve = reserve; k.running {
			reserve.running++
		}
	}
	l.staff()
}

// Load is how busy the lanes are, as one key sees them.
type Load struct {
	Running, Waiting int
	Queued           bool // the key is among those that wait
}

// Load returns the present load.
func (l *Pool[K]) Load(key K) Load {
	l.mu.Lock()
	defer l.mu.Unlock()
	k, known := l.active[key]
	return Load{Running: l.running, Waiting: len(l.queue), Queued: known && !k.running}
}

// Full reports whether a key with no reserve that is woken now would have to wait.
func (l *Pool[K]) Full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.running+len(l.queue) >= l.limit()
}

// Run works until ctx ends or a worker fails, and waits for the workers.
func (l *Pool[K]) Run(ctx context.Context) error {
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	l.mu.Lock()
	l.ctx, l.fail = ctx, fail
	l.staff()
	l.mu.Unlock()

	<-ctx.Done()
	l.mu.Lock()
	l.queue = nil
	l.mu.Unlock()
	l.workers.Wait()
	return l.failure
}

func (l *Pool[K]) staff() {
	for l.ctx != nil && l.ctx.Err() == nil && len(l.queue) > 0 {
		next := 0
		if l.running >= l.limit() {
			if next = slices.IndexFunc(l.queue, (*lane[K]).reserved); next < 0 {
				return
			}
		}
		k := l.queue[next]
		l.queue = slices.Delete(l.queue, next, next+1)
		l.count(k, +1)
		l.workers.Go(func() { l.serve(k) })
	}
}

// reserved reports whether the lane's reserve has a worker for it.
func (k *lane[K]) reserved() bool { return k.reserve != nil && k.reserve.running < k.reserve.Size() }

// count notes that a lane has got a worker, or with -1 given it up.
func (l *Pool[K]) count(k *lane[K], workers int) {
	k.running = workers > 0
	l.running += workers
	if k.reserve != nil {
		k.reserve.running += workers
	}
}

func (l *Pool[K]) serve(k *lane[K]) {
	for {
		select {
		case <-k.poked: // the work is about to see whatever this was for
		default:
		}
		more, err := l.work(l.ctx, k.key, k.poked)
		if !l.again(k, more, err) {
			return
		}
	}
}

// again reports whether a worker should go on with its key. If not, its place
// goes to the next in the queue.
func (l *Pool[K]) again(k *lane[K], more bool, err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && l.ctx.Err() == nil {
		l.failure = err
		l.fail()
	}
	switch {
	case l.ctx.Err() != nil || !more && len(k.poked) == 0:
		delete(l.active, k.key)
	case len(l.queue) == 0:
		return true
	default:
		l.queue = append(l.queue, k)
	}
	l.count(k, -1)
	l.staff()
	return false
}
