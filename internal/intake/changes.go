package intake

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

// excerptLimit is enough to tell which message is meant, and to count a poll's options.
const excerptLimit = 600

func (s sink) Edited(_ context.Context, m chat.Message) error {
	text, policy := s.Secrets.Redact(m.Text), s.policyOf(s.account)
	return s.Journal.Update(func(tx *journal.Tx) {
		for _, in := range inputsFrom(tx, m.Place.Address, m.ID) {
			if in.Text == text {
				continue // a link's preview has come, no more
			}
			if !tx.Unanswered(in) {
				if !s.Explain(tx, m.Place, m.Sender, policy.found).Heard { // they have lost access since
					continue
				}
				noteEdit(tx, in, text)
			} else if in.Turn != 0 {
				tx.Enqueue(journal.Input{Conversation: in.Conversation, Kind: journal.Message, Person: in.Person,
					Text: "(Edited their message. It now reads:)\n" + text})
			}
			if in.Details.Opens {
				forum.SetBrief(tx, in.Conversation, text)
			}
			tx.EditInput(in, text)
		}
	})
}

// noteEdit leaves the correction of an answered message for the next turn, and starts none.
// Edits in a row make one note, since a live location is edited every few seconds.
func noteEdit(tx *journal.Tx, in journal.Input, text string) {
	source := fmt.Sprintf("edited/%d/", in.ID)
	for _, note := range tx.Pending(in.Conversation) {
		if strings.HasPrefix(note.Source, source) {
			heading, _, _ := strings.Cut(note.Text, "\n")
			tx.EditInput(note, heading+"\n"+text)
			return
		}
	}
	tx.Enqueue(journal.Input{Conversation: in.Conversation, Source: source + rand.Text(), Kind: journal.Aside, Person: in.Person,
		Text: fmt.Sprintf("%s edited their earlier message %q. It now reads:\n%s", tx.Person(in.Person).Name, clip.Line(in.Text, excerptLimit), text)})
}

// annotate leaves a vote or a tick for the next turn, where the model was given what it is about.
func (s sink) annotate(tx *journal.Tx, policy accountPolicy, m chat.Message) {
	if !s.Explain(tx, m.Place, m.Sender, policy.found).Heard { // which makes no record of a newcomer, whose name a vote may lack
		return
	}
	person, _ := policy.hears(tx, policy.access.Rule(m.Place, policy.found), m.Sender)
	name := cmp.Or(person.Name, m.Sender.Name, string(m.Sender.ID))
	for _, in := range inputsFrom(tx, m.Place.Address, m.About) {
		about := clip.Line(cmp.Or(in.Text, in.Details.Quote), excerptLimit)
		tx.Enqueue(journal.Input{Conversation: in.Conversation, Source: "about/" + string(m.ID), Kind: journal.Aside, Person: person.ID,
			Text: fmt.Sprintf("%s, on the message %q:\n%s", name, about, s.Secrets.Redact(m.Text))})
	}
}

func (s sink) Deleted(_ context.Context, at chat.Address, id chat.MessageID) error {
	return s.Journal.Update(func(tx *journal.Tx) {
		for _, in := range inputsFrom(tx, at, id) {
			if tx.Unanswered(in) {
				s.withdraw(tx, in, id)
			}
		}
	})
}

func (s sink) withdraw(tx *journal.Tx, in journal.Input, id chat.MessageID) {
	if in.Details.Opens {
		forum.SetBrief(tx, in.Conversation, "")
	}
	if in.Turn == 0 {
		tx.Withdraw(in)
		s.Tracker.ReviewIfIdle(tx, in.Conversation)
		return
	}
	if in.Turn == journal.TurnID(in.ID) && !tx.HasPending(in.Conversation) {
		tx.Stop(in.Conversation)
	}
	tx.Enqueue(journal.Input{Conversation: in.Conversation, Source: "deleted/" + string(id), Kind: journal.Aside, Person: in.Person,
		Text: fmt.Sprintf("They deleted their message %q. Do not act on it.", clip.Line(in.Text, 80))})
}

// inputsFrom returns the inputs that a message became, but for those that no model reads, such as a command.
func inputsFrom(tx *journal.Tx, at chat.Address, id chat.MessageID) (inputs []journal.Input) {
	for _, c := range slices.DeleteFunc(tx.ConversationsAt(at), elsewhere(at)) {
		if in := tx.InputFrom(c.ID, Source(id)); in.ID != 0 && in.Turn >= 0 {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// elsewhere matches a DM with another account, which may have the same IDs.
func elsewhere(at chat.Address) func(journal.Conversation) bool {
	return func(c journal.Conversation) bool { return c.Kind == chat.Direct && c.Address.Account != at.Account }
}
