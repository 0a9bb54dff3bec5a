package chat

import (
	"context"
	"time"
)

// Status is a ticket's state, which a board shows as a tag.
type Status string

// The statuses.
const (
	Todo       Status = "todo"
	InProgress Status = "in progress"
	Review     Status = "review"
	Blocked    Status = "blocked"
	Done       Status = "done"
	Cancelled  Status = "cancelled"
)

// Statuses lists every status, in the order of a board's columns.
var Statuses = []Status{Todo, InProgress, Review, Blocked, Done, Cancelled}

// Closed reports whether the status ends a ticket.
func (s Status) Closed() bool { return s == Done || s == Cancelled }

// Poster is an adapter on which tickets can live.
type Poster interface {
	// OpenPost makes one attempt to open a post in a forum, or a thread in an
	// ordinary channel.
	OpenPost(ctx context.Context, post NewPost) (ThreadID, error)
	// FindPost resolves an OpenPost whose outcome is unknown. It returns ""
	// only after a complete search.
	FindPost(ctx context.Context, post NewPost, since time.Time) (ThreadID, error)
	// Show gives a post exactly one status and leaves its other tags alone. It
	// archives the post if the status is closed, and otherwise reopens it. It is
	// safe to repeat, and gives way to replies.
	Show(ctx context.Context, at Address, look Look) error
}

// NewPost is a ticket's thread before it exists.
type NewPost struct {
	Key    string // as [Outgoing.Key]
	In     Address
	Ticket int64
	Title  string // of any length, and without the number
	Text   string // one part from [Adapter.Split]
	Status Status
	Follow UserID // who is added to the thread, if anyone
}

// Look is how a ticket's thread should appear.
type Look struct {
	Status Status `json:"status"`
	Locked bool   `json:"locked,omitempty"`
	Title  string `json:"title,omitempty"` // as in [NewPost], if it is to be renamed
}

// Post is a forum post as the service has it.
type Post struct {
	Place
	Statuses []Status // the status tags that it carries
	Archived bool
	Own      bool // the account opened it
	Old      bool // it predates this install's first connection
}
