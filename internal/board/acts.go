package board

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/scheduler"
)

// undoTime is how long a [page.Act] waits.
const undoTime = 20 * time.Second

// moveTicket is a person's change of a ticket's tag, on whatever service it lives.
func (s *site) moveTicket(w http.ResponseWriter, r *http.Request) error {
	status := chat.Status(r.PostFormValue("status"))
	if !slices.Contains(chat.Statuses, status) {
		return refuse("%q is not a status.", status)
	}
	return noContent(w, s.Journal.Write(func(tx *journal.Tx) error {
		t := forum.Get(tx, pathNumber[forum.Number](r, "id"))
		if _, err := page.Readable(tx, t.Conversation); err != nil {
			return err
		}
		act := page.Act{Conversation: t.Conversation, Ticket: t.Number, Status: status, Title: t.Title}
		drop(tx, act)
		switch {
		case status == t.Status:
		case status.Closed() || status == chat.Blocked:
			s.plan(tx, act)
		default:
			s.Tracker.SetByPerson(tx, t, status)
		}
		return nil
	}))
}

func (s *site) cancelReminder(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.Journal.Write(func(tx *journal.Tx) error {
		set := scheduler.Get(tx, pathNumber[scheduler.ID](r, "id"))
		if set.Conversation == 0 || !tx.Conversation(set.Conversation).VisibleTo(journal.Owner) {
			return refuse("That reminder is no longer set.")
		}
		s.plan(tx, page.Act{Conversation: set.Conversation, Reminder: set.ID, Title: clip.Line(set.Text, 200)})
		return nil
	}))
}

// decide undoes an act, or carries it out before it is due.
func (s *site) decide(w http.ResponseWriter, r *http.Request) error {
	now := r.PostFormValue("now")
	return noContent(w, s.Journal.Write(func(tx *journal.Tx) error {
		switch act := journal.GetRecord[page.Act](tx, page.ActScope, r.PathValue("key")); {
		case act.Asked.IsZero():
			return refuse("That no longer waits: it has been done, or undone already.")
		case now == "":
			drop(tx, act)
		default:
			s.carryOut(tx, act)
		}
		return nil
	}))
}

func (srv *Server) plan(tx *journal.Tx, act page.Act) {
	act.Asked = tx.Now()
	journal.SetRecord(tx, page.ActScope, act.Key(), act)
	tx.Announce(journal.Changed, act.Conversation)
	tx.AfterCommit(srv.planned.Raise)
}

func drop(tx *journal.Tx, act page.Act) {
	tx.SetMark(page.ActScope, act.Key(), "")
	tx.Announce(journal.Changed, act.Conversation)
}

// actUntilRearranged carries out each act as it falls due, until the settings change or ctx ends.
func (srv *Server) actUntilRearranged(ctx context.Context) error {
	for {
		acts, err := journal.View(srv.Journal, page.Acts)
		if err != nil {
			return err
		}
		var due <-chan time.Time
		if len(acts) > 0 {
			due = time.After(min(time.Until(acts[0].Asked.Add(undoTime)), undoTime)) // the clock may have been set back
		}
		select {
		case <-due:
			if err := srv.Journal.Update(func(tx *journal.Tx) {
				if act := journal.GetRecord[page.Act](tx, page.ActScope, acts[0].Key()); act.Asked.Equal(acts[0].Asked) {
					srv.carryOut(tx, act)
				}
			}); err != nil {
				return err
			}
		case <-srv.planned:
		case <-srv.rearranged:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// carryOut does an act, and leaves a line in its thread.
func (srv *Server) carryOut(tx *journal.Tx, act page.Act) {
	drop(tx, act)
	say := func(format string, args ...any) {
		tx.Say(journal.Output{Conversation: act.Conversation, Text: fmt.Sprintf(format, args...)})
	}
	switch t := forum.Get(tx, act.Ticket); {
	case act.Reminder != 0:
		// It fails only if the reminder has ended in the meantime.
		if r, err := srv.Scheduler.Cancel(tx, journal.Owner, journal.Owner, act.Reminder); err == nil {
			say("Reminder %d (%s) was cancelled on the board.", r.ID, act.Title)
			srv.Tracker.ReviewIfIdle(tx, r.Conversation)
		}
	case t.Status == act.Status:
	case tx.WrittenSince(t.Conversation, act.Asked): // which would have reopened it
		say("Not set to `%s` after all, since a message came after that move.", act.Status)
	default:
		say("Set to `%s` on the board.", act.Status)
		srv.Tracker.SetByPerson(tx, t, act.Status)
	}
}
