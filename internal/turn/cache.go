package turn

import (
	"slices"
	"time"

	"justin/internal/journal"
	"justin/internal/model"
)

// lastRequest is what is known of a conversation's last request. It is not
// stored: to lose it costs at most one cache miss.
type lastRequest struct {
	at     time.Time
	memory memoryLayout
	// drift is how many bytes the provider's count of tokens was above the estimate.
	drift int
	// caches is set once the provider has reported a use of its cache, and missed
	// if it then had nothing for the start of a turn that the clock took for warm.
	caches, missed bool
}

// recall finds the last request before a turn, and lays out the memory to match it.
func (t *run) recall() {
	entries, at := t.segment.Entries, time.Now()
	if len(entries) > 0 {
		at = entries[len(entries)-1].At
	}
	last, known := t.requests.LoadOrStore(t.turn.Conversation.ID, lastRequest{at: at})
	if t.sent = last.(lastRequest); t.idle() || len(entries) == 0 {
		t.sent.memory, t.sent.drift = memoryLayout{}, 0
	}
	t.sent.memory = t.sent.memory.next(t.plan.Memory, entries)
	if !known {
		for id, other := range t.requests.Range {
			if time.Since(other.(lastRequest).at) > time.Hour {
				t.requests.Delete(id)
			}
		}
	}
}

// warmFor is how long the provider keeps the conversation's last request.
func (t *run) warmFor() time.Duration {
	if t.cacheLife() == model.CacheHour {
		return time.Hour
	}
	return shortCache
}

// idle reports whether the provider's cache has run out, by the clock.
func (t *run) idle() bool { return time.Since(t.sent.at) > t.warmFor() }

// observe notes what the provider has reported of the request that was just made.
func (t *run) observe(usage model.Usage) {
	if t.progress.Steps == 0 {
		t.sent.missed = t.sent.caches && usage.CacheRead == 0 && !t.idle()
	}
	t.sent.at, t.sent.caches = time.Now(), t.sent.caches || usage.CacheRead+usage.CacheWrite > 0
	t.sent.drift = (usage.Tokens()-usage.Output)*bytesPerToken - t.fixed() - t.used()
	if t.turn.Cause != journal.Job { // whose request is not the conversation's
		t.requests.Store(t.turn.Conversation.ID, t.sent)
	}
}

// A transcript is kept in memory between turns if it has at least so many entries, and at most so many bytes.
const longTranscript, maxKept = 100, 2 << 20

// keptTranscript is a segment's entries as a turn has left them in the journal.
type keptTranscript struct {
	entries []journal.Entry
	expiry  *time.Timer
}

// keepTranscript spares the next turn reading a long segment again, for as long as that
// turn would be sent all of it. Files are too large to keep, and the journal drops them by itself.
func (t *run) keepTranscript() {
	id, entries, transcripts := t.turn.Conversation.ID, t.segment.Entries, &t.transcripts
	size := 0
	tooLarge := func(e journal.Entry) bool {
		size += len(e.Text)
		for _, call := range e.Calls {
			size += len(call.Args)
		}
		if e.Native != nil {
			size += len(e.Native.Data)
		}
		return size > maxKept || len(e.Media) > 0
	}
	if len(entries) >= longTranscript && !slices.ContainsFunc(entries, tooLarge) {
		transcripts.Store(id, keptTranscript{entries, time.AfterFunc(t.warmFor(), func() { transcripts.Delete(id) })})
	}
}

// loadSegment takes what was kept, so that a turn that fails leaves nothing behind.
func (t *run) loadSegment(tx *journal.Tx) {
	var kept keptTranscript
	if found, ok := t.transcripts.LoadAndDelete(t.turn.Conversation.ID); ok {
		kept = found.(keptTranscript)
		kept.expiry.Stop()
	}
	t.segment = tx.ExtendSegment(t.turn.Conversation.ID, kept.entries)
}
