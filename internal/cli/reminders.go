package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/internal/text/clip"
	"justin/scheduler"
)

func (c *cli) remindersCommand() *cobra.Command {
	cmd := withJSON(&cobra.Command{
		Use:     "reminders",
		Short:   "List the reminders and jobs, or cancel a reminder",
		Example: "  justin reminders\n  justin reminders cancel 3",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(c, cmd, daemon.RemindersQuery, struct{}{}, formatReminders)
		},
	})
	cmd.AddCommand(withJSON(command("cancel NUMBER", "Cancel a reminder", func(cmd *cobra.Command, args []string) error {
		n, err := numberOf("reminder", args[0])
		if err != nil {
			return err
		}
		return show(c, cmd, daemon.CancelQuery, scheduler.ID(n), formatCancelled)
	})))
	return cmd
}

// lastRun says what became of the latest slot.
func lastRun(r daemon.ReminderRow) string {
	if len(r.Runs) == 0 {
		return "-"
	}
	if missed := r.Runs[0].Missed; missed > 0 {
		return fmt.Sprintf("%s, %d missed", r.Runs[0].Outcome, missed)
	}
	return string(r.Runs[0].Outcome)
}

func formatReminders(l []daemon.ReminderRow) string {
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
			text = cmp.Or(r.Task, "work") + ": " + text
		}
		if r.Paused {
			r.When = "paused"
		}
		p.row(number, r.When, cmp.Or(r.InWords, "-"), lastRun(r), cmp.Or(r.Where, "-"), text)
	}
	return p.columns()
}

func formatCancelled(c daemon.CancelledReminder) string {
	return fmt.Sprintf("Cancelled reminder %d: %s", c.Cancelled.Number, clip.Line(c.Cancelled.Text, 80))
}
