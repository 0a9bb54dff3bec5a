package uplink

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"justin/internal/chat"
)

// An attempt that lasts as long as the longest delay was sound, and the delays start again.
const longestDelay = time.Minute

// Backoff is the pause after a number of failures in a row, the first being 0.
func Backoff(failures int, limit time.Duration) time.Duration {
	return min(250*time.Millisecond<<min(failures, 16), limit)
}

// Sleep waits for d, and returns why ctx has ended, if it has.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Retry repeats attempt until it succeeds, is refused, or ctx ends, and tells
// failed of each other failure.
func Retry(ctx context.Context, attempt func() error, failed func(error)) error {
	for failures := 0; ; failures++ {
		began := time.Now()
		err := attempt()
		if err == nil || errors.Is(err, chat.ErrRefused) || ctx.Err() != nil {
			return err
		}
		failed(err)
		if time.Since(began) >= longestDelay {
			failures = 0
		}
		_, asked := chat.Classify(err)
		delay := Backoff(failures, longestDelay)
		if err := Sleep(ctx, max(asked, delay/2+rand.N(delay/2))); err != nil {
			return err
		}
	}
}
