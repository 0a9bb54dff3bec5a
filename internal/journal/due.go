package journal

import (
	"context"
	"time"

	"justin/internal/wake"
)

// RunWhenDue commits act whenever the time that next returns has come, until ctx
// ends or the journal fails. It asks again when changed is raised, and after longest,
// as a timer stands still while the host sleeps. For the zero time it holds no timer.
func (j *Journal) RunWhenDue(ctx context.Context, changed wake.Signal, longest time.Duration, next func(*Tx) time.Time, act func(*Tx)) error {
	for ctx.Err() == nil {
		var timer <-chan time.Time
		switch due, err := View(j, next); {
		case err != nil:
			return err
		case due.IsZero():
		case due.After(time.Now()):
			timer = time.After(min(time.Until(due), longest))
		default:
			if err := j.Update(act); err != nil {
				return err
			}
			continue
		}
		select {
		case <-timer:
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}
