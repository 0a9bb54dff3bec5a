package page

import (
	"errors"
	"runtime"
	"time"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/journal"
	"justin/scheduler"
)

// Health is how justin is doing. Its accounts' problems are redacted.
type Health struct {
	Accounts []accounts.State
	journal.Stats
	Reminders, Goroutines int
	Tickets               map[chat.Status]int
	Today                 budget.Report
	Started               time.Time
	MemoryBytes           int64
}

// ReadHealth reads the state of an assistant that was started at a time.
func ReadHealth(tx *journal.Tx, s Services, started time.Time) Health {
	v := Health{Stats: tx.Stats(), Reminders: scheduler.Count(tx), Tickets: map[chat.Status]int{}}
	for _, status := range chat.Statuses {
		v.Tickets[status] = forum.Count(tx, status, forum.Filter{})
	}
	for _, st := range s.Accounts.States() {
		if st.Local {
			continue
		}
		if st.Problem != nil {
			st.Problem = errors.New(s.Secrets.Redact(st.Problem.Error()))
		}
		v.Accounts = append(v.Accounts, st)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	v.MemoryBytes, v.Goroutines = int64(memory.Sys-memory.HeapReleased), runtime.NumGoroutine()
	v.Today, v.Started = budget.Recent(tx, s.Settings().Zone, 1, journal.Everyone), started
	return v
}
