package board

import (
	"io"
	"net/http"
	"sync"

	"justin/internal/journal"
)

// watchers are the pages that are open.
type watchers struct {
	subscribe sync.Once
	mu        sync.Mutex
	open      map[chan struct{}]bool
}

// add returns a signal of each commit that changes a conversation.
func (ws *watchers) add(j *journal.Journal) (changed chan struct{}, remove func()) {
	ws.subscribe.Do(func() {
		ws.open = map[chan struct{}]bool{}
		j.Subscribe(ws.hear)
	})
	changed = make(chan struct{}, 1)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.open[changed] = true
	return changed, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.open, changed)
	}
}

func (ws *watchers) hear(journal.Event) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for changed := range ws.open {
		notify(changed)
	}
}

// stream tells a page each time that it may be out of date, and once at the
// start. An event says no more than that, so one stands for any that were missed.
func (s *site) stream(w http.ResponseWriter, r *http.Request) error {
	changed, remove := s.watchers.add(s.Journal)
	defer remove()
	go func() {
		_ = s.Accounts.Until(r.Context(), func() bool { notify(changed); return false }) // until the page goes
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		select {
		case <-changed:
			_, _ = io.WriteString(w, "retry: 1000\ndata: changed\n\n") // if it fails, the context ends
			_ = http.NewResponseController(w).Flush()
		case <-r.Context().Done():
			return nil
		}
	}
}
