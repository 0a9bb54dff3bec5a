package fallback

import (
	"slices"
	"sync"
	"time"

	"justin/internal/model"
)

const (
	firstCoolDown = time.Minute
	maxCoolDown   = 8 * time.Minute
)

// health is what recent calls have shown about a model.
type health struct {
	mu        sync.Mutex
	last      fault
	coolDown  time.Duration
	until     time.Time   // other models are preferred
	notBefore time.Time   // the provider asked to be left alone
	announced []model.Ref // the fallbacks, since the model last answered
}

func (h *health) cooling() (last fault, notBefore time.Time, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	return h.last, h.notBefore, now.Before(h.until) || now.Before(h.notBefore)
}

// fail starts a cool-down, longer each time. Failures during one count once.
func (h *health) fail(f fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if !now.Before(h.until) {
		h.coolDown = min(max(2*h.coolDown, firstCoolDown), maxCoolDown)
		h.until = now.Add(h.coolDown)
	}
	h.last = f
	if at := now.Add(f.wait); at.After(h.notBefore) {
		h.notBefore = at
	}
}

func (h *health) recover() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.coolDown, h.until, h.announced = 0, time.Time{}, nil
}

// announce reports whether it is news that a fallback has taken over.
func (h *health) announce(fallback model.Ref) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.announced, fallback) {
		return false
	}
	h.announced = append(h.announced, fallback)
	return true
}
