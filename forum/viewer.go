package forum

import (
	"fmt"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
)

// Viewer is who is looking at the tickets, and from where. The zero value sees
// them all. A ticket involves its own mindset and its opener's.
type Viewer struct {
	// Here is the conversation that looks. Its own ticket is always in view.
	Here journal.ConversationID
	// Only is set for a separate agent, which sees the tickets that involve it.
	Only journal.MindsetID
	// Separate are the separate agents. A ticket that involves only them is hidden from the rest.
	Separate []journal.MindsetID
	// Public says that a team can read the answer. It hides every ticket that
	// involves a separate agent, unless it was opened here.
	Public bool
	// Withheld are the agents that do not work for whoever asks. No ticket that involves one is in view.
	Withheld []journal.MindsetID
	// Oversees lets it set the status of any ticket that it sees.
	Oversees bool
	// Link gives the URL of a thread, or "".
	Link func(chat.Address) string
	// Zone is the one in which it reads and writes times.
	Zone *time.Location
}

// Get returns a ticket if the viewer may see it.
func (v Viewer) Get(tx *journal.Tx, n Number) (Ticket, error) {
	if t := Get(tx, n); t.Exists() && !v.Hides(tx, t.Conversation) {
		return t, nil
	}
	return Ticket{}, fmt.Errorf("there is no ticket %d", n)
}

// Hides reports whether a conversation is a ticket that the viewer may not see.
func (v Viewer) Hides(tx *journal.Tx, id journal.ConversationID) bool {
	hidden, args := v.HidesSQL("?1", id)
	return journal.Get[bool](tx, "SELECT "+hidden, args...)
}

// HidesSQL is [Viewer.Hides] as SQL, of the conversation that an expression gives.
// It adds its arguments to those of the query, which must be numbered.
func (v Viewer) HidesSQL(conversation string, args ...any) (condition string, all []any) {
	if v.seesAll() {
		return "false", args
	}
	inView, all := v.inView(args)
	return "EXISTS (SELECT 1 FROM tickets JOIN conversations ON id = tickets.conversation WHERE tickets.conversation = " +
		conversation + " AND NOT " + inView + ")", all
}

func (v Viewer) seesAll() bool { return v.Only == "" && len(v.Separate) == 0 && len(v.Withheld) == 0 }

// inView is the whole rule, as a condition on tickets joined with their conversations.
func (v Viewer) inView(args []any) (condition string, all []any) {
	const opener = "coalesce((SELECT o.mindset FROM conversations o WHERE o.id = opener), mindset)"
	arg := func(value any) string {
		args = append(args, value)
		return fmt.Sprint("?", len(args))
	}
	set := func(ids []journal.MindsetID) string {
		return "(SELECT value FROM json_each(" + arg(journal.JSON(&ids)) + ") WHERE type = 'text')"
	}
	neither := func(set string) string { return "mindset NOT IN " + set + " AND " + opener + " NOT IN " + set }
	here := arg(v.Here)
	openedHere := "opener = " + here + " AND opener != 0"
	if v.Only != "" {
		condition = arg(v.Only) + " IN (mindset, " + opener + ")"
		if v.Public {
			condition += " AND " + openedHere
		}
	} else {
		apart := set(v.Separate)
		condition = "(mindset NOT IN " + apart + " OR " + opener + " NOT IN " + apart + ")"
		if v.Public {
			condition += " AND (" + openedHere + " OR " + neither(apart) + ")"
		}
	}
	if len(v.Withheld) > 0 {
		condition += " AND " + neither(set(v.Withheld))
	}
	return "(tickets.conversation = " + here + " OR " + condition + ")", args
}
