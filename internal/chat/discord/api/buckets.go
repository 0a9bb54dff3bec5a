package api

import (
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// buckets holds what Discord last said about each route's own limit.
type buckets struct {
	mu      sync.Mutex
	byRoute map[string]bucket
}

type bucket struct {
	remaining int
	reset     time.Time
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

// take spends one request of a route's, or says how long to wait for one.
// Background requests leave the last for a reply.
func (b *buckets) take(route string, background bool) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.byRoute[route]
	wait := time.Until(state.reset)
	switch {
	case wait <= 0:
		return 0
	case state.remaining <= 0, state.remaining == 1 && background:
		return wait
	}
	state.remaining--
	b.byRoute[route] = state
	return 0
}

// read takes a route's state from a response.
func (b *buckets) read(route string, h http.Header) {
	if remaining, err := strconv.Atoi(h.Get("X-Ratelimit-Remaining")); err == nil {
		b.set(route, remaining, seconds(h.Get("X-Ratelimit-Reset-After")))
	}
}

func (b *buckets) set(route string, remaining int, reset time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(b.byRoute, func(_ string, state bucket) bool { return state.reset.Before(now) })
	b.byRoute[route] = bucket{remaining, now.Add(reset)}
}

// seconds reads a decimal number of seconds; anything else is zero.
func seconds(text string) time.Duration {
	d, _ := time.ParseDuration(text + "s")
	return d
}
