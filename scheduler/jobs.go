package scheduler

import (
	"fmt"
	"time"

	"justin/internal/journal"
)

// A one-off job that is already older than this when it is first declared is
// taken to have run, as in a configuration restored onto a new machine.
const staleAfter = time.Hour

// Job is a job that the configuration declares. What it does is up to [Fire].
type Job struct {
	Key  string // stays the same across reloads
	Rule Rule
	Task Task // if it has a command, which first runs at once
}

// Declare makes these the configured jobs. One whose rule has not changed keeps
// its next slot, or stays fired, and is not written. Call it before Run, so that
// a job which was removed meanwhile does not fire. On an error nothing changes.
func (s *Scheduler) Declare(tx *journal.Tx, jobs []Job) error {
	wanted := make(map[string]Job, len(jobs))
	for _, job := range jobs {
		if _, taken := wanted[job.Key]; taken || job.Key == "" {
			return fmt.Errorf("job %q needs a name of its own", job.Key)
		}
		var err error
		if job.Rule, err = job.Rule.normalised(); err != nil {
			return fmt.Errorf("job %q: %w", job.Key, err)
		}
		wanted[job.Key] = job
	}
	for _, r := range Declared(tx) {
		if job, ok := wanted[r.Key]; ok && r.Rule.same(job.Rule) && r.Task == job.Task {
			delete(wanted, r.Key)
		} else {
			s.cancel(tx, []Reminder{r})
		}
	}
	for _, job := range jobs {
		if job, isNew := wanted[job.Key]; isNew {
			s.store(tx, job.Planned(tx.Now()))
		}
	}
	return nil
}

// Declared returns the state of each configured job, by key.
func Declared(tx *journal.Tx) []Reminder { return find(tx, "WHERE key != '' ORDER BY key") }

// Planned returns a job as it would be if it were declared now.
func (job Job) Planned(now time.Time) Reminder {
	next := job.Rule.first(now)
	if job.Task.Command != "" {
		next = now
	} else if now.Sub(next) > staleAfter {
		next = time.Time{}
	}
	return Reminder{Key: job.Key, Rule: job.Rule, Task: job.Task, Next: next}
}

func (s *Scheduler) fireConfigured(tx *journal.Tx, r Reminder) {
	now := tx.Now()
	switch slot := r.slot(now); {
	case r.Rule.Repeats() && !r.Rule.Hours.include(now.In(r.Rule.zone())):
		slot.record(tx, Skipped)
	case s.fireJob(tx, r.Key, slot):
		slot.record(tx, Done)
	default:
		pause := min(max(now.Sub(r.Next)/2, time.Second), 15*time.Second)
		tx.Exec("UPDATE reminders SET wake = ? WHERE id = ?", micros(now.Add(pause)), r.ID)
		return
	}
	plan(tx, r.ID, r.Rule.next(r.Next, now))
}
