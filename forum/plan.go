package forum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/scheduler"
)

// Plan says when a ticket is to be worked on.
type Plan struct {
	Start    time.Time `json:"start,omitzero"` // before which it is not started
	Due      time.Time `json:"due,omitzero"`
	Priority int       `json:"priority,omitempty"` // from -1 to 1; the highest is first to get a worker
}

var priorities = []string{"low", "normal", "high"}

// later is the start of a ticket that is filed with no time.
var later = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)

// Filed reports whether the ticket waits for its start time, or for someone to start it.
func (t Ticket) Filed() bool { return t.Waiting() && !t.Start.IsZero() }

// Overdue reports whether the ticket is open past its due date.
func (t Ticket) Overdue(now time.Time) bool {
	return !t.Due.IsZero() && !t.Due.After(now) && !t.Status.Closed()
}

// Planned puts an open ticket's plan in words, in now's zone.
func (t Ticket) Planned(now time.Time) (words []string) {
	add := func(holds bool, text string) {
		if holds && !t.Status.Closed() {
			words = append(words, text)
		}
	}
	const layout = "Mon 2 Jan 2006 15:04"
	add(t.Filed() && t.Start.Equal(later), "filed for later")
	add(t.Filed() && t.Start.Before(later), "starts "+t.Start.In(now.Location()).Format(layout))
	add(t.Overdue(now), "overdue")
	add(!t.Due.IsZero(), "due "+t.Due.In(now.Location()).Format(layout))
	add(t.Priority != 0, priorities[t.Priority+1]+" priority")
	return words
}

// PlanSuffix is [Ticket.Planned] as the end of a sentence.
func (v Viewer) PlanSuffix(tx *journal.Tx, t Ticket) string {
	return strings.Join(append([]string{""}, t.Planned(v.now(tx))...), ", ")
}

func (v Viewer) now(tx *journal.Tx) time.Time { return tx.Now().In(cmp.Or(v.Zone, time.UTC)) }

// Edit is a change of title or plan, as people write it. An empty field changes nothing.
type Edit struct{ Title, Start, Due, Priority string }

func (e Edit) apply(p Plan, now time.Time) (_ Plan, err error) {
	if p.Start, err = scheduler.ParseWhen(e.Start, now, "09:00", map[string]time.Time{"": p.Start, "now": {}, "later": later}); err != nil {
		return p, fmt.Errorf(`start: %w, or as "now" or "later"`, err)
	}
	if p.Due, err = scheduler.ParseWhen(e.Due, now, "17:00", map[string]time.Time{"": p.Due, "none": {}}); err != nil {
		return p, fmt.Errorf(`due: %w, or as "none"`, err)
	}
	if rank := slices.Index(priorities, strings.ToLower(e.Priority)); rank >= 0 {
		p.Priority = rank - 1
	} else if e.Priority != "" {
		return p, fmt.Errorf("%.60q is not a priority: use high, normal or low", e.Priority)
	}
	return p, nil
}

// Edit renames a ticket or changes its plan, says so in its thread, and returns how it then stands.
// A start time stops a ticket that is under way, and puts it back in todo.
func (tr *Tracker) Edit(tx *journal.Tx, viewer Viewer, t Ticket, by string, e Edit) (_ string, err error) {
	starts := strings.TrimSpace(e.Start) != ""
	if t.Plan, err = e.apply(t.Plan, viewer.now(tx)); err != nil {
		return "", err
	}
	if tx.Conversation(t.Conversation).Gone || starts && !t.Waiting() && (t.Status.Closed() || t.Start.IsZero()) {
		return "", fmt.Errorf("ticket %d is %s: a person sets it going again with the status `todo`", t.Number, t.Status)
	}
	if title := clip.Line(e.Title, titleLimit); title != "" {
		tx.Exec("UPDATE tickets SET title = ?, renaming = 1 WHERE number = ?", title, t.Number)
		tx.Exec("UPDATE conversations SET name = ? WHERE id = ?", title, t.Conversation)
	}
	save(tx, t)
	tx.AfterCommit(tr.Replanned.Raise)
	switch {
	case starts && !t.Waiting():
		tx.Stop(t.Conversation)
		t.started, t.overridden, t.reported = false, tx.Now(), chat.Todo
		tr.reportBatches(tx, tr.storeStatus(tx, t, chat.Todo))
	case starts:
		startIfReady(tx, t, 0)
	case tx.Busy(t.Conversation):
		tx.Announce(journal.Arrived, t.Conversation) // so that it takes its new place in the queue
	}
	t = Get(tx, t.Number)
	stands := fmt.Sprintf("%s is %s%s.", t, t.Status, viewer.PlanSuffix(tx, t))
	tx.Say(journal.Output{Conversation: t.Conversation, Text: "Changed by " + by + ": " + stands})
	tr.showStatus(tx, t)
	return stands, nil
}

// alarms has the times at which something is to be done about a ticket: its start,
// its due date, and the end of three days in which it has waited for its person.
const alarms = `(SELECT number AS ticket, start_at AS at FROM tickets WHERE status = 'todo' AND NOT started AND start_at != 0
	UNION ALL SELECT number, due_at FROM tickets WHERE ` + isOpen + ` AND due_at > raised_at
	UNION ALL SELECT number, changed_at + 3 * 86400000000 FROM tickets WHERE status IN ('review', 'blocked') AND changed_at > raised_at)`

// Run starts the tickets whose time has come, and brings up, once, those that
// are overdue or have waited long for their person. It does so until ctx ends.
func (tr *Tracker) Run(ctx context.Context, j *journal.Journal) error {
	next := func(tx *journal.Tx) time.Time {
		return time.UnixMicro(journal.Get[int64](tx, "SELECT coalesce(min(at), ?) FROM "+alarms, later.UnixMicro()))
	}
	// Nothing is raised when a ticket begins to wait, so it looks each hour even with no alarm set.
	return j.RunWhenDue(ctx, tr.Replanned, time.Hour, next, tr.ring)
}

func (tr *Tracker) ring(tx *journal.Tx) {
	now := tx.Now()
	for _, t := range tickets(tx, "WHERE number IN (SELECT ticket FROM "+alarms+" WHERE at <= ?) ORDER BY priority DESC, number", journal.Time(&now)) {
		if t.Filed() && !t.Start.After(now) {
			t.Start = time.Time{}
			save(tx, t)
			startIfReady(tx, t, 0)
			continue
		}
		text := t.String() + " has waited three days for you."
		if t.Overdue(now) {
			text = fmt.Sprintf("%s is overdue, and still %s.", t, t.Status)
		}
		t.raised = now
		save(tx, t)
		tx.Say(journal.Output{Conversation: whereSeen(tx, t), Text: text + question(tx, t), Extras: journal.Extras{Mention: t.Person}})
	}
}
