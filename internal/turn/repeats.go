package turn

import (
	"crypto/sha256"
	"fmt"
	"time"

	"justin/internal/model"
)

const (
	// A call that brings nothing new is warned of at the warnAt-th time, and ends the turn at the stopAt-th.
	warnAt, stopAt = 3, 6
	// minWait is how long a call must take to count as waiting for something, as in honest polling.
	minWait = time.Second
)

// repeats notices a model that goes round in circles, with one call or several
// in rotation. Any new result, or any wait, is progress and restarts the count.
type repeats struct {
	seen       map[[sha256.Size]byte]sighting // by the hash of a call and its result
	progressed int                            // the last step that made progress
	began      time.Time                      // of the current call
	stuck      error                          // set if the turn should end
}

// A sighting is when a call last gave the same result, and how often it has since the last progress.
type sighting struct{ step, times int }

func newRepeats() repeats { return repeats{seen: map[[sha256.Size]byte]sighting{}} }

// note counts a call's result, and returns what the model should be told with it.
func (r *repeats) note(step int, call model.Call, result model.Message) (warning string) {
	if result.Failed {
		call.Args = "" // other arguments that fail in the same words are no progress
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %s %s", call.Tool, call.Args, result.Text, result.Media))
	last, known := r.seen[key]
	if !known || !result.Failed && time.Since(r.began) >= minWait {
		r.progressed, r.stuck = step, nil
	}
	if last.step < r.progressed {
		last.times = 0
	}
	if last.step != step {
		last = sighting{step, last.times + 1}
	}
	r.seen[key] = last
	if last.times >= stopAt {
		r.stuck = Limit{fmt.Errorf("the model called %.40q %d times with the same result. Write here to say how to go on", call.Tool, last.times)}
	}
	if last.times < warnAt {
		return ""
	}
	return fmt.Sprintf("\n[The same result %d times now; at %d your turn is stopped. "+
		"Try another way, or say what is wrong. If you are waiting for something, sleep between looks or end your turn.]", last.times, stopAt)
}
