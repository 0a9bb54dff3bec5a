// Package wake tells a goroutine that it has something to look at.
package wake

// Signal wakes one waiter. Raising it twice before it is noticed is raising it once.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise does not block.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
