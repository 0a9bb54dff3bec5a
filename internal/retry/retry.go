// Package retry spaces out the attempts at something that has failed.
package retry

import (
	"context"
	"iter"
	"time"
)

// Backoff is a delay that starts at First, and doubles with each failure up to Max.
type Backoff struct{ First, Max time.Duration }

// Delay returns the pause after a failure in a row, the first being 0.
func (b Backoff) Delay(failure int) time.Duration { return min(b.First<<min(failure, 20), b.Max) }

// Attempts counts from 0 until ctx ends, with a growing pause after each number.
func (b Backoff) Attempts(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := 0; ctx.Err() == nil && yield(n); n++ {
			_ = Sleep(ctx, b.Delay(n)) // the loop sees the context
		}
	}
}

// Sleep waits for d, and returns why ctx has ended, if it has.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
