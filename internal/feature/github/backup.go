package github

import (
	"time"

	"justin/forum"
	"justin/internal/journal"
)

// SavedWait is a wait for a pull request, as a backup holds it.
type SavedWait struct {
	Place  journal.PortableConversation `json:"place"`
	For    *journal.PortablePerson      `json:"for,omitempty"`
	Repo   string                       `json:"repo"`
	Number int                          `json:"number"`
	State  PullState                    `json:"state"`
	Since  time.Time                    `json:"since"`
}

// ExportWaits returns the waits that an audience may see.
func ExportWaits(tx *journal.Tx, audience journal.PersonID) (saved []SavedWait) {
	for _, w := range journal.All(tx, watchFields, "SELECT * FROM pull_waits ORDER BY since, conversation, repo, number") {
		if c := tx.Conversation(w.conversation); c.Address.Chat != "" && c.VisibleTo(audience) && !forum.Of(tx, c.ID).Status.Closed() {
			saved = append(saved, SavedWait{c.Portable(), tx.PortablePerson(w.person), w.repo, w.number, w.state, w.since.UTC()})
		}
	}
	return saved
}

// ImportWaits takes the waits up again. News that came meanwhile is found at the first look.
func ImportWaits(tx *journal.Tx, saved []SavedWait) {
	for _, s := range saved {
		w := watch{conversation: s.Place.Conversation(tx), person: s.For.Person(tx), repo: s.Repo, number: s.Number, state: s.State, since: s.Since}
		w.save(tx)
		tx.Expect(w.conversation, w.key(), w.String())
	}
}
