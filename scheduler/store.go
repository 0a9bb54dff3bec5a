package scheduler

import (
	"time"

	"justin/internal/journal"
)

const visible = "JOIN conversations c ON c.id = conversation WHERE c.audience IN (0, ?) "

func find(tx *journal.Tx, clause string, args ...any) []Reminder {
	return journal.All(tx, func(r *Reminder) []any {
		return []any{&r.ID, &r.Key, &r.Conversation, &r.Person, &r.Text, &r.Work,
			journal.JSON(&r.Rule), journal.Time(&r.Next), &r.Failures, &r.request, &r.lastInput, &r.Paused, journal.JSON(&r.Task), journal.JSON(&r.State)}
	}, "SELECT r.id, key, conversation, person, text, work, rule, due, failures, request, last_input, wake = 0 AND due != 0, task, state FROM reminders r "+clause, args...)
}

// store adds a reminder, or replaces the one with its number. A paused one has a slot, but no time to wake for it.
func (s *Scheduler) store(tx *journal.Tx, r Reminder) Reminder {
	r.ID = journal.Insert[ID](tx, `REPLACE INTO reminders
		(id, key, conversation, person, request, work, repeats, due, wake, planned, rule, text, last_input, failures, task, state)
		VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, iif(?9, 0, ?8), ?10, ?11, ?12, ?13, ?14, ?15, ?16)`,
		r.ID, r.Key, r.Conversation, r.Person, r.request, r.Work, r.Rule.Repeats(), micros(r.Next), r.Paused, micros(tx.Now()),
		journal.JSON(&r.Rule), r.Text, r.lastInput, r.Failures, journal.JSON(&r.Task), journal.JSON(&r.State))
	tx.Unexpect(r.Conversation, r.waitKey())
	if r.Work && !r.Rule.Repeats() && !r.Paused && !r.Task.Keep {
		tx.Expect(r.Conversation, r.waitKey(), r.String())
	}
	r.announce(tx)
	s.handOver(tx, r)
	s.replan(tx)
	return r
}

func (r Reminder) remove(tx *journal.Tx) {
	tx.Exec("DELETE FROM reminders WHERE id = ?", r.ID)
	tx.Exec("DELETE FROM reminder_runs WHERE reminder = ?", r.ID)
	tx.Unexpect(r.Conversation, r.waitKey())
	r.announce(tx)
}

func (r Reminder) announce(tx *journal.Tx) {
	if r.Conversation != 0 {
		tx.Announce(journal.Changed, r.Conversation)
	}
}

// plan sets a job's next slot; the zero time leaves it with none.
func plan(tx *journal.Tx, id ID, slot time.Time) {
	tx.Exec("UPDATE reminders SET due = ?1, wake = ?1, planned = ?2 WHERE id = ?3", micros(slot), micros(tx.Now()), id)
}

func micros(t time.Time) journal.Field { return journal.Time(&t) }

// Count returns how many reminders and jobs are still to fire.
func Count(tx *journal.Tx) int {
	return journal.Get[int](tx, "SELECT count(*) FROM reminders WHERE wake != 0")
}
