package scheduler

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"justin/internal/journal"
)

// saved is a reminder without the IDs of its place and person, which another journal would not share.
type saved struct {
	Number uint32                       `json:"number,omitempty"` // which threads and buttons name it by
	Text   string                       `json:"text"`
	Work   bool                         `json:"work,omitempty"`
	Paused bool                         `json:"paused,omitempty"`
	Task   Task                         `json:"task,omitzero"`
	Rule   Rule                         `json:"rule"`
	Place  journal.PortableConversation `json:"place"`
	For    *journal.PortablePerson      `json:"for,omitempty"` // the owner, if nil
}

// Export returns the reminders that an audience may see, as JSON. It changes
// only when one is set or ends, and not each time that one repeats.
func Export(tx *journal.Tx, audience journal.PersonID) ([]byte, error) {
	all := []saved{}
	for _, r := range find(tx, visible+"AND chat != '' ORDER BY r.id", audience) {
		all = append(all, saved{uint32(r.ID), r.Text, r.Work, r.Paused, r.Task, r.Rule, tx.Conversation(r.Conversation).Portable(), tx.PortablePerson(r.Person)})
	}
	data, err := json.MarshalIndent(all, "", "  ")
	return append(data, '\n'), err
}

// Import sets the reminders of an [Export] that are not set already, and counts
// them. One that fell due meanwhile arrives late, and a command is paused. On an error nothing changes.
func (s *Scheduler) Import(tx *journal.Tx, data []byte) (added int, err error) {
	var all []saved
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &all); err != nil {
		return 0, fmt.Errorf("not a backup of reminders: %w", err)
	}
	present := map[Reminder]int{}
	for _, r := range List(tx, journal.Owner) {
		present[r.identity()]++
	}
	err = tx.Try(func() error {
		for i, entry := range all {
			r, err := entry.reminder(tx)
			if err == nil && present[r.identity()] > 0 {
				present[r.identity()]--
				continue
			}
			if err := cmp.Or(err, r.check(tx)); err != nil {
				return fmt.Errorf("entry %d of the backup of reminders: %w", i+1, err)
			}
			if Get(tx, ID(entry.Number)).ID == 0 {
				r.ID = ID(entry.Number)
			}
			if r = s.store(tx, r); r.Task.Command != "" && !r.Paused {
				s.Hold(tx, r.ID, "it comes from a backup, and may still be running elsewhere")
			}
			added++
		}
		return nil
	})
	return added, err
}

// identity keeps only what tells a reminder from another, apart from its number.
func (r Reminder) identity() Reminder {
	r.Rule.At = r.Rule.At.UTC()
	return Reminder{Conversation: r.Conversation, Person: r.Person, Text: r.Text, Work: r.Work, Task: r.Task, Rule: r.Rule}
}

func (entry saved) reminder(tx *journal.Tx) (Reminder, error) {
	rule, err := entry.Rule.normalised()
	if err != nil {
		return Reminder{}, err
	}
	if entry.Place.Service == "" || entry.Place.Chat == "" {
		return Reminder{}, errors.New("its place needs a service and a chat")
	}
	return Reminder{
		Conversation: entry.Place.Conversation(tx), Person: entry.For.Person(tx),
		Text: entry.Text, Work: entry.Work, Paused: entry.Paused, Task: entry.Task, Rule: rule, Next: rule.first(tx.Now()),
	}, nil
}
