package retry_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/retry"
)

func TestAttemptsSlowDownToTheLimitAndEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		backoff, began := retry.Backoff{First: time.Second, Max: 5 * time.Second}, time.Now()
		var seconds []float64
		for range backoff.Attempts(ctx) {
			seconds = append(seconds, time.Since(began).Seconds())
		}
		if !slices.Equal(seconds, []float64{0, 1, 3, 7, 12, 17}) || time.Since(began) != 20*time.Second {
			t.Errorf("attempts at %v, over after %v", seconds, time.Since(began))
		}
		if got := backoff.Delay(1000); got != backoff.Max {
			t.Errorf("after many failures the delay is %v", got)
		}
	})
}
