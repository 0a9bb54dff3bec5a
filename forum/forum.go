// Package forum holds the rules of tickets.
//
// The journal holds a ticket's status; its tag only shows it. Everything here
// works in the caller's transaction, so a status, what follows from it and its
// report commit together. Mindsets are woken only through the inbox.
//
// The tickets that one turn opens are a batch. Their opener gets one report
// when none of them can go further without a person, and one at once when any is
// blocked. A ticket that comes after others waits until those are done.
//
// A ticket's status moves like this:
//
//	           open (M, P)
//	               │
//	               ▼     its turn begins (C)
//	   ┌───────▶ todo ───────────────────────▶ in progress ◀────────────┐
//	   │           │                               │                    │
//	   │           │ a dependency                  │ its turn ends      │ a message (P),
//	   │           │ is cancelled (C)              │                    │ a note (M), or a
//	   │           ▼                               │                    │ report or reminder (C)
//	   ├──────  blocked ◀── it says so (M), or ────┤                    │
//	   │                    fails or hits a        │                    │
//	   │                    limit (C)              │                    │
//	   ├──────  review ◀─── it says so (M), or ────┤          from blocked, review,
//	   │                    nothing is left to     │          done or cancelled
//	   │                    wake it (C)            │
//	   ├──────  done ◀───── it says so (M) ────────┤
//	   └──────  cancelled ◀ it says so (M) ────────┘
//	tagged todo, or moved (P)
//
// M is a mindset, P a person, and C this code. Besides these moves:
//   - A person may set any status at any time. A mindset may set review, blocked,
//     done or cancelled on an open ticket that it owns, opened or oversees.
//   - A ticket stays in todo until its start time has come and its dependencies are done, and in
//     progress while a reminder, a command or a ticket that it opened is due to wake it.
//   - It is in review while its turn waits for an approval.
//   - Cancelling a ticket, or deleting its thread, cancels the open ones under it.
//   - Notes are refused by a closed ticket. Only a person wakes a cancelled one.
package forum

import (
	"fmt"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/wake"
)

// Tracker applies the rules.
type Tracker struct {
	Settings func() Settings
	// OnCancel is called for each ticket that is cancelled, so that whatever was
	// going to wake it can be called off.
	OnCancel func(tx *journal.Tx, id journal.ConversationID)
	// OnMove is called when a person stops a ticket or parks it, and when one that
	// they had blocked moves on, so that what was going to wake it can follow.
	OnMove func(tx *journal.Tx, id journal.ConversationID, to chat.Status)
	// WorkersBusy reports whether a new turn would have to wait for a worker.
	WorkersBusy func() bool
	// Replanned tells [Tracker.Run] that a start or a due date has changed.
	Replanned wake.Signal
}

// Settings are the owner's choices.
type Settings struct {
	// Tickets, Depth and Turns bound what one request can lead to.
	Tickets, Depth, Turns int
	LockDone              bool
}

// Number identifies a ticket.
type Number int64

// Ticket is a piece of work with its own thread.
type Ticket struct {
	Number       Number
	Conversation journal.ConversationID
	Mindset      journal.MindsetID
	Title        string
	Status       chat.Status
	Person       journal.PersonID       // who asked
	Opener       journal.ConversationID // zero if a person opened it
	Created      time.Time
	Changed      time.Time
	Note         string
	Plan

	// Where it comes from, which groups reports and is counted against the limits.
	batch       journal.TurnID    // the turn that opened it
	request     journal.RequestID // the request that it was opened for
	lastRequest journal.RequestID // the newest request that it has worked for
	depth       int               // 1, or one more than an opener from the same request

	// What decides its next status.
	started         bool        // it no longer waits for its dependencies
	blockedByPerson bool        // so only a message or a note starts a turn
	nextStatus      chat.Status // what its mindset has asked for, to apply when the turn ends
	overridden      time.Time   // when its status was last set from outside; a turn older than that cannot change it

	// What others have been told, so that nothing is said twice.
	reported  chat.Status // the status in its opener's last report
	mentioned bool        // its person has been mentioned, and has not answered
	raised    time.Time   // when it was last brought up, as overdue or as waiting
	knownTags tagSet      // the tags that its post has or is being given; any other was set by a person
}

// Exists tells a ticket from the zero value.
func (t Ticket) Exists() bool { return t.Number != 0 }

// Waiting reports whether the ticket still waits for its start or its dependencies.
func (t Ticket) Waiting() bool { return !t.started && t.Status == chat.Todo }

func (t Ticket) String() string {
	return fmt.Sprintf("Ticket %d %q (%s)", t.Number, t.Title, t.Mindset)
}

func (t Ticket) link() journal.Link {
	return journal.Link{Label: fmt.Sprintf("#%d %s", t.Number, t.Title), To: t.Conversation}
}

// File is the absolute path of a file or folder that has been given to a ticket.
type File string
