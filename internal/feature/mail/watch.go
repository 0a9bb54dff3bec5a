package mail

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/feature/triggers"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/turn"
	"justin/internal/wake"
)

const watches, day = "mail/watches", 24 * time.Hour

// Service offers the tool, and watches the inboxes.
type Service struct {
	Journal  *journal.Journal
	Secrets  *secret.Redactor
	Net      Network
	Accounts func() map[string]Account // by their address in lower case
	Deliver  func(*journal.Tx, triggers.Name, triggers.Event) (taken bool)
	changed  wake.Signal
}

// Rule picks mail by parts of its headers, or by the Message-ID that it answers.
type Rule struct{ From, To, Subject, Answers string }

func (r Rule) matches(m *message) bool {
	has := func(name, part string) bool {
		return strings.Contains(strings.ToLower(field(m.Entity, name)), strings.ToLower(part))
	}
	away := has("Auto-Submitted", "auto-replied") && !has("Content-Type", "report") // a bounce is worth waking for
	return has("From", r.From) && has("To", r.To) && has("Subject", r.Subject) &&
		(r.Answers == "" || !away && strings.Contains(m.Header.Get("In-Reply-To")+m.Header.Get("References"), r.Answers))
}

// watch is a trigger's or a conversation's place in an inbox. It moves in the commit that hands a mail on.
type watch struct {
	Account       string
	Trigger       triggers.Name
	Rule          Rule
	Wake          journal.Input // for a conversation; its text says what is awaited
	Since, Looked time.Time
	Validity      uint32
	Last          imap.UID
}

// Feature offers the tool, and watches until its context ends.
func (s *Service) Feature() assistant.Feature {
	s.changed = wake.NewSignal()
	return assistant.Feature{Tools: s.tools, Run: s.run, Reconcile: func() error { return s.Journal.Update(s.addTriggers) }}
}

func (s *Service) granted(id journal.MindsetID) []string {
	all := s.Accounts()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(address string) bool { return !slices.Contains(all[address].Mindsets, id) })
}

func (s *Service) add(tx *journal.Tx, key string, w watch) {
	if w.Looked = tx.Now(); tx.Mark(watches, key) == "" {
		journal.SetRecord(tx, watches, key, w)
		tx.AfterCommit(s.changed.Raise)
	}
}

func (s *Service) addTriggers(tx *journal.Tx) {
	for address, account := range s.Accounts() {
		for name := range account.Triggers {
			s.add(tx, address+" "+string(name), watch{Account: address, Trigger: name, Since: tx.Now()})
		}
	}
}

func (u *use) wait(t journal.Turn, rule Rule, what string, since time.Time) turn.Result {
	w := watch{Account: u.account.Address, Rule: rule, Since: since,
		Wake: journal.Input{Conversation: t.Conversation.ID, Kind: journal.Wake, Person: t.Person, Request: t.Request, Text: what}}
	key := fmt.Sprint(t.Conversation.ID, " ", w.Account, rule)
	return turn.Result{Text: "You will be woken by " + what + ", or else in 30 days. End your turn.", Record: func(tx *journal.Tx) {
		u.add(tx, key, w)
		tx.Expect(t.Conversation.ID, key, what)
	}}
}

// run looks for each watch once a minute. With none it holds no timer.
func (s *Service) run(ctx context.Context) error {
	for {
		all, err := journal.View(s.Journal, func(tx *journal.Tx) []journal.Record[watch] { return journal.Records[watch](tx, watches) })
		var alarm <-chan time.Time
		for _, w := range all {
			err, alarm = cmp.Or(err, s.look(ctx, w.Key, w.Value)), time.After(time.Minute)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-alarm:
		}
	}
}

// look hands on the next mail for one watch. Only the journal can fail it.
func (s *Service) look(ctx context.Context, key string, w watch) error {
	account := s.Accounts()[w.Account]
	rule, isTrigger := account.Triggers[w.Trigger]
	var event triggers.Event
	failure := s.Net.imap(ctx, account, func(m *mailbox) (err error) {
		event, err = w.advance(ctx, m, cmp.Or(rule, w.Rule))
		return err
	})
	return s.Journal.Update(func(tx *journal.Tx) {
		closed := forum.Of(tx, w.Wake.Conversation).Status.Closed()
		end := func(news string) {
			tx.SetMark(watches, key, "")
			tx.Unexpect(w.Wake.Conversation, key)
			if w.Wake.Text = "You waited for " + w.Wake.Text + ". " + news; w.Trigger == "" && !closed {
				tx.Enqueue(w.Wake)
			}
		}
		switch {
		case !isTrigger && (closed || !slices.Contains(account.Mindsets, tx.Conversation(w.Wake.Conversation).Mindset)):
			end("You no longer have the account.")
		case failure != nil && ctx.Err() == nil && time.Since(w.Looked) > time.Hour:
			tx.Warn(journal.Owner, fmt.Sprintf("I have not reached the inbox of %s since %s, and keep trying.", w.Account, w.Looked.Format(time.DateOnly)))
		case failure != nil:
		case !isTrigger && event.ID != "": // its words are left to the tool, as a wake has its person's authority
			end("It has come: read " + strings.SplitN(event.Text, "\n", 2)[0])
		case !isTrigger && time.Since(w.Since) > 30*day:
			end("None came in 30 days.")
		case event.ID == "":
			journal.SetRecord(tx, watches, key, w)
		case s.Deliver(tx, w.Trigger, event): // or else the trigger is at its limit, and the mail keeps
			journal.SetRecord(tx, watches, key, w)
			tx.AfterCommit(s.changed.Raise) // there may be more
		}
	})
}

// advance moves past the next match and returns it, or else moves to the end of the inbox.
func (w *watch) advance(ctx context.Context, m *mailbox, rule Rule) (none triggers.Event, _ error) {
	if err := m.open(inbox, false); err != nil {
		return none, err
	} else if w.Validity != m.UIDValidity { // only the time tells what is new
		w.Validity, w.Last = m.UIDValidity, 0
	}
	recent, err := m.UIDSearch(&imap.SearchCriteria{Since: w.Looked.Add(-2 * day), UID: []imap.UIDSet{{{Start: w.Last + 1}}}}, nil).Wait()
	if err != nil {
		return none, err
	}
	for _, w.Last = range slices.DeleteFunc(recent.AllUIDs(), func(uid imap.UID) bool { return uid <= w.Last }) {
		found, err := m.fetch(start, w.Last)
		if err != nil {
			return none, err
		} else if len(found) > 0 && found[0].InternalDate.Unix() >= w.Since.Unix() && rule.matches(found[0]) {
			f, text := found[0], found[0].read(ctx, func(name string, _ io.Reader) (string, error) { return name, nil })
			return triggers.Event{ID: cmp.Or(field(f.Entity, "Message-ID"), f.id), Subject: append(f.thread(), f.id)[0],
				Title: field(f.Entity, "Subject"), Text: "id " + f.id + " of " + w.Account + "\n" + text}, nil
		}
	}
	w.Looked = time.Now()
	return none, nil
}
