// Package forum holds the rules of the ticket board.
//
// The journal holds a ticket's status; its tag only shows it. Everything here
// works in the caller's transaction, so a status, what follows from it and its
// report commit together. Mindsets are woken only through the inbox.
//
// The tickets that one turn opens are a batch. Their opener gets one report
// when none of them can go further without a person, and one at once when any is
// blocked. A ticket that comes after others waits until those are done.
package forum

import (
	"fmt"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
)

// Tracker applies the rules.
type Tracker struct {
	Settings func() Settings
	// OnCancel is told of each ticket that is cancelled, so that whatever was
	// going to wake it can be called off.
	OnCancel func(tx *journal.Tx, id journal.ConversationID)
	// WorkersBusy reports whether a new turn would have to wait for a worker.
	WorkersBusy func() bool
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

	batch   journal.TurnID    // the turn that opened it
	request journal.RequestID // whose allowance it was opened from
	latest  journal.RequestID // the last that it has worked for
	depth   int               // how many tickets of its request lead to it, itself included

	started   bool        // it no longer waits for those that it comes after
	held      bool        // a person has blocked it
	intent    chat.Status // what it is to become when its turn ends
	reported  chat.Status // what its opener last heard
	mentioned bool        // its person has been called since they last had a say
	tags      tagSet      // confirmed on its post, or on their way there
	retagged  time.Time   // when its status was last set from outside its own turn
}

// Exists tells a ticket from the zero value.
func (t Ticket) Exists() bool { return t.Number != 0 }

// Waiting reports whether the ticket has yet to be released by those it comes after.
func (t Ticket) Waiting() bool { return !t.started && t.Status == chat.Todo }

func (t Ticket) String() string {
	return fmt.Sprintf("Ticket %d %q (%s)", t.Number, t.Title, t.Mindset)
}

func (t Ticket) link() journal.Link {
	return journal.Link{Label: fmt.Sprintf("#%d %s", t.Number, t.Title), To: t.Conversation}
}

// File is the absolute path of a file or folder that has been given to a ticket.
type File string
