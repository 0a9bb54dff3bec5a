// Package triggers lets the outside open tickets: a POST, a labelled issue, a
// Discord webhook's post, or whatever another feature hands to [Service.Deliver].
//
// Its work has the trigger as its origin (see [journal.Tx.Trigger]), and so nobody's
// authority. An event is either refused, or stored and then given to the mindset
// once. Only an alert's newer state takes the place of one that still waits.
package triggers

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/feature/github"
	"justin/internal/journal"
	"justin/internal/wake"
)

// Name identifies a trigger.
type Name string

// Trigger is one entry under triggers in justin.yaml.
type Trigger struct {
	Name    Name
	Mindset journal.MindsetID
	Prompt  string // the owner's instructions for each ticket
	PerDay  int    // tickets
	Secret  string // without one, it takes no POST
	// An issue in Repos opens a ticket when one of the logins in From gives it the Label.
	Repos []github.Repo
	From  []string
	Label string
}

// Settings are the owner's choices.
type Settings struct {
	Triggers map[Name]Trigger
	Webhooks map[chat.UserID]Name // on Discord
	Address  string               // where POSTs are taken, if not on the board's port
	Zone     *time.Location       // in which a day begins
}

// Service takes in the events of all triggers.
type Service struct {
	Journal *journal.Journal
	Tracker *forum.Tracker
	Redact  func(string) string
	GitHub  func() *github.Client

	settings atomic.Pointer[Settings]
	limiters sync.Map     // of Name to *rate.Limiter
	server   *http.Server // on their own address
}

// Feature is given the settings that are being prepared.
func (s *Service) Feature(next func() Settings) assistant.Feature {
	changed := wake.NewSignal()
	return assistant.Feature{
		Run: func(ctx context.Context) error { return s.run(ctx, changed) },
		Prepare: func(all *assistant.Settings) (func(), error) {
			own := next()
			for id := range own.Webhooks {
				all.Webhooks = append(all.Webhooks, id)
			}
			all.WebhookPost = func(tx *journal.Tx, m chat.Message) {
				s.Deliver(tx, own.Webhooks[m.Sender.ID], Event{ID: string(m.ID), Text: m.Text})
			}
			return func() { s.settings.Store(&own); changed.Raise() }, nil
		},
	}
}

// run does what is not set off by an event: at each change of the settings and, if there are triggers, every minute.
func (s *Service) run(ctx context.Context, changed wake.Signal) (err error) {
	for again := (<-chan time.Time)(nil); err == nil; {
		select {
		case <-ctx.Done():
			return s.listen("")
		case <-changed:
		case <-again:
		}
		err = s.listen(s.settings.Load().Address)
		for _, t := range s.settings.Load().Triggers {
			err = errors.Join(err, s.Journal.Update(func(tx *journal.Tx) { s.releaseHeld(tx, t) }))
			for _, repo := range t.Repos {
				err = errors.Join(err, s.poll(ctx, t, repo))
			}
			again = time.After(time.Minute)
		}
	}
	return errors.Join(err, s.listen(""))
}
