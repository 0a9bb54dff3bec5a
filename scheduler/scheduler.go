// Package scheduler keeps reminders and configured jobs, and fires them.
//
// A slot is one time at which a reminder or a job is due. Firing it and planning
// the next are one commit, so each happens once whenever justin is killed. What
// fell due while justin was down or the host was asleep arrives once, marked
// late. A job never has two slots in flight, and one that keeps failing alerts
// once and runs less often.
//
// It meets the rest of justin only through inbox and outbox rows, and all but
// [Scheduler.Run] works in the caller's transaction.
package scheduler

import (
	"context"
	"time"

	"justin/internal/journal"
	"justin/internal/wake"
)

const (
	// Timers stand still while the host sleeps and ignore a clock that is set,
	// so the wall clock is read again at least this often.
	longestSleep = time.Minute
	// A clock that goes back by more than this was wrong, and so are the plans
	// made by it. After a smaller step the plans hold, and no slot runs twice.
	clockCorrection = 3 * time.Hour
	// A backlog is fired in commits of this size, so that replies get between them.
	batch = 64
)

// Settings are read at each use, so that a reload applies at once.
type Settings struct {
	Zone           *time.Location // of a reminder that names none
	WorkPerRequest int            // how many work reminders one request may set
	OnlyAdmins     bool           // nobody else may set work that repeats
}

// Fire acts on the slot of a configured job, or of a recurring ticket, which has no key.
// If it is not done, because its destination is not known yet, it is given the same slot again shortly.
type Fire func(tx *journal.Tx, key string, slot Slot) (done bool)

// Scheduler fires what is due. It is safe for concurrent use.
type Scheduler struct {
	// OnCommand is called after a commit in which a command has fallen due, changed or gone.
	OnCommand func(ID)

	journal  *journal.Journal
	settings func() Settings
	fireJob  Fire
	changed  wake.Signal
}

// New returns a scheduler, which fires nothing until it is run.
func New(j *journal.Journal, settings func() Settings, fireJob Fire) *Scheduler {
	return &Scheduler{journal: j, settings: settings, fireJob: fireJob, changed: wake.NewSignal()}
}

// Run fires what falls due until ctx ends or the journal fails. With nothing
// scheduled it holds no timer.
func (s *Scheduler) Run(ctx context.Context) error {
	return s.journal.RunWhenDue(ctx, s.changed, longestSleep, nextWake, s.fireDue)
}

func nextWake(tx *journal.Tx) time.Time {
	if len(misplanned(tx)) > 0 {
		return tx.Now()
	}
	return journal.One(tx, func(t *time.Time) []any { return []any{journal.Time(t)} },
		"SELECT wake FROM reminders WHERE wake != 0 ORDER BY wake LIMIT 1")
}

// misplanned lists the repeating jobs that were planned by a clock far ahead.
func misplanned(tx *journal.Tx) []Reminder {
	return find(tx, "WHERE repeats AND wake != 0 AND planned > ?", micros(tx.Now().Add(clockCorrection)))
}

func (s *Scheduler) fireDue(tx *journal.Tx) {
	for _, r := range misplanned(tx) {
		plan(tx, r.ID, r.Rule.first(tx.Now()))
	}
	for _, r := range find(tx, "WHERE wake != 0 AND wake <= ? ORDER BY wake, r.id LIMIT ?", micros(tx.Now()), batch) {
		switch {
		case r.Task.Command != "":
			// Its slot stays due until Finish, so that a run which a crash cuts off is made again.
			tx.Exec("UPDATE reminders SET wake = ? WHERE id = ?", micros(tx.Now().AddDate(longestYears, 0, 0)), r.ID)
			s.handOver(tx, r)
		case r.Key != "" || r.Task.Mindset != "":
			s.fireConfigured(tx, r)
		default:
			r.fire(tx)
		}
	}
}

// replan has Run look at the schedule again once tx has committed.
func (s *Scheduler) replan(tx *journal.Tx) { tx.AfterCommit(s.changed.Raise) }
