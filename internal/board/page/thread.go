package page

import (
	"cmp"
	"fmt"
	"slices"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/feature/approvals"
	"justin/internal/feature/grants"
	"justin/internal/journal"
)

// Thread is one conversation's page.
type Thread struct {
	journal.Conversation
	Timeline
	Assignee Mindset
	Link     string // where it is on its own service, if that is not the board
	Working  bool   // it has a turn, or is about to
	Queued   bool   // that turn waits for a worker
	Commands []chat.CommandSpec
	Spent    budget.Total
	Secrets  []WantedSecret

	// The rest is set for a ticket.
	Ticket Card
	Asker  string
	From   ChatLink
	Opened []forum.Ticket
	Files  []forum.File
}

// Path returns where a conversation's page is, below the board's root.
func Path(tx *journal.Tx, id journal.ConversationID) string {
	if t := forum.Of(tx, id); t.Exists() {
		return fmt.Sprint("/tickets/", t.Number)
	}
	return fmt.Sprint("/threads/", id)
}

func personName(tx *journal.Tx, id journal.PersonID) string {
	if id == journal.Owner {
		return "You"
	}
	return cmp.Or(tx.Person(id).Name, "Someone")
}

// Thread reads the part of a conversation from before a [Timeline.Earlier], or its latest for 0.
func (f *Frame) Thread(tx *journal.Tx, s Services, id journal.ConversationID, before int64) (Thread, error) {
	c, err := Readable(tx, id)
	if err != nil {
		return Thread{}, err
	}
	t := Thread{Conversation: c, Timeline: f.Timeline(tx, c, before), Assignee: f.mindset(c.Mindset),
		Spent: budget.OfConversation(tx, id), Working: tx.Busy(id) && !c.Progress.Paused, Queued: s.Load(id).Queued}
	t.Secrets = WantedSecrets(tx, func(w WantedSecret) bool { return w.Conversation == id || w.ShownIn == id })
	if t.Latest {
		f.reading = id
	}
	if c.Address.Account != Account {
		t.Link = s.Accounts.Link(c.Address)
	}
	f.Title, f.Section = nameOf(tx, c), fmt.Sprint("thread/", id)
	if ticket := forum.Of(tx, id); ticket.Exists() {
		f.Section = "mindset/" + string(c.Mindset)
		t.Ticket, t.Asker = f.card(tx, ticket, c), personName(tx, ticket.Person)
		t.Opened, t.Files = forum.OpenedBy(tx, id), forum.Files(tx, ticket.Number)
		if opener, err := Readable(tx, ticket.Opener); err == nil {
			t.From = ChatLink{ID: opener.ID, Name: nameOf(tx, opener)}
		}
	}
	return t, nil
}

// WantedSecret is a mindset's open request for a variable that has no value yet.
type WantedSecret = approvals.Awaited[grants.Grant]

// WantedSecrets lists those that keep accepts.
func WantedSecrets(tx *journal.Tx, keep func(WantedSecret) bool) []WantedSecret {
	return slices.DeleteFunc(approvals.Awaiting[grants.Grant](tx), func(w WantedSecret) bool { return !w.Typed || !keep(w) })
}
