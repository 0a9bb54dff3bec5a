package scheduler

import (
	"fmt"
	"time"

	"justin/internal/journal"
)

const runsKept = 20 // of each job

// Outcome is what became of a slot.
type Outcome string

// The outcomes.
const (
	Started Outcome = "started" // its turn has not ended
	Done    Outcome = "done"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped" // the one before was unfinished, or the active hours were over
)

// Run is a slot in a job's history.
type Run struct {
	Slot    time.Time `json:"slot"`
	Outcome Outcome   `json:"outcome"`
	Missed  int       `json:"missed,omitempty"` // later slots that it stood in for
}

// History returns a job's latest slots, newest first.
func History(tx *journal.Tx, id ID) []Run {
	return journal.All(tx, func(r *Run) []any { return []any{journal.Time(&r.Slot), &r.Outcome, &r.Missed} },
		"SELECT slot, outcome, missed FROM reminder_runs WHERE reminder = ? ORDER BY id DESC", id)
}

// record adds the slot to its job's history, unless it is there.
func (s Slot) record(tx *journal.Tx, outcome Outcome) {
	tx.Exec(`INSERT INTO reminder_runs (reminder, slot, outcome, missed) SELECT ?1, ?2, ?3, ?4
		WHERE NOT EXISTS (SELECT 1 FROM reminder_runs WHERE reminder = ?1 AND slot = ?2)`, s.Reminder.ID, micros(s.Reminder.Next), outcome, s.missed)
	tx.Exec(`DELETE FROM reminder_runs WHERE reminder = ?1 AND id <=
		(SELECT id FROM reminder_runs WHERE reminder = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)`, s.Reminder.ID, runsKept)
}

// RecordTurn notes how a turn ended, and costs nothing unless a job's slot started it.
// A job that fails is put off for longer each time. The result says that its thread has
// been told of an earlier failure, with no success since, and need not be again.
func RecordTurn(tx *journal.Tx, turn journal.Turn, failed bool) (quiet bool) {
	var id ID
	var slot int64
	if _, err := fmt.Sscanf(turn.Source, sourceFormat, &id, &slot); err != nil || turn.Cause != journal.Job {
		return false
	}
	r, outcome, failures := Get(tx, id), Done, 0
	if r.ID == 0 {
		return false
	}
	if failed {
		outcome, failures = Failed, r.Failures+1
		if retry := tx.Now().Add(backoff(failures)); r.Rule.Repeats() && !r.Paused && !r.Next.IsZero() && r.Next.Before(retry) {
			plan(tx, id, r.Rule.next(r.Next, retry))
		}
	}
	tx.Exec("UPDATE reminders SET failures = ? WHERE id = ?", failures, id)
	tx.Exec("UPDATE reminder_runs SET outcome = ? WHERE reminder = ? AND slot = ?", outcome, id, slot)
	r.announce(tx)
	return failures > 1
}

// backoff grows fourfold from 5 minutes to just over 21 hours, so that even a job
// that always fails is tried daily, and a daily one loses no slot.
func backoff(failures int) time.Duration { return 5 * time.Minute << (2 * min(failures-1, 4)) }
