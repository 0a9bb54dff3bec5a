package commands

import (
	"fmt"
	"slices"
	"strings"

	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/tools"
	"justin/scheduler"
)

// reminders lists them, or acts on one. A number alone cancels, as Discord's menu sends it.
func (c commands) reminders(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	view := tools.ReminderView{Scheduler: c.scheduler, Tracker: c.tracker, Person: caller.Person.ID, Audience: caller.Audience, Viewer: c.viewer(tx, caller)}
	words := strings.Fields(strings.ToLower(args[0]))
	if len(words) == 0 || words[0] == "list" {
		visible := view.List(tx)
		if len(visible) == 0 {
			return tools.ListReminders(nil), nil
		}
		return tools.ListReminders(visible) + "\n`/reminders cancel N` cancels one; `pause` and `resume` work the same way.", nil
	}
	action := "cancel"
	if slices.Contains([]string{"cancel", "pause", "resume", "done", "snooze"}, words[0]) {
		action, words = words[0], words[1:]
	}
	arg, delay := strings.Join(words, " "), ""
	if action == "snooze" {
		arg, delay, _ = strings.Cut(arg, " ")
	}
	id, err := number[scheduler.ID](arg, "the reminder to "+strings.Replace(action, "done", "mark done", 1))
	if err != nil {
		return "", err
	}
	switch by := caller.Person.ID; action {
	case "done":
		return "Done.", scheduler.Dismiss(tx, by, id)
	case "snooze":
		r, err := c.scheduler.Snooze(tx, by, id, delay)
		return "Snoozed until " + r.When() + ".", err
	case "cancel":
		return fmt.Sprintf("Cancelled reminder %d.", id), view.Cancel(tx, id)
	default:
		r, err := view.Pause(tx, id, action == "pause")
		return "Now " + r.String() + ".", err
	}
}
