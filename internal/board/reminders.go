package board

import (
	"net/http"

	"justin/internal/journal"
	"justin/scheduler"
)

const remindersShown = 500

type reminders struct {
	Set      []reminder
	Later    int // how many more there are
	Standing []scheduler.Reminder
}

type reminder struct {
	scheduler.Reminder
	Where, Path, Who string
	Owner            mindset
}

func (s *site) showReminders(w http.ResponseWriter, r *http.Request) error {
	return show(s, w, r, "reminders", view.remindersPage, func(tx *journal.Tx, f *frame) (reminders, error) {
		all := scheduler.List(tx, journal.Owner)
		page := reminders{Later: max(0, len(all)-remindersShown), Standing: scheduler.Declared(tx)}
		for _, due := range all[:len(all)-page.Later] {
			c := tx.Conversation(due.Conversation)
			page.Set = append(page.Set, reminder{due, nameOf(c), pathOf(tx, c.ID), personName(tx, due.Person), f.mindset(c.Mindset)})
		}
		return page, nil
	})
}

func (s *site) cancelReminder(w http.ResponseWriter, r *http.Request) error {
	return done(w, s.Journal.Write(func(tx *journal.Tx) error {
		cancelled, err := s.Scheduler.Cancel(tx, journal.Owner, journal.Owner, number[scheduler.ID](r.PathValue("id")))
		if err != nil {
			return refuse("%v", err)
		}
		s.Tracker.ReviewIfIdle(tx, cancelled.Conversation)
		return nil
	}))
}
