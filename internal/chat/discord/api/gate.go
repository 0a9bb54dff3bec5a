package api

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"justin/internal/retry"
)

const (
	// window and windowLimit are Discord's limit for a bot.
	window      = time.Second
	windowLimit = 50
	// backgroundLimit is how full a window may get before background requests wait.
	backgroundLimit = 20
	// transit is the longest that a request is assumed to take to reach Discord.
	transit = 250 * time.Millisecond
	// recheck is how often a background request looks for room.
	recheck = 50 * time.Millisecond
)

// gate keeps a bot's requests within Discord's global limit and each route's
// own, replies first.
//
// A request holds a slot until a window after its answer, by when Discord has
// certainly counted it. A token bucket would not do: within one of Discord's
// windows it lets through both its burst and its refill.
type gate struct {
	slots chan struct{}

	mu      sync.Mutex
	paused  time.Time
	buckets map[string]bucket // by route
}

// bucket is what Discord last said about a route's limit.
type bucket struct {
	remaining int
	reset     time.Time
}

func newGate() *gate {
	return &gate{slots: make(chan struct{}, windowLimit), buckets: map[string]bucket{}}
}

// enter waits for a slot. The caller calls leave once the answer has come.
func (g *gate) enter(ctx context.Context, background bool) (leave func(), err error) {
	if background {
		for !g.takeSpare() {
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
func (g *gate) takeSpare() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.slots) >= backgroundLimit {
		return false
	}
	select {
	case g.slots <- struct{}{}:
		return true
	default:
		return false
	}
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

// routeOf names a request's bucket. Discord counts by channel or server, which
// is a path's first ID, and not by the message or person that follows.
func routeOf(method, path string) string {
	path, _, _ = strings.Cut(path, "?")
	parts := strings.Split(path, "/")
	for i := 3; i < len(parts); i++ {
		if ParseID(parts[i]) != 0 {
			parts[i] = "*"
		}
	}
	return method + strings.Join(parts, "/")
}

// spend uses one request of a route's, or says how long to wait for one.
// Background requests leave the last for a reply.
func (g *gate) spend(route string, background bool) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	state := g.buckets[route]
	wait := time.Until(state.reset)
	switch {
	case wait <= 0:
		return 0
	case state.remaining <= 0, state.remaining == 1 && background:
		return wait
	}
	state.remaining--
	g.buckets[route] = state
	return 0
}

// readBucket takes a route's state from a response.
func (g *gate) readBucket(route string, h http.Header) {
	if remaining, err := strconv.Atoi(h.Get("X-Ratelimit-Remaining")); err == nil {
		g.setBucket(route, remaining, seconds(h.Get("X-Ratelimit-Reset-After")))
	}
}

func (g *gate) setBucket(route string, remaining int, reset time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(g.buckets, func(_ string, state bucket) bool { return state.reset.Before(now) })
	g.buckets[route] = bucket{remaining, now.Add(reset)}
}

// seconds reads a decimal number of seconds; anything else is zero.
func seconds(text string) time.Duration {
	d, _ := time.ParseDuration(text + "s")
	return d
}
