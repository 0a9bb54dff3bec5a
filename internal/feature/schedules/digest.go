package schedules

import (
	"slices"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
)

// digest returns the overview of tickets, or "" if nothing is open or has been closed in the last day.
func (j *Jobs) digest(tx *journal.Tx, job Job) string {
	m, _ := j.assistant.Settings().Roster.Get(job.Mindset)
	viewer := j.assistant.Viewer(m, journal.Conversation{}) // as if in the open, since it may be posted there
	hasNews := func(status chat.Status) bool {
		filter := forum.Filter{Viewer: viewer}
		if status.Closed() {
			filter.Since = tx.Now().Add(-24 * time.Hour)
		}
		_, total := forum.List(tx, status, filter, 1)
		return total > 0
	}
	if !slices.ContainsFunc(chat.Statuses, hasNews) {
		return ""
	}
	overview, _ := viewer.Overview(tx, 1)
	return "The board today. Tickets in `review` and `blocked` wait for you.\n\n" + overview
}
