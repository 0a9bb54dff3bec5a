package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/chat/rich"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/mindsets"
)

const (
	// lateAfter is the delay from which a model is told when a message was written.
	lateAfter  = 2 * time.Minute
	quoteLimit = 8000
)

// Source is the source of the input that a message becomes.
func Source(id chat.MessageID) string { return "message/" + string(id) }

func (s sink) Receive(_ context.Context, messages []chat.Message, marks ...chat.Mark) error {
	policy := s.policyOf(s.account)
	return s.Journal.Update(func(tx *journal.Tx) {
		for _, m := range messages {
			switch {
			case m.Webhook:
				policy.WebhookPost(tx, m)
			case m.About != "":
				s.annotate(tx, policy, m)
			default:
				s.receive(tx, policy.arrive(tx, m.Place, m.Sender), m)
			}
		}
		for _, mark := range marks {
			tx.SetMark(s.account.String(), mark.Key, mark.Value)
		}
	})
}

func (s sink) receive(tx *journal.Tx, a arrival, m chat.Message) {
	if a.barred {
		if a.addressed(m) {
			tx.SayOnce(journal.Output{Conversation: a.conversation(tx).ID, Key: fmt.Sprint("barred/", a.person.ID),
				Text: notShared, Extras: journal.Extras{Mention: a.person.ID}})
		}
		return
	}
	if a.addressed(m) {
		a.noteSender(tx)
	}
	if command, args := s.typed(m.Text); command != nil {
		if ran := s.runTyped(tx, a, m, command, args); ran {
			return
		}
	}
	if !a.heard {
		if a.Team.on() && a.place.Kind == chat.Direct && !a.rule.Off {
			tx.SayOnce(journal.Output{Conversation: a.conversation(tx).ID, Key: "hint", Text: a.Team.Hint})
		}
		return
	}
	blank := m.Text == "" && m.Quote == "" && len(m.Files)+len(m.QuotedFiles) == 0 && !m.Opens && !m.Mentioned
	if a.addressed(m) && !blank {
		s.enqueue(tx, a, m)
	}
}

// enqueue puts a message in the inbox, and makes a ticket of a post that is none yet.
func (s sink) enqueue(tx *journal.Tx, a arrival, m chat.Message) {
	c := a.conversation(tx)
	in := journal.Input{Conversation: c.ID, Source: Source(m.ID), Kind: journal.Message, Person: a.person.ID,
		Text: s.Secrets.Redact(m.Text), Details: s.details(tx, a, c, m)}
	opens, title := a.opensTickets() && !a.ticket.Exists(), in.Text
	if opens && (m.Opens || s.Hears(tx, a.place, chat.User{ID: a.place.Author})) {
		title = cmp.Or(s.Secrets.Redact(a.place.Title), title)
	}
	_, later := forum.CutLater(title)
	filed := opens && m.Opens && later
	if filed {
		in.Kind = journal.Aside // which the ticket's first turn reads
	}
	forum.QueueResults(tx, a.ticket)
	if repeated := tx.Enqueue(in) == 0; repeated {
		return
	}
	switch {
	case a.crossAccount():
		tx.Say(journal.Output{Conversation: c.ID, Text: fmt.Sprintf("**%s, from %s:** %s", a.person.Name, a.account.Service, in.Text)})
	case opens:
		s.Tracker.OpenFromPost(tx, c, a.person.ID, title, in.Text, filed)
	}
}

func (s sink) details(tx *journal.Tx, a arrival, c journal.Conversation, m chat.Message) journal.Details {
	d := journal.Details{Quote: s.Secrets.Redact(clip.Middle(m.Quote, quoteLimit)), Files: m.Files, Opens: m.Opens}
	if m.Quoted != "" && m.Quoted != m.Sender.ID && !s.Hears(tx, a.place, chat.User{ID: m.Quoted}) {
		d.Quote = "(withheld, as its writer is not someone you listen to; it can be pasted or forwarded)"
	} else {
		for _, f := range m.QuotedFiles {
			d.Quote = rich.Lines(d.Quote, rich.Note("file", s.Secrets.Redact(f.Name)))
		}
		d.Files = slices.Concat(m.Files, m.QuotedFiles)
	}
	if len(d.Files) > 0 {
		d.Via = s.account
	}
	if !m.At.IsZero() && tx.Now().Sub(m.At) > lateAfter {
		d.Written = m.At
	}
	if a.place.Thread != "" && !m.Opens && tx.Fresh(c.ID) {
		d.Before, d.Space = m.ID, a.place.Space
	}
	return d
}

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
