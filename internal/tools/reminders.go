package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/scheduler"
)

// Reminders returns the tools of the scheduler.
func Reminders(s *Scope, clock *scheduler.Scheduler, tracker *forum.Tracker) []turn.Tool {
	type remind struct {
		Text string `json:"text"`
		In   string `json:"in,omitempty" jsonschema:"Like 90m or 80d"`
		At   string `json:"at,omitempty" jsonschema:"Like 2030-01-31 09:00"`
		Cron string `json:"cron,omitempty" jsonschema:"Five fields, or @every 90m"`
		Zone string `json:"tz,omitempty" jsonschema:"IANA zone, if not the owner's"`
		Work bool   `json:"work,omitempty" jsonschema:"Wake you with the text as a task, instead of posting it"`
	}
	type reminders struct {
		Cancel scheduler.ID `json:"cancel,omitempty" jsonschema:"Number of one to cancel"`
	}
	return []turn.Tool{
		Trusted(Transactional(catalog.Remind, "Post text here later. Give one of in, at and cron.",
			func(tx *journal.Tx, call turn.Call, a remind) (string, error) {
				r, err := clock.Add(tx, call.Turn, scheduler.Spec(a))
				if err != nil {
					return "", err
				}
				return r.String(), nil
			})),
		Transactional(catalog.Reminders, "List reminders.",
			func(tx *journal.Tx, call turn.Call, a reminders) (string, error) {
				view := ReminderView{Audience: call.Turn.Conversation.Audience, Viewer: s.View(tx, call.Turn)}
				if a.Cancel == 0 {
					return ListReminders(view.List(tx)), nil
				}
				return "cancelled", view.Cancel(tx, clock, tracker, call.Turn.Person, a.Cancel)
			}),
	}
}

// ReminderView is who is looking at the reminders.
type ReminderView struct {
	Audience journal.PersonID
	// Viewer keeps out those of separate agents, and of tickets that are not in view.
	Viewer forum.Viewer
}

// List returns the reminders in view, soonest first.
func (v ReminderView) List(tx *journal.Tx) []scheduler.Reminder {
	hidden := map[journal.ConversationID]bool{}
	return slices.DeleteFunc(scheduler.List(tx, v.Audience), func(r scheduler.Reminder) bool {
		if _, known := hidden[r.Conversation]; !known {
			id := tx.Conversation(r.Conversation).Mindset
			hidden[r.Conversation] = cmp.Or(v.Viewer.Only, id) != id || slices.Contains(v.Viewer.Separate, id) || v.Viewer.Hides(tx, r.Conversation)
		}
		return hidden[r.Conversation]
	})
}

// Cancel ends a reminder that is in view, and with it its ticket's wait.
func (v ReminderView) Cancel(tx *journal.Tx, clock *scheduler.Scheduler, tracker *forum.Tracker, by journal.PersonID, id scheduler.ID) error {
	if !slices.ContainsFunc(v.List(tx), func(r scheduler.Reminder) bool { return r.ID == id }) {
		return fmt.Errorf("there is no reminder %d", id)
	}
	r, err := clock.Cancel(tx, v.Audience, by, id)
	if err == nil {
		tracker.ReviewIfIdle(tx, r.Conversation)
	}
	return err
}

// ListReminders writes the soonest reminders, a line each.
func ListReminders(reminders []scheduler.Reminder) string {
	const limit = 100
	var text strings.Builder
	for _, r := range reminders[:min(len(reminders), limit)] {
		fmt.Fprintf(&text, "- %s: %s\n", r, clip.Line(r.Text, 160))
	}
	if len(reminders) > limit {
		fmt.Fprintf(&text, "- and %d later\n", len(reminders)-limit)
	}
	return cmp.Or(text.String(), "There are no reminders.")
}
