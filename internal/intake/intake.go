// Package intake decides who is heard (whose messages are accepted) and which
// mindset answers, and puts what they say in the inbox.
//
// Whatever a call reports is stored in one commit before it returns, and
// reporting it again changes nothing. People who are not heard start nothing, and
// nothing that they write is stored: only who they are, for the owner to look up.
package intake

import (
	"context"
	"log/slog"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/mindsets"
)

// Policy is the owner's settings, as they are at one moment.
type Policy struct {
	Roster *mindsets.Roster
	Access map[chat.Account]Access
	Team   Team
	// Destinations are further chats that each account should look up, to be posted in.
	Destinations map[chat.Account][]string
	// The posts of Webhooks go to WebhookPost, in the commit that receives them.
	Webhooks    []chat.UserID
	WebhookPost func(*journal.Tx, chat.Message)
}

// Receiver takes in what all accounts hear.
type Receiver struct {
	Journal  *journal.Journal
	Tracker  *forum.Tracker
	Accounts *accounts.Manager
	Secrets  *secret.Redactor
	Policy   func() *Policy
	Commands []Command
}

// Sink returns the sink for one account's adapter.
func (rc *Receiver) Sink(account chat.Account) chat.Sink { return sink{rc, account} }

type sink struct {
	*Receiver
	account chat.Account
}

// Hears reports whether what a user wrote in a place may enter a prompt.
func (rc *Receiver) Hears(tx *journal.Tx, place chat.Place, user chat.User) bool {
	policy := rc.policyOf(place.Account)
	_, heard := policy.hears(tx, policy.access.Rule(place, policy.found), user)
	return heard
}

func (s sink) Layout() chat.Layout { return s.Receiver.Layout(s.account) }

func (s sink) Arranged(_ context.Context, found chat.Surroundings) error {
	policy := s.policyOf(s.account)
	policy.found = found
	if !s.Accounts.State(s.account).Arranged {
		for _, f := range s.hearsNobody(s.account) {
			slog.Warn("hears nobody", "account", s.account.String(), "fix", f.Fix)
		}
	}
	err := s.Journal.Update(func(tx *journal.Tx) {
		if found.Owner.ID != "" {
			policy.linkOwner(tx, found.Owner)
		}
		for _, id := range policy.access.Owners {
			policy.linkOwner(tx, chat.User{ID: id})
		}
		policy.welcome(tx)
		journal.SetRecord(tx, problemsScope, s.account.String(), found.Problems)
	})
	if err == nil {
		s.Accounts.Update(s.account, func(st *accounts.State) { st.Arranged, st.Found = true, found })
	}
	return err
}

const welcome = `Hello, I'm justin. Tell me what you need here, and I'll open tickets for the right mindsets and come back with the results. Try:
- Set up a blog at blog.example.com
- Remind me in 20 minutes to stretch

You can also post in a forum yourself. A post's tag is its status, and ` + "`/board`" + ` lists them all.`

// welcome says what to try, once, in the default mindset's channel.
func (ap accountPolicy) welcome(tx *journal.Tx) {
	if tx.Restored() {
		return
	}
	for _, b := range ap.Roster.Bindings {
		if !b.Makes || b.Mindset != ap.Roster.Default || !b.Covers(ap.account) {
			continue
		}
		if place := ap.found.Channels[b.Chat]; place.Kind == chat.Channel {
			c := ConversationAt(tx, place, b.Mindset, journal.Everyone)
			tx.SayOnce(journal.Output{Conversation: c.ID, Key: "welcome", Text: welcome})
			return
		}
	}
}

func (s sink) Online() {
	slog.Info("online", "account", s.account.String())
	s.Accounts.Update(s.account, func(st *accounts.State) { st.Online, st.Problem = true, nil })
}

func (s sink) Offline(reason error) {
	slog.Warn("offline", "account", s.account.String(), "reason", reason)
	s.Accounts.Update(s.account, func(st *accounts.State) { st.Online, st.Problem = false, reason })
}

func (s sink) Warn(_ context.Context, text string) error {
	slog.Warn(text, "account", s.account.String())
	return s.Journal.Update(func(tx *journal.Tx) { tx.Warn(journal.Owner, text) })
}

func (s sink) Threads(context.Context) ([]chat.Address, error) {
	return journal.View(s.Journal, func(tx *journal.Tx) []chat.Address { return forum.Threads(tx, s.account) })
}

func (s sink) Mark(_ context.Context, key string) (string, error) {
	return journal.View(s.Journal, func(tx *journal.Tx) string { return tx.Mark(s.account.String(), key) })
}
