package intake

import (
	"context"
	"slices"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/mindsets"
)

func (s sink) Posts(_ context.Context, posts []chat.Post) error {
	policy := s.policyOf(s.account)
	return s.Journal.Update(func(tx *journal.Tx) {
		for _, p := range posts {
			route := policy.Roster.Route(p.Place, chat.User{}, policy.found)
			c, t := find(tx, p.Place, route.Mindset)
			adoptable := c.ID == 0 && p.Old && !p.Archived && route.Tier >= mindsets.ByChat
			switch {
			case t.Exists() && c.Address.Account == s.account:
				s.Tracker.SyncTags(tx, t, p.Statuses)
			case adoptable && (p.Own || s.Hears(tx, p.Place, chat.User{ID: p.Author})):
				p.Title = s.Secrets.Redact(p.Title)
				s.Tracker.Adopt(tx, add(tx, p.Place, route.Mindset, journal.Everyone), p)
			}
		}
	})
}

func (s sink) Gone(_ context.Context, at chat.Address) error {
	return s.Journal.Update(func(tx *journal.Tx) {
		gone := tx.ConversationsAt(at)
		if at.Thread == "" {
			gone = tx.ConversationsIn(at)
		}
		for _, c := range slices.DeleteFunc(gone, elsewhere(at)) {
			s.Tracker.ThreadDeleted(tx, c.ID)
		}
	})
}
