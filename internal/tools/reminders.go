package tools

import (
	"cmp"
	"errors"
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

// RemindArgs are the arguments of remind.
type RemindArgs struct {
	Text    string       `json:"text,omitempty"`
	In      string       `json:"in,omitempty" jsonschema:"Like 90m or 80d"`
	At      string       `json:"at,omitempty" jsonschema:"Like 2030-01-31 09:00"`
	Cron    string       `json:"cron,omitempty" jsonschema:"Five fields; takes L, 5L, 1#2"`
	Every   string       `json:"every,omitempty" jsonschema:"Like 2 weeks; at is the first time"`
	Zone    string       `json:"tz,omitempty" jsonschema:"IANA zone, if not the owner's"`
	Work    bool         `json:"work,omitempty" jsonschema:"Wake you with the text as a task, instead of posting it. If it repeats, you will not see this thread"`
	Ticket  string       `json:"ticket,omitempty" jsonschema:"Mindset that gets it as a ticket each time"`
	Command string       `json:"command,omitempty" jsonschema:"A free watch: runs each time, and wakes you if its output changes"`
	Change  scheduler.ID `json:"change,omitempty" jsonschema:"Number of one to edit"`
}

// Spec returns the text and the schedule.
func (a RemindArgs) Spec() scheduler.Spec {
	return scheduler.Spec{Text: a.Text, In: a.In, At: a.At, Cron: a.Cron, Every: a.Every, Zone: a.Zone, Work: a.Work}
}

func (s *Scope) reminderTools() []turn.Tool {
	type reminders struct {
		Cancel scheduler.ID `json:"cancel,omitempty"`
		Pause  scheduler.ID `json:"pause,omitempty"`
		Resume scheduler.ID `json:"resume,omitempty"`
	}
	return []turn.Tool{
		Remind(s),
		Transactional(catalog.Reminders, "List reminders, or act on one by its number.",
			func(tx *journal.Tx, call turn.Call, a reminders) (string, error) {
				switch id := cmp.Or(a.Cancel, a.Pause, a.Resume); id {
				case 0:
					return ListReminders(s.reminders(tx, call.Turn).List(tx)), nil
				case a.Cancel + a.Pause + a.Resume:
					if a.Cancel != 0 {
						return "cancelled", s.reminders(tx, call.Turn).Cancel(tx, id)
					}
					r, err := s.reminders(tx, call.Turn).Pause(tx, id, a.Pause != 0)
					return r.String(), err
				}
				return "", errors.New("give one of cancel, pause and resume at a time")
			}),
	}
}

// Remind returns remind, which by itself takes no command.
func Remind(s *Scope) turn.Tool {
	tool := Trusted(Transactional(catalog.Remind, "Post text here later: in, at, cron or every.", func(tx *journal.Tx, call turn.Call, a RemindArgs) (string, error) {
		r, err := s.remind(tx, call.Turn, a)
		return r.String(), err
	}))
	if !s.Mindset.Tools.Allows(catalog.Exec) {
		tool.Schema = schemaFor[RemindArgs]("command").encoded
	}
	return tool
}

func (s *Scope) remind(tx *journal.Tx, t journal.Turn, a RemindArgs) (none scheduler.Reminder, err error) {
	switch {
	case strings.TrimSpace(a.Command) != "":
		return none, errors.New("a watch needs exec: give it to a mindset that has that")
	case a.Change != 0 && a.Ticket != "":
		return none, errors.New("ticket cannot be changed; cancel the reminder and set another")
	case a.Change != 0:
		return s.reminders(tx, t).act(tx, a.Change, func() (scheduler.Reminder, error) { return s.Scheduler.Change(tx, t, a.Change, a.Spec()) })
	case a.Ticket == "":
		return s.Scheduler.Add(tx, t, a.Spec())
	case !s.Mindset.Tools.Allows(catalog.TicketCreate):
		return none, errors.New("you may not open tickets")
	}
	spec := a.Spec()
	if spec.Task.Mindset, err = s.assignee(tx, t, a.Ticket); err != nil {
		return none, err
	}
	return s.Scheduler.Add(tx, t, spec)
}

func (s *Scope) reminders(tx *journal.Tx, t journal.Turn) ReminderView {
	return ReminderView{Scheduler: s.Scheduler, Tracker: s.Tracker, Person: t.Person, Audience: t.Conversation.Audience, Viewer: s.View(tx, t)}
}

// ReminderView is who is looking at the reminders.
type ReminderView struct {
	Scheduler *scheduler.Scheduler
	Tracker   *forum.Tracker
	Person    journal.PersonID
	Audience  journal.PersonID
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
func (v ReminderView) Cancel(tx *journal.Tx, id scheduler.ID) error {
	_, err := v.act(tx, id, func() (scheduler.Reminder, error) { return v.Scheduler.Cancel(tx, v.Audience, v.Person, id) })
	return err
}

// Pause stops a reminder that is in view from firing, or lets it go on.
func (v ReminderView) Pause(tx *journal.Tx, id scheduler.ID, paused bool) (scheduler.Reminder, error) {
	return v.act(tx, id, func() (scheduler.Reminder, error) { return v.Scheduler.Pause(tx, v.Audience, v.Person, id, paused) })
}

// act changes a reminder if it is in view. That may leave its ticket with nothing to wait for.
func (v ReminderView) act(tx *journal.Tx, id scheduler.ID, change func() (scheduler.Reminder, error)) (scheduler.Reminder, error) {
	if !slices.ContainsFunc(v.List(tx), func(r scheduler.Reminder) bool { return r.ID == id }) {
		return scheduler.Reminder{}, fmt.Errorf("there is no reminder %d", id)
	}
	r, err := change()
	if err == nil {
		v.Tracker.ReviewIfIdle(tx, r.Conversation)
	}
	return r, err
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
