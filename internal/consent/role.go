package consent

import (
	"fmt"
	"log/slog"

	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

// ReviewRoles puts back each name and role that a mindset may have changed, and
// asks the owner about it: in the thread of the turn that was at work, if that is theirs.
func ReviewRoles(j *journal.Journal, of []mindsets.Mindset, after journal.Turn) (asked bool) {
	for _, m := range of {
		text := fmt.Sprintf("The name or role of `%s` was changed while a mindset could write its IDENTITY.md, "+
			"so I have put the file back. Accept the change?", m.ID)
		err := m.Workspace.RevertIdentity(func(p workspaces.Proposal) error {
			asked = true
			return j.Update(func(tx *journal.Tx) {
				change{Identity: p, Person: journal.Owner, ShownIn: whereToAsk(tx, after, journal.Owner)}.show(tx, text, p.Diff)
			})
		})
		if err != nil { // the accepted role stays in force
			slog.Warn("IDENTITY.md is not put back", "mindset", m.ID, "error", err)
		}
	}
	return asked
}

func whereToAsk(tx *journal.Tx, t journal.Turn, person journal.PersonID) journal.ConversationID {
	if t.Person == person && t.Cause != journal.Job && t.Conversation.VisibleTo(person) {
		return t.Conversation.ID
	}
	return tx.Notices(person)
}
