package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/scheduler"
)

var (
	remindersQuery = query[struct{}, reminderList]{"reminders", (*app).listReminders}
	cancelQuery    = query[scheduler.ID, cancelledReminder]{"cancel reminder", (*app).cancelReminder}
)

func (c *cli) remindersCommand() *cobra.Command {
	cmd := withJSON(&cobra.Command{
		Use:     "reminders",
		Short:   "List the reminders and standing jobs, or cancel a reminder",
		Example: "  justin reminders\n  justin reminders cancel 3",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := remindersQuery.put(cmd.Context(), c, struct{}{})
			return present(cmd, list, err)
		},
	})
	cmd.AddCommand(withJSON(&cobra.Command{
		Use:               "cancel NUMBER",
		Short:             "Cancel a reminder",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := numberOf("reminder", args[0])
			if err != nil {
				return err
			}
			cancelled, err := cancelQuery.put(cmd.Context(), c, scheduler.ID(n))
			return present(cmd, cancelled, err)
		},
	}))
	return cmd
}

type reminderRow struct {
	Number scheduler.ID    `json:"number,omitempty"`
	Job    string          `json:"job,omitempty"` // for a standing job, in place of a number
	Next   time.Time       `json:"next"`
	When   string          `json:"when"`
	Repeat string          `json:"repeat,omitempty"`
	Work   bool            `json:"work"`
	Where  string          `json:"where,omitempty"`
	Text   string          `json:"text,omitempty"`
	Runs   []scheduler.Run `json:"runs,omitempty"` // newest first
}

func newReminderRow(tx *journal.Tx, r scheduler.Reminder) reminderRow {
	row := reminderRow{Job: r.Key, Next: r.Next, When: r.When(), Repeat: r.Rule.Cron, Work: r.Work, Text: r.Text}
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

// last says what became of the latest slot.
func (r reminderRow) last() string {
	if len(r.Runs) == 0 {
		return "-"
	}
	if missed := r.Runs[0].Missed; missed > 0 {
		return fmt.Sprintf("%s, %d missed", r.Runs[0].Outcome, missed)
	}
	return string(r.Runs[0].Outcome)
}

type reminderList []reminderRow

func (a *app) listReminders(context.Context, struct{}) (reminderList, error) {
	return journal.View(a.Journal, func(tx *journal.Tx) reminderList {
		list := reminderList{}
		for _, r := range append(scheduler.List(tx, journal.Owner), scheduler.Declared(tx)...) {
			if !r.Next.IsZero() {
				list = append(list, newReminderRow(tx, r))
			}
		}
		return list
	})
}

func (l reminderList) String() string {
	if len(l) == 0 {
		return "There are no reminders."
	}
	var p page
	p.row("#", "NEXT", "REPEATS", "LAST", "WHERE", "TEXT")
	for _, r := range l {
		number, text := fmt.Sprint(r.Number), clip.Line(r.Text, 80)
		if r.Job != "" {
			number, text = "-", r.Job+", from justin.yaml"
		} else if r.Work {
			text = "work: " + text
		}
		p.row(number, r.When, cmp.Or(r.Repeat, "-"), r.last(), cmp.Or(r.Where, "-"), text)
	}
	return p.columns()
}

type cancelledReminder struct {
	Cancelled reminderRow `json:"cancelled"`
}

func (a *app) cancelReminder(_ context.Context, id scheduler.ID) (done cancelledReminder, _ error) {
	err := a.Journal.Write(func(tx *journal.Tx) error {
		r, err := a.Scheduler.Cancel(tx, journal.Owner, journal.Owner, id)
		if err == nil {
			a.Tracker.ReviewIfIdle(tx, r.Conversation)
			done.Cancelled = newReminderRow(tx, r)
		}
		return err
	})
	return done, err
}

func (c cancelledReminder) String() string {
	return fmt.Sprintf("Cancelled reminder %d: %s", c.Cancelled.Number, clip.Line(c.Cancelled.Text, 80))
}
