package chattest

import (
	"crypto/rand"
	"slices"
	"testing"

	"justin/internal/chat"
)

// Harness is one fresh service with one person on it. The service refuses what
// the real one would, such as a message that is too long. The checks that need
// a field left empty are skipped.
type Harness struct {
	// New returns the adapter as a newly started process would make it. Required.
	New func() chat.Adapter
	// Say has Person write at At, a thread where there are threads. Required.
	Say    func(text string)
	Person chat.UserID
	At     chat.Address
	// Sent lists the account's messages as they now stand, oldest first. Required.
	Sent func() []Sent

	Layout chat.Layout
	// Stranger returns an adapter whose credentials the service refuses.
	Stranger func() chat.Adapter
	// Secrets must appear in no error and in nothing that is stored.
	Secrets []string
	// Noise makes all that is no person's message: a bot's, an echo, a notice.
	Noise func()
	// Attach has Person send a file to At, with the given text.
	Attach func(text string, file chat.File)
	// Content has a way for Person to send each kind of content that is no plain
	// text, by words that must then be in the message's text or quote.
	Content map[string]func()
	// Struck has Person send "👋 Monday Tuesday", with Monday struck through.
	Struck func()
	// Forward has Person forward "Disk full", with a button "Log" that opens https://x.test/log,
	// which Ann wrote at [ForwardedAt]. ForwardTells is what the service passes on of that.
	Forward      func()
	ForwardTells string
	// Edit has Person change the text of their message, which may have been changed before.
	Edit func(id chat.MessageID, text string)
	// Unfurl adds a link's preview to Person's message, which has the given text.
	Unfurl func(id chat.MessageID, text string)
	// Vote has Person choose "Rice", the second item of their poll or checklist.
	Vote func(id chat.MessageID)
	// Novel has Person send a kind of content that the service has yet to invent.
	Novel func()
	// ReplyToFile has Person reply, with the given text, to their own message with a file.
	ReplyToFile func(text string, file chat.File)
	// Press has Person press a button of the last message.
	Press func(chat.Button)
	// Drop cuts the adapter's connection.
	Drop func()
	// Fail makes the next send fail in a way that is among Failures. After
	// [chat.Unknown] the message is there although the answer was lost.
	Fail     func(chat.Outcome)
	Failures []chat.Outcome // all four, if empty
	// Pings is markdown that would notify people if it were sent as it is.
	Pings string
	// Redelivers says that a message is offered until it is acknowledged, and
	// so outlasts both a failing sink and a restart.
	Redelivers bool
}

// ForwardedAt is 2 January 2026, 15:04 UTC, in Unix time.
const ForwardedAt = 1767366240

// Sent is a message of the account's, as a service holds it.
type Sent struct {
	ID      chat.MessageID
	To      chat.Address  // the account may be left out
	Text    string        // in the service's dialect
	Pings   []chat.UserID // whom it notified; any ID will do for a group of people
	Buttons []chat.Button
	File    *chat.File
	// Fetched says that an address in the text is loaded with no click, for a preview or as an image.
	Fetched bool
}

// session is a running adapter on its harness.
type session struct {
	*testing.T
	Harness
	adapter chat.Adapter
	sink    *Sink
	stop    func()
}

func (s *session) start() {
	s.Helper()
	s.adapter = s.New()
	s.stop = Start(s.T, s.adapter, s.sink)
}

// restart keeps the marks alone, and does meanwhile while nothing runs.
func (s *session) restart(meanwhile func()) {
	s.Helper()
	s.stop()
	meanwhile()
	s.sink = s.sink.Restarted()
	s.start()
}

func (s *session) hear(text string) chat.Message {
	s.Helper()
	s.Say(text)
	return s.sink.AwaitMessage(s.T, text)
}

// outgoing is a short message to At, which someone has written at before.
func (s *session) outgoing(markdown string) chat.Outgoing {
	s.Helper()
	parts := s.adapter.Split(markdown)
	if len(parts) != 1 {
		s.Fatalf("Split(%q) = %q, want one part", markdown, parts)
	}
	return chat.Outgoing{Key: rand.Text(), To: s.At, Text: parts[0]}
}

// send returns the message as the service has it.
func (s *session) send(out chat.Outgoing) Sent {
	s.Helper()
	id, err := s.adapter.Send(s.Context(), out)
	if err != nil || id == "" {
		s.Fatalf("Send = %q, %v", id, err)
	}
	sent, ok := s.held(id)
	if !ok {
		s.Fatalf("Send returned %q, but the service has %+v", id, s.Sent())
	}
	if sent.To.Account = out.To.Account; sent.To != out.To {
		s.Errorf("a message for %+v went to %+v", out.To, sent.To)
	}
	return sent
}

func (s *session) held(id chat.MessageID) (Sent, bool) {
	all := s.Sent()
	if i := slices.IndexFunc(all, func(m Sent) bool { return m.ID == id }); i >= 0 {
		return all[i], true
	}
	return Sent{}, false
}

func (s *session) needs(has bool) {
	if !has {
		s.Skip("not on this service")
	}
}

// able returns an optional ability of the adapter's, or skips the test.
func able[T any](s *session) T {
	ability, ok := s.adapter.(T)
	s.needs(ok)
	return ability
}
