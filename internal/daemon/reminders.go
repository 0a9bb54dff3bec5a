package daemon

import (
	"context"
	"slices"
	"time"

	"justin/internal/journal"
	"justin/scheduler"
)

// The queries of `justin reminders`.
var (
	RemindersQuery = Query[struct{}, []ReminderRow]{"reminders", (*App).listReminders}
	CancelQuery    = Query[scheduler.ID, CancelledReminder]{"cancel reminder", (*App).cancelReminder}
)

// ReminderRow is a reminder or a configured job.
type ReminderRow struct {
	Number  scheduler.ID    `json:"number,omitempty"`
	Job     string          `json:"job,omitempty"` // for a configured job, in place of a number
	Next    time.Time       `json:"next"`
	When    string          `json:"when"`
	Repeat  string          `json:"repeat,omitempty"`
	Work    bool            `json:"work"`
	InWords string          `json:"inWords,omitempty"`
	Paused  bool            `json:"paused,omitempty"`
	Task    string          `json:"task,omitempty"` // what it does, if it is a watch, a kept command or a recurring ticket
	Where   string          `json:"where,omitempty"`
	Text    string          `json:"text,omitempty"`
	Runs    []scheduler.Run `json:"runs,omitempty"` // newest first
}

func (a *App) reminderRow(tx *journal.Tx, r scheduler.Reminder) ReminderRow {
	row := ReminderRow{Job: r.Key, Next: r.Next, When: r.When(), Repeat: r.Rule.Cron, Work: r.Work, Task: r.Task.String(), Text: r.Text,
		InWords: r.Rule.Words(a.Config().Zone), Paused: r.Paused}
	if r.Rule.Every != 0 {
		row.Repeat = "every " + r.Rule.Every.String()
	}
	if r.Rule.Repeats() {
		row.Runs = scheduler.History(tx, r.ID)
	}
	if r.Key == "" {
		row.Number, row.Where = r.ID, whereabouts(tx, tx.Conversation(r.Conversation))
	}
	return row
}

func (a *App) listReminders(context.Context, struct{}) ([]ReminderRow, error) {
	return journal.View(a.Journal, func(tx *journal.Tx) []ReminderRow {
		list, jobs := []ReminderRow{}, scheduler.Declared(tx)
		for _, job := range a.Config().Jobs { // the journal has only those that a run has seen
			if !slices.ContainsFunc(jobs, func(r scheduler.Reminder) bool { return r.Key == job.Name }) {
				jobs = append(jobs, scheduler.Job{Key: job.Name, Rule: job.Rule}.Planned(tx.Now()))
			}
		}
		for _, r := range append(scheduler.List(tx, journal.Owner), jobs...) {
			if !r.Next.IsZero() {
				list = append(list, a.reminderRow(tx, r))
			}
		}
		return list
	})
}

// CancelledReminder is the reminder as it was.
type CancelledReminder struct {
	Cancelled ReminderRow `json:"cancelled"`
}

func (a *App) cancelReminder(_ context.Context, id scheduler.ID) (done CancelledReminder, _ error) {
	err := a.Journal.Write(func(tx *journal.Tx) error {
		r, err := a.Scheduler.Cancel(tx, journal.Owner, journal.Owner, id)
		if err == nil {
			a.Tracker.ReviewIfIdle(tx, r.Conversation)
			done.Cancelled = a.reminderRow(tx, r)
		}
		return err
	})
	return done, err
}
