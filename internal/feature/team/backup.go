package team

import (
	"fmt"
	"slices"

	"justin/internal/journal"
)

// Saved is a present or former member, as a backup holds them.
type Saved struct {
	Handle     string             `json:"handle"`
	Name       string             `json:"name"`
	Role       journal.Role       `json:"role"`
	Removed    bool               `json:"removed,omitempty"`
	Identities []journal.Identity `json:"identities,omitempty"`
}

// Export returns who is in the team, and no invitation. Former members are there
// too, so that they stay out and nobody else comes into their folder.
func Export(tx *journal.Tx) (saved []Saved) {
	for _, p := range tx.People() {
		if p.Handle == "" {
			continue
		}
		// An ID that only the settings call the owner's must end with those settings.
		fromSettings := func(who journal.Identity) bool { return p.ID == journal.Owner && !tx.Vouched(who) }
		saved = append(saved, Saved{p.Handle, p.Name, p.Role, p.Removed, slices.DeleteFunc(tx.Identities(p.ID), fromSettings)})
	}
	return saved
}

// Restore stores what [Export] returned, in a journal that has no team.
func Restore(tx *journal.Tx, saved []Saved) error {
	for _, s := range saved {
		person := journal.Person{Name: s.Name, Role: s.Role, Handle: s.Handle}
		if s.Role == journal.RoleOwner {
			person.ID = journal.Owner
		}
		if tx.PersonByHandle(s.Handle).ID != 0 || tx.Person(person.ID).Handle != "" {
			return fmt.Errorf("the member %q would take another's place: restore into a home that has no team", s.Handle)
		}
		person, err := enrol(tx, Member{person, s.Identities})
		if err != nil {
			return err
		}
		if s.Removed && person.ID != journal.Owner {
			person.Removed = true
			tx.SavePerson(person)
		}
	}
	return nil
}
