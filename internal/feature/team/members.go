package team

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/mindsets"
)

const nameLimit = 80

// Member is a person in the team, with the IDs under which they write.
type Member struct {
	journal.Person
	Identities []journal.Identity
}

// Members lists the team, its owner first, and none who has been removed.
func Members(tx *journal.Tx) (members []Member) {
	for _, person := range tx.People() {
		if isMember(person) {
			members = append(members, Member{person, tx.Identities(person.ID)})
		}
	}
	return members
}

func isMember(person journal.Person) bool { return person.Handle != "" && !person.Removed }

// Import stores members who have their handles already: it reads each one's
// Name, Handle, Role and Identities. The owner is the one who has one of the
// owner's identities, known or given, or else the first admin. Importing them
// again changes nothing, and on an error nothing is stored.
func Import(tx *journal.Tx, members []Member, owners ...journal.Identity) error {
	owners = slices.Concat(owners, tx.Identities(journal.Owner))
	owner := slices.IndexFunc(members, func(m Member) bool { return m.hasAny(owners) })
	if owner < 0 {
		owner = slices.IndexFunc(members, func(m Member) bool { return m.Admin() })
	}
	return tx.Try(func() error {
		for i, m := range members {
			if known := tx.PersonByHandle(m.Handle); known.ID != 0 {
				if known.Name != cleanName(m.Name, m.Handle) && !m.hasAny(tx.Identities(known.ID)) {
					return fmt.Errorf("%s cannot have the handle %q, which is %s's: import into a home that has no team", m.Name, m.Handle, known.Name)
				}
				continue
			}
			m.ID = 0
			if i == owner && tx.Person(journal.Owner).Handle == "" {
				m.ID = journal.Owner
			}
			if _, err := enrol(tx, m); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m Member) hasAny(identities []journal.Identity) bool {
	return slices.ContainsFunc(m.Identities, func(who journal.Identity) bool { return slices.Contains(identities, who) })
}

// enrol stores a member, whose handle is free or their own.
func enrol(tx *journal.Tx, m Member) (journal.Person, error) {
	if m.Handle == "" || strings.ContainsAny(m.Handle, "/.") {
		return journal.Person{}, fmt.Errorf("%q cannot be a member's handle: use letters, digits and hyphens", m.Handle)
	}
	switch {
	case m.ID == journal.Owner:
		m.Role = journal.RoleOwner
	case m.Role != journal.RoleAdmin:
		m.Role = journal.RoleMember
	}
	m.Name, m.Removed = cleanName(m.Name, m.Handle), false
	m.ID = tx.SavePerson(m.Person)
	for _, who := range m.Identities {
		if err := Link(tx, m.Person, who); err != nil {
			return journal.Person{}, err
		}
	}
	return m.Person, nil
}

func cleanName(name, fallback string) string { return cmp.Or(clip.Line(name, nameLimit), fallback) }

// Link gives a member one more identity, unless it is another member's.
func Link(tx *journal.Tx, member journal.Person, who journal.Identity) error {
	if other := tx.Identify(who); isMember(other) && other.ID != member.ID {
		return fmt.Errorf("%s on %s is %s already: take it from them first, with `justin team identity remove %s %[2]s %[1]s`",
			who.User, who.Service, other.Name, other.Handle)
	}
	tx.Vouch(who, member.ID)
	return nil
}

// Find returns the member who has a handle, an agent's ID or, alone, a name.
func Find(tx *journal.Tx, name string) (journal.Person, error) {
	var named []journal.Person
	var handles []string
	for _, m := range Members(tx) {
		if name == m.Handle || name == string(mindsets.MemberAgent(m.Handle)) {
			return m.Person, nil
		}
		handles = append(handles, m.Handle)
		if strings.EqualFold(name, m.Name) {
			named = append(named, m.Person)
		}
	}
	if len(named) != 1 {
		return journal.Person{}, fmt.Errorf("%.80q does not name one member: choose from %s", name, strings.Join(handles, ", "))
	}
	return named[0], nil
}

// Found makes the owner the team's first member. Without a name they keep theirs.
func (t *Team) Found(tx *journal.Tx, name string, identities ...journal.Identity) (journal.Person, error) {
	owner := tx.Person(journal.Owner)
	owner.Name = cleanName(name, owner.Name)
	if owner.Handle == "" {
		owner.Handle = t.freeHandle(tx, owner.Name)
	}
	return enrol(tx, Member{owner, identities})
}

// Slug makes an ID of a name's ASCII letters and digits. It is empty if there are none.
func Slug(name string) string {
	const limit = 32
	separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(name), separates), "-")
	return strings.TrimSuffix(slug[:min(len(slug), limit)], "-")
}

// freeHandle also passes over a folder that has no member in the journal: people
// choose their own names, and must not come into someone's notes by that.
func (t *Team) freeHandle(tx *journal.Tx, name string) string {
	stem := cmp.Or(Slug(name), "member")
	taken := func(handle string) bool {
		_, err := os.Lstat(filepath.Join(t.Home.Dir(), t.Settings().path("members", handle)))
		return err == nil || tx.PersonByHandle(handle).ID != 0
	}
	handle := stem
	for n := 2; taken(handle); n++ {
		handle = fmt.Sprint(stem, "-", n)
	}
	return handle
}

func (m Member) services() (names []string) {
	for _, who := range m.Identities {
		names = append(names, string(who.Service))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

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
