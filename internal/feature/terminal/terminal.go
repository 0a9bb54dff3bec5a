// Package terminal is the chat adapter behind `justin ask`.
//
// Each request is written by the owner in a channel of its own, and goes through
// the inbox and the outbox like any other. What is sent to a channel that nobody
// is following becomes a notice to the owner.
package terminal

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/turn"
	"justin/mindsets"
)

// The terminal's service, and its only user.
const (
	Service chat.Service = "terminal"
	Owner   chat.UserID  = "owner"
)

// Account is the terminal's only account. Each mindset is a space of it, named by its ID.
var Account = chat.Account{Service: Service, ID: "local"}

// Terminal is a [chat.Adapter].
type Terminal struct {
	journal *journal.Journal
	// ready is closed once sink is set.
	ready chan struct{}
	sink  chat.Sink

	mu        sync.Mutex
	followers map[chat.ChatID]*follower
}

// follower is someone who waits for an answer.
type follower struct {
	said    []chat.Outgoing // not yet shown
	outcome journal.Outcome // of the channel's last turn
}

// Message is something that a mindset has sent.
type Message struct {
	Text    string        `json:"text"`
	File    string        `json:"file,omitempty"` // the name of what is attached
	Buttons []chat.Button `json:"buttons,omitempty"`
}

// New returns a terminal, to be run once.
func New(j *journal.Journal) *Terminal {
	return &Terminal{journal: j, ready: make(chan struct{}), followers: map[chat.ChatID]*follower{}}
}

// Run implements [chat.Adapter].
func (t *Terminal) Run(ctx context.Context, sink chat.Sink) error {
	if err := sink.Arranged(ctx, chat.Surroundings{Owner: chat.User{ID: Owner}}); err != nil {
		return err
	}
	t.sink = sink
	close(t.ready)
	sink.Online()
	<-ctx.Done()
	return nil
}

// Split implements [chat.Adapter]. A terminal takes markdown of any length.
func (*Terminal) Split(markdown string) []string {
	if markdown == "" {
		return nil
	}
	return []string{markdown}
}

// Send implements [chat.Adapter].
func (t *Terminal) Send(_ context.Context, out chat.Outgoing) (_ chat.MessageID, err error) {
	if !t.withFollower(out.To.Chat, func(f *follower) { f.said = append(f.said, out) }) {
		err = t.notifyOwner(out)
	}
	return chat.MessageID(out.Key), err
}

// notifyOwner gives the owner, in chat, what no terminal is there to show.
func (t *Terminal) notifyOwner(out chat.Outgoing) error {
	mindset, thread, _ := strings.Cut(string(out.To.Chat), "/")
	notice := journal.Output{Key: "terminal/" + out.Key, Extras: journal.Extras{Mention: journal.Owner, File: out.File, Buttons: out.Buttons},
		Text: fmt.Sprintf("%s\n\nTo go on: `justin ask --thread %s --mindset %s`", out.Text, thread, mindset)}
	return t.journal.Update(func(tx *journal.Tx) { tx.Notify(journal.Owner, notice) })
}

func messageOf(out chat.Outgoing) Message {
	message := Message{Text: out.Text, Buttons: out.Buttons}
	switch {
	case out.File == nil:
	case len(out.Buttons) > 0: // it is what the buttons are about, and must be seen
		message.Text += "\n\n" + string(out.File.Data)
	default:
		message.File = out.File.Name
	}
	return message
}

// ending notes how a turn ended, in the commit that ends it.
func (t *Terminal) ending(_ *journal.Tx, turn journal.Turn, end *journal.Ending) {
	if at := turn.Conversation.Address; at.Account == Account {
		t.withFollower(at.Chat, func(f *follower) { f.outcome = end.Outcome })
	}
}

// withFollower acts on a channel's follower, and reports whether it has one.
func (t *Terminal) withFollower(channel chat.ChatID, act func(*follower)) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.followers[channel]
	if f != nil {
		act(f)
	}
	return f != nil
}

// Request is what the owner has typed.
type Request struct {
	Mindset journal.MindsetID `json:"mindset"`
	// Thread names the conversation, among that mindset's.
	Thread string `json:"thread"`
	Text   string `json:"text"`
}

// NewThread returns a name for a new conversation.
func NewThread() string { return strings.ToLower(rand.Text()[:8]) }

// Ask hands in a request, and shows what comes of it until nothing more can
// happen without a person. If ctx ends first, the work goes on.
func (t *Terminal) Ask(ctx context.Context, r Request, show func(Update) error) error {
	select {
	case <-t.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	at := chat.Address{Account: Account, Chat: chat.ChatID(string(r.Mindset) + "/" + r.Thread)}
	err := t.follow(at.Chat)
	if err != nil {
		return err
	}
	defer t.unfollow(at.Chat)

	w := &watch{terminal: t, at: at}
	if err := t.journal.Read(w.begin); err != nil {
		return err
	}
	place := chat.Place{Address: at, Kind: chat.Channel, Space: chat.SpaceID(r.Mindset), Name: string(Service)}
	message := chat.Message{ID: chat.MessageID(rand.Text()), Place: place, Sender: chat.User{ID: Owner}, Text: r.Text, Mentioned: true}
	if line, private := t.sink.Layout().PrivateLine(r.Text); private {
		answer := t.sink.Command(ctx, chat.Command{Place: place, Sender: message.Sender, Line: line, Written: true})
		err = show(Update{Said: []Message{{Text: answer}}, Answer: 1})
	} else {
		err = t.sink.Receive(ctx, []chat.Message{message})
	}
	if err != nil {
		return err
	}
	return w.run(ctx, show)
}

func (t *Terminal) follow(channel chat.ChatID) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.followers[channel] != nil {
		return fmt.Errorf("another `justin ask` is waiting in %s: let it finish, or choose another --thread", channel)
	}
	t.followers[channel] = &follower{}
	return nil
}

func (t *Terminal) unfollow(channel chat.ChatID) {
	t.mu.Lock()
	unseen := t.followers[channel].said
	delete(t.followers, channel)
	t.mu.Unlock()
	for _, out := range unseen {
		_ = t.notifyOwner(out) // a journal that fails ends the program
	}
}

// Feature connects the terminal as an account on which the owner can reach each mindset.
func (t *Terminal) Feature() assistant.Feature {
	return assistant.Feature{
		Ending: t.ending,
		Prepare: func(s *assistant.Settings) (func(), error) {
			s.Accounts = append(s.Accounts, accounts.Config{Account: Account, Local: true, Open: func() chat.Adapter { return t }})
			s.Access[Account] = intake.Access{Rules: []chat.Rule{{}}}
			for _, m := range s.Roster.Mindsets {
				own := mindsets.Binding{Mindset: m.ID, Service: Service, Space: chat.SpaceID(m.ID)}
				s.Roster.Bindings = append(s.Roster.Bindings, own)
			}
			paceOf := s.Pace
			s.Pace = func(service chat.Service) turn.Pace {
				pace := paceOf(service)
				if service == Service {
					pace.Window = 0 // a request comes whole
				}
				return pace
			}
			return nil, nil
		},
	}
}
