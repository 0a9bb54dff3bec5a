package api

import (
	"context"
	"slices"
	"sync"
	"time"

	"justin/internal/retry"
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
	// recheck is how often a background request looks for room. It also waits so
	// long after a message, which may be the first of many.
	recheck = 50 * time.Millisecond
	// starved is when a background request stops waiting for expected replies.
	starved = 10 * time.Second
)

// gate keeps a bot's requests within Discord's global limit, replies first.
//
// A request holds a slot until a window after its answer, by when Discord has
// certainly counted it. A token bucket would not do: within one of Discord's
// windows it lets through both its burst and its refill.
type gate struct {
	slots chan struct{}

	mu       sync.Mutex
	expected []time.Time // when each unanswered message was heard
	paused   time.Time
}

func newGate() *gate { return &gate{slots: make(chan struct{}, windowLimit)} }

// enter waits for a slot. The caller calls leave once the answer has come.
func (g *gate) enter(ctx context.Context, background bool) (leave func(), err error) {
	if background {
		for began := time.Now(); !g.takeSpare(began); {
			if err := retry.Sleep(ctx, recheck); err != nil {
				return nil, err
			}
		}
	} else {
		select {
		case g.slots <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	for wait := g.pause(0); wait > 0; wait = g.pause(0) {
		if err := retry.Sleep(ctx, wait); err != nil {
			<-g.slots
			return nil, err
		}
	}
	leave = sync.OnceFunc(func() { time.AfterFunc(window, func() { <-g.slots }) })
	time.AfterFunc(transit, leave)
	return leave, nil
}

// takeSpare takes a slot for a background request, if replies can do without it.
func (g *gate) takeSpare(waitingSince time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expected = slices.DeleteFunc(g.expected, func(heard time.Time) bool { return time.Since(heard) >= replyExpected })
	n, waited := len(g.expected), time.Since(waitingSince)
	if waited >= starved {
		n = 0
	}
	if len(g.slots)+n >= backgroundLimit || n > 0 && max(waited, time.Since(g.expected[n-1])) < recheck {
		return false
	}
	select {
	case g.slots <- struct{}{}:
		return true
	default:
		return false
	}
}

// Heard keeps room for the reply to a message.
func (g *gate) Heard() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expected = append(g.expected[max(len(g.expected)-windowLimit, 0):], time.Now())
}

// Replied gives up the room that was kept for one reply.
func (g *gate) Replied() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.expected = g.expected[min(len(g.expected), 1):]
}

// pause holds every request for at least d, as Discord asks with a global 429,
// and returns for how long they are held.
func (g *gate) pause(d time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	d = max(d, time.Until(g.paused))
	g.paused = time.Now().Add(d)
	return d
}
