package chat

import (
	"context"
	"io"
	"time"
)

// Adapter is one account on one service. Its methods may be called
// concurrently, but sends to one address come one at a time.
type Adapter interface {
	// Run stays connected until ctx ends, and then returns nil promptly. It
	// returns early only for a fault that no retry can cure, with an error that
	// wraps [ErrRefused] and says what to change.
	Run(ctx context.Context, sink Sink) error
	// Split turns markdown into the service's dialect, in parts that each fit
	// one message with room for a mention. The same text gives the same parts.
	Split(markdown string) []string
	// Send makes one attempt. Its errors are classified as [Failure] describes.
	Send(ctx context.Context, out Outgoing) (MessageID, error)
}

// Outgoing is one message to send.
type Outgoing struct {
	// Key is the same for each attempt and differs from any other message's,
	// also from those of other installs.
	Key  string
	To   Address
	Text string // one part from [Adapter.Split]
	// Mention is put before the text, and is the only person it may notify.
	Mention User
	Buttons []Button
	// File, if there are buttons, is what they are about: text that is fit for a
	// code block. Where it is refused as [Permanent], it is sent as messages.
	File *File
	// Background marks progress and drafts, which give way to replies.
	Background bool
}

// Button runs a command for whoever presses it. A service without buttons
// shows the command to type instead.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"command"` // a [Command.Line] of at most 64 bytes
	Danger  bool   `json:"danger,omitempty"`
}

// File is a file to upload.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Doubt bounds the search for a send whose outcome is unknown.
type Doubt struct {
	Since time.Time // no attempt was made before this
	After MessageID // the last message known to have reached the address, if any
}

// Finder resolves a send whose outcome is unknown by looking for it.
type Finder interface {
	// Find returns "" only after a complete search. out.Text is empty when the
	// text has changed since the attempt, and so cannot be compared.
	Find(ctx context.Context, out Outgoing, doubt Doubt) (MessageID, error)
}

// Editor changes sent messages. Both methods are safe to repeat, and succeed
// when the message no longer exists.
type Editor interface {
	Edit(ctx context.Context, id MessageID, out Outgoing) error
	Delete(ctx context.Context, at Address, id MessageID) error
}

// Typist shows that an answer is on its way, for at least five seconds.
type Typist interface {
	Typing(ctx context.Context, at Address) error
}

// Linker gives the URL at which a person can open an address, or "".
type Linker interface {
	Link(at Address) string
}

// Messenger finds a person's DM.
type Messenger interface {
	Direct(ctx context.Context, user UserID) (Address, error)
}

// Downloader fetches what a person attached.
type Downloader interface {
	Download(ctx context.Context, file Attachment) (io.ReadCloser, error)
}

// Next stands for the message that has yet to be written, which all others come before.
const Next MessageID = "next"

// Historian reads a thread's past.
type Historian interface {
	// Earlier returns the opening message and up to 100 of the latest before
	// the given one, oldest first: people's, and the account's own.
	Earlier(ctx context.Context, at Address, before MessageID) ([]Message, error)
}

// Arranger is an adapter that acts on [Sink.Layout].
type Arranger interface {
	// Rearrange says that the layout has changed. It does not block.
	Rearrange()
}

// Checker examines an account's set-up without running it or changing anything.
type Checker interface {
	Check(ctx context.Context, layout Layout) []Finding
}

// Finding is the result of one check.
type Finding struct {
	Subject string `json:"subject"`
	Problem string `json:"problem,omitempty"` // empty when all is well
	Fix     string `json:"fix,omitempty"`     // without a problem, it is advice
}

// NewFinding returns the finding of a check that ended with err, which may be nil.
func NewFinding(subject string, err error, fix string) Finding {
	if err == nil {
		return Finding{Subject: subject}
	}
	return Finding{Subject: subject, Problem: err.Error(), Fix: fix}
}

// OrPassed returns the problems or, if there are none, a finding that all is well.
func OrPassed(problems []Finding, subject string) []Finding {
	if len(problems) == 0 {
		return []Finding{{Subject: subject}}
	}
	return problems
}
