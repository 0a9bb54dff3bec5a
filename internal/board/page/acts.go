package page

import (
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/scheduler"
)

// ActScope is the scope of the marks that hold the acts, by their keys.
const ActScope = "board/acts"

// Act is the stopping of a ticket, or the cancelling of a reminder, while it can
// still be undone. What follows from one, such as a killed command or a dependent
// that has started, cannot be taken back. So the act itself waits, and until it is
// due the pages only show it as done.
type Act struct {
	Conversation journal.ConversationID `json:"conversation"`
	Ticket       forum.Number           `json:"ticket,omitempty"`
	Status       chat.Status            `json:"status,omitempty"`
	Reminder     scheduler.ID           `json:"reminder,omitempty"`
	Title        string                 `json:"title"`
	Asked        time.Time              `json:"asked"`
}

// Key names what is acted on, so that a later act on the same thing replaces an earlier.
func (a Act) Key() string {
	if a.Reminder != 0 {
		return fmt.Sprint("reminder-", a.Reminder)
	}
	return fmt.Sprint("ticket-", a.Ticket)
}

// Acts lists those that wait, oldest first.
func Acts(tx *journal.Tx) (acts []Act) {
	for _, stored := range journal.Records[Act](tx, ActScope) {
		acts = append(acts, stored.Value)
	}
	slices.SortStableFunc(acts, func(a, b Act) int { return a.Asked.Compare(b.Asked) })
	return acts
}

// statusOf returns a ticket's status, or the one that it is about to get.
func (v *View) statusOf(t forum.Ticket) chat.Status {
	if i := slices.IndexFunc(v.acts, func(a Act) bool { return a.Ticket == t.Number }); i >= 0 {
		return v.acts[i].Status
	}
	return t.Status
}

// undoBar offers to undo those that wait. It is on every page, as a slip may lead to another.
func (v *View) undoBar() g.Node {
	return h.Div(h.ID("acts"), h.Role("status"), live(), g.Map(v.acts, func(a Act) g.Node {
		what := "About to set #" + decimal(a.Ticket) + " to " + string(a.Status)
		if a.Reminder != 0 {
			what = "About to cancel a reminder"
		}
		return h.Form(h.ID("act-"+a.Key()), postTo(v.Root+"/acts/"+a.Key()),
			h.Div(bold(what), h.Small(g.Text(a.Title))),
			h.Button(h.Name("now"), h.Value("yes"), g.Text("Do it now")),
			h.Button(h.Class("primary"), g.If(a == v.acts[len(v.acts)-1], h.Data("key", "u")), g.Text("Undo")))
	}))
}
