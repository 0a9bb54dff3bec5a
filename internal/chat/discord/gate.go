package discord

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// window and windowLimit are Discord's limit for a bot.
	window      = time.Second
	windowLimit = 50
	// backgroundLimit is how full a window may get, counting expected replies,
	// before background requests wait.
	backgroundLimit = 20
	// transit is the longest that a request is assumed to take to reach Discord.
	transit = 250 * time.Millisecond
	// replyExpected is how long room is kept for the reply to a message.
	replyExpected = 2 * time.Second
	// headStart holds back background requests just after a message, which may
	// be the first of many.
	headStart = 50 * time.Millisecond
	// starved is when a background request stops waiting for expected replies.
	starved = 10 * time.Second
)

// gate keeps a bot's requests within Discord's global limit, replies first.
//
// A request holds a slot until a window after its answer, by when Discord has
// certainly counted it. So every slot can be used, wherever Discord's own
// window begins.
type gate struct {
	mu         sync.Mutex
	slots      [windowLimit]time.Time // when each is free again
	expected   []time.Time            // when each unanswered message was heard
	paused     time.Time
	urgent     []*waiter
	background []*waiter
	timer      *time.Timer
}

type waiter struct {
	from     time.Time // a background request goes no sooner
	admitted chan int
}

// enter waits for a slot. The caller calls leave once the answer has come.
func (g *gate) enter(ctx context.Context, background bool) (leave func(), err error) {
	w, queue := &waiter{from: time.Now(), admitted: make(chan int, 1)}, &g.urgent
	g.change(func() {
		if background {
			queue = &g.background
			if n := len(g.expected); n > 0 {
				w.from = later(w.from, g.expected[n-1].Add(headStart))
			}
		}
		*queue = append(*queue, w)
	})
	select {
	case slot := <-w.admitted:
		latest := time.Now().Add(transit)
		return func() {
			if now := time.Now(); now.Before(latest) {
				g.change(func() { g.slots[slot] = now.Add(window) })
			}
		}, nil
	case <-ctx.Done():
		g.change(func() { *queue = slices.DeleteFunc(*queue, func(other *waiter) bool { return other == w }) })
		return nil, ctx.Err()
	}
}

// heard keeps room for the reply to a message.
func (g *gate) heard() {
	g.change(func() { g.expected = append(g.expected[max(len(g.expected)-windowLimit, 0):], time.Now()) })
}

// replied gives up the room that was kept for one reply.
func (g *gate) replied() {
	g.change(func() { g.expected = g.expected[min(len(g.expected), 1):] })
}

// pause holds every request, as Discord asks with a global 429.
func (g *gate) pause(d time.Duration) {
	g.change(func() { g.paused = later(g.paused, time.Now().Add(d)) })
}

// change applies f, admits whoever may now go, and sets a timer if any are left.
func (g *gate) change(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
	now := time.Now()
	for len(g.expected) > 0 && now.Sub(g.expected[0]) >= replyExpected {
		g.expected = g.expected[1:]
	}
	for queue := g.next(now); queue != nil; queue = g.next(now) {
		slot := slices.IndexFunc(g.slots[:], func(free time.Time) bool { return !free.After(now) })
		g.slots[slot] = now.Add(transit + window)
		(*queue)[0].admitted <- slot
		*queue = (*queue)[1:]
	}
	if g.timer != nil {
		g.timer.Stop()
	}
	if len(g.urgent)+len(g.background) > 0 {
		g.timer = time.AfterFunc(g.nextChange(now), func() { g.change(func() {}) })
	}
}

// next returns the queue whose first waiter may go, or nil.
func (g *gate) next(now time.Time) *[]*waiter {
	used := 0
	for _, free := range g.slots {
		if free.After(now) {
			used++
		}
	}
	switch {
	case used == windowLimit || g.paused.After(now):
		return nil
	case len(g.urgent) > 0:
		return &g.urgent
	case len(g.background) == 0:
		return nil
	}
	waited := now.Sub(g.background[0].from)
	if waited < starved {
		used += len(g.expected)
	}
	if waited < 0 || used >= backgroundLimit {
		return nil
	}
	return &g.background
}

// nextChange returns how long the passing of time alone can change nothing.
func (g *gate) nextChange(now time.Time) time.Duration {
	moments := append(g.slots[:len(g.slots):len(g.slots)], g.paused)
	if len(g.expected) > 0 {
		moments = append(moments, g.expected[0].Add(replyExpected))
	}
	if len(g.background) > 0 {
		moments = append(moments, g.background[0].from, g.background[0].from.Add(starved))
	}
	wait := time.Hour
	for _, m := range moments {
		if m.After(now) {
			wait = min(wait, m.Sub(now))
		}
	}
	return wait
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
