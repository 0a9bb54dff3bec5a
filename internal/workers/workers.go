// Package workers runs at most one worker for each key, and only while it has work.
package workers

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"justin/internal/wake"
)

// Work does some of a key's work, and reports whether there may be more. While
// it runs, woken signals that the key was woken again.
type Work[K comparable] func(ctx context.Context, key K, woken <-chan struct{}) (more bool, err error)

// Reserve keeps workers for some keys: so many of them may run at once however
// busy the others are, even past the limit. It belongs to one [Pool].
type Reserve struct {
	Size    func() int
	running int
}

// entry is a key that is queued or running.
type entry[K comparable] struct {
	key      K
	woken    wake.Signal
	reserve  *Reserve // or nil
	priority int
	running  bool
}

// Pool gives keys their turns by priority, and then in the order in which they were woken.
type Pool[K comparable] struct {
	work  Work[K]
	limit func() int

	mu      sync.Mutex
	ctx     context.Context // nil until Run
	fail    context.CancelFunc
	failure error
	active  map[K]*entry[K]
	queue   []*entry[K]
	running int
	workers sync.WaitGroup
}

// New returns a pool in which at most limit() keys run at once, reserves aside.
func New[K comparable](limit func() int, work Work[K]) *Pool[K] {
	return &Pool[K]{work: work, limit: limit, active: map[K]*entry[K]{}}
}

// Wake makes sure that the key's work runs after this call.
func (p *Pool[K]) Wake(key K) { p.WakeWith(key, nil, 0) }

// WakeWith is Wake for a key that has a priority, and may draw on a reserve until its work is done.
func (p *Pool[K]) WakeWith(key K, reserve *Reserve, priority int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	k, known := p.active[key]
	if !known {
		k = &entry[K]{key: key, woken: wake.NewSignal()}
		p.active[key], p.queue = k, append(p.queue, k)
	}
	k.priority = priority
	k.woken.Raise()
	if k.reserve == nil && reserve != nil {
		if k.reserve = reserve; k.running {
			reserve.running++
		}
	}
	p.startWorkers()
}

// Load is how busy the pool is, as one key sees it.
type Load struct {
	Running, Waiting int
	Queued           bool // the key is among those that wait
}

// Load returns the present load.
func (p *Pool[K]) Load(key K) Load {
	p.mu.Lock()
	defer p.mu.Unlock()
	k, known := p.active[key]
	return Load{Running: p.running, Waiting: len(p.queue), Queued: known && !k.running}
}

// Full reports whether a key with no reserve that is woken now would have to wait.
func (p *Pool[K]) Full() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.running+len(p.queue) >= p.limit()
}

// Run works until ctx ends or a worker fails, and waits for the workers.
func (p *Pool[K]) Run(ctx context.Context) error {
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	p.mu.Lock()
	p.ctx, p.fail = ctx, fail
	p.startWorkers()
	p.mu.Unlock()

	<-ctx.Done()
	p.mu.Lock()
	p.queue = nil
	p.mu.Unlock()
	p.workers.Wait()
	return p.failure
}

func (p *Pool[K]) startWorkers() {
	for p.ctx != nil && p.ctx.Err() == nil && len(p.queue) > 0 {
		next := slices.Index(p.queue, slices.MaxFunc(p.queue, func(a, b *entry[K]) int { return cmp.Compare(a.priority, b.priority) }))
		if p.running >= p.limit() {
			if next = slices.IndexFunc(p.queue, (*entry[K]).reserved); next < 0 {
				return
			}
		}
		k := p.queue[next]
		p.queue = slices.Delete(p.queue, next, next+1)
		p.count(k, +1)
		p.workers.Go(func() { p.serve(k) })
	}
}

// reserved reports whether the key's reserve has a worker for it.
func (k *entry[K]) reserved() bool { return k.reserve != nil && k.reserve.running < k.reserve.Size() }

// count notes that an entry has got a worker, or with -1 given it up.
func (p *Pool[K]) count(k *entry[K], workers int) {
	k.running = workers > 0
	p.running += workers
	if k.reserve != nil {
		k.reserve.running += workers
	}
}

// serve gives a key one turn. If it has more to do, it joins the end of the queue.
func (p *Pool[K]) serve(k *entry[K]) {
	select {
	case <-k.woken: // the work is about to see whatever this was for
	default:
	}
	more, err := p.work(p.ctx, k.key, k.woken)

	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && p.ctx.Err() == nil {
		p.failure = err
		p.fail()
	}
	if p.ctx.Err() == nil && (more || len(k.woken) > 0) {
		p.queue = append(p.queue, k)
	} else {
		delete(p.active, k.key)
	}
	p.count(k, -1)
	p.startWorkers()
}
