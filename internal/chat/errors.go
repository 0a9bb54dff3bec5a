package chat

import (
	"errors"
	"time"
)

// ErrRefused marks a login that will fail until the owner changes something.
var ErrRefused = errors.New("login refused")

// Outcome says what a failed request did, and so what may follow it.
type Outcome int

// The outcomes.
const (
	// Unknown means that it may have taken effect.
	Unknown Outcome = iota
	// Later means that it did nothing, and may work after [Failure.Wait].
	Later
	// Gone means that the chat or thread no longer exists.
	Gone
	// Permanent means that it did nothing, and never will.
	Permanent
)

// Final reports whether trying again is of no use.
func (o Outcome) Final() bool { return o == Gone || o == Permanent }

// Failure is an adapter's classified error. Any other error counts as [Unknown].
// Its text is shown to the owner, so it says what to change and holds no secret.
type Failure struct {
	Outcome Outcome
	Wait    time.Duration
	Err     error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// Transient reports whether err is a failure that trying again may cure.
func Transient(err error) bool {
	outcome, _ := Classify(err)
	return err != nil && !outcome.Final()
}

// Is reports whether err is a failure with this outcome.
func (o Outcome) Is(err error) bool {
	outcome, _ := Classify(err)
	return err != nil && outcome == o
}

// Classify returns the outcome of a failed request, and how long to wait.
func Classify(err error) (Outcome, time.Duration) {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Outcome, f.Wait
	}
	return Unknown, 0
}
