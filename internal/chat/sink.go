package chat

import (
	"context"
	"time"
)

// Sink takes what an adapter hears. When a method returns nil, what it was
// given is stored; until then the adapter acknowledges nothing. Reporting the
// same thing again is harmless.
type Sink interface {
	// Layout says what the account should have in place.
	Layout() Layout
	// Arranged reports the account's surroundings. It comes before any message
	// or post, and again whenever they change.
	Arranged(ctx context.Context, found Surroundings) error
	// Online says that the adapter has caught up and can send.
	Online()
	// Offline says why the adapter is not connected. It keeps trying.
	Offline(reason error)
	// Warn tells the owner, once, of a problem that only they can fix.
	Warn(ctx context.Context, text string) error

	// Receive stores people's messages, oldest first, and the marks in one
	// commit. Bots' messages, the service's own notices and the posts of webhooks that the
	// layout does not name are never given to it. Messages that come together in one chat get one turn.
	Receive(ctx context.Context, messages []Message, marks ...Mark) error
	// Edited reports a message's present text, which may be the same as before.
	Edited(ctx context.Context, message Message) error
	// Deleted reports that a message was deleted.
	Deleted(ctx context.Context, at Address, id MessageID) error
	// Posts reports forum posts: as found on connecting, and whenever someone
	// else changes their tags. It is never given the echo of a [Board.Show], nor
	// a state older than one.
	Posts(ctx context.Context, posts []Post) error
	// Gone reports that a chat or thread was deleted.
	Gone(ctx context.Context, at Address) error
	// Command runs a slash command or a button press. The answer is markdown. A
	// command that is typed as an ordinary message goes to Receive instead.
	Command(ctx context.Context, command Command) string

	// Threads lists the threads of the account's open tickets, so that one
	// deleted during an absence can be noticed.
	Threads(ctx context.Context) ([]Address, error)
	// Mark returns the value stored under a key, or "".
	Mark(ctx context.Context, key string) (string, error)
}

// Mark is something that an adapter keeps across restarts, such as a cursor.
// Keys are private to the account. An empty value removes the key.
type Mark struct{ Key, Value string }

// NameMark begins the key of each [Mark] that holds what names were resolved to.
// They alone travel in a backup, so that a renamed channel is still found.
const NameMark = "name:"

// Message is what a person sent. Content that cannot be read is named in its
// text, so that none is lost in silence.
type Message struct {
	ID     MessageID
	Place  Place
	Sender User
	Text   string
	Quote  string // the text that it replies to, or that it forwards under a line which says so
	// About is the message that it acts on, if it is only a vote or a tick. That asks for no answer.
	About MessageID
	// Quoted is who wrote the quote of a reply; empty for a forward and for the
	// account's own words.
	Quoted      UserID
	QuotedFiles []Attachment // those of the message that it replies to
	Files       []Attachment
	At          time.Time
	Webhook     bool // the sender is one of [Layout.Webhooks], and no person
	Mentioned   bool // it mentions the account, or replies to it
	Opens       bool // it is the first message of its thread
	Greet       bool // the service sent it for someone who has just opened the chat
	Own         bool // the account wrote it; only from a [Historian]
}

// Attachment is a file on a message, not yet downloaded.
type Attachment struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"` // a MIME type, if known
	Size int64  `json:"size,omitempty"`
	Ref  string `json:"ref"` // for [Downloader]; stored, so it holds none of the account's secrets
}

// CommandSpec describes a command for a service's menu.
type CommandSpec struct {
	Name    string // one word, or two for a subcommand: "mindset add"
	Help    string
	Args    []Arg
	Private bool // only the sender should see the answer
}

// Arg is a command's argument. Only the last may hold spaces.
type Arg struct {
	Name, Help string
	Required   bool
}

// Command is a slash command or a button press. A press is answered privately.
type Command struct {
	Place  Place
	Sender User
	Line   string // without the slash, arguments in their declared order
	// Written says that the sender wrote the line out, so it is certainly no click.
	Written bool
}
