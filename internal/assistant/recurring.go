package assistant

import (
	"fmt"

	"justin/forum"
	"justin/internal/journal"
	"justin/internal/tools"
	"justin/scheduler"
)

// openRecurring is the [scheduler.OpenTicket]. Its ticket reports to nobody, so it wakes no other mindset.
func (a *Assistant) openRecurring(tx *journal.Tx, r scheduler.Reminder, brief string, last journal.ConversationID) (journal.ConversationID, error) {
	if t := forum.Of(tx, last); t.Exists() && !t.Status.Closed() {
		return 0, nil
	}
	to := r.Task.Mindset
	if _, ok := a.Settings().Roster.Get(to); !ok {
		return 0, fmt.Errorf("there is no mindset %q", to)
	}
	if to != tx.Conversation(r.Conversation).Mindset && !a.Intake.Serves(tx, to, r.Person) {
		return 0, tools.NotServed(to, tx.Person(r.Person))
	}
	opener := journal.Turn{Person: r.Person, Conversation: journal.Conversation{Mindset: journal.MindsetID(fmt.Sprint("Reminder ", r.ID))}}
	t, err := a.Tracker.Open(tx, opener, forum.Viewer{}, forum.Draft{Mindset: to, Title: r.Text, Brief: brief})
	if err == nil {
		tx.Say(journal.Output{Conversation: r.Conversation, Extras: journal.Extras{Links: []journal.Link{{Label: t.String(), To: t.Conversation}}}})
	}
	return t.Conversation, err
}
