package uplink

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"justin/internal/chat"
	"justin/internal/retry"
)

// An attempt that lasts as long as the longest delay was sound, and the delays start again.
var backoff = retry.Backoff{First: 250 * time.Millisecond, Max: time.Minute}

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
		if time.Since(began) >= backoff.Max {
			failures = 0
		}
		_, asked := chat.Classify(err)
		delay := backoff.Delay(failures)
		if err := retry.Sleep(ctx, max(asked, delay/2+rand.N(delay/2))); err != nil {
			return err
		}
	}
}
