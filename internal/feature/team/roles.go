package team

import (
	"fmt"
	"strings"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/journal"
)

// ParseRole reads a role that a member can be given.
func ParseRole(text string) (journal.Role, error) {
	role := journal.Role(strings.ToLower(strings.TrimSpace(text)))
	if role != journal.RoleAdmin && role != journal.RoleMember {
		return "", fmt.Errorf("%.40q is not a role: use admin or member", text)
	}
	return role, nil
}

// RoleOf is a person's role in the team, where the owner is an admin.
func RoleOf(person journal.Person) journal.Role {
	if person.Admin() {
		return journal.RoleAdmin
	}
	return journal.RoleMember
}

// SetRole changes a member's role. One who is no longer an admin has their
// invitations withdrawn.
func SetRole(tx *journal.Tx, member journal.Person, role journal.Role) error {
	switch {
	case RoleOf(member) == role:
		return nil
	case member.ID == journal.Owner:
		return fmt.Errorf("%s is the owner and stays an admin, so that the team never loses its last one", member.Name)
	}
	member.Role = role
	tx.SavePerson(member)
	tx.Exec("DELETE FROM invitations WHERE issuer = ?", member.ID)
	return nil
}

// Remove ends a member's access and reminders, and keeps their files. The
// process that runs their turns ends those with [Team.StopRemoved].
func (t *Team) Remove(tx *journal.Tx, member journal.Person) error {
	if err := SetRole(tx, member, journal.RoleMember); err != nil {
		return err
	}
	member.Role, member.Removed = journal.RoleMember, true
	tx.SavePerson(member)
	for _, r := range t.Scheduler.CancelFor(tx, member.ID) {
		t.Tracker.ReviewIfIdle(tx, r.Conversation)
	}
	tx.AfterCommit(t.rearrange)
	return nil
}

// StopRemoved ends the turns, approvals and background commands of removed members.
func (t *Team) StopRemoved(tx *journal.Tx) {
	for _, person := range tx.People() {
		if person.Removed {
			tx.StopFor(person.ID)
			t.Assistant.Stop(tx, assistant.WorkFilter{Person: person.ID})
		}
	}
	t.Tracker.ReviewAllIdle(tx) // a ticket may have waited for nothing else
}

// requireAdmin refuses a turn unless only admins are behind it.
func requireAdmin(tx *journal.Tx, turn journal.Turn) error {
	for _, id := range forum.Instigators(tx, turn) {
		if person := tx.Person(id); !person.Admin() {
			return fmt.Errorf("refused: this is for admins, and the request comes from %s, who is not one. "+
				"An admin must ask for it in a message of their own", person.Name)
		}
	}
	return nil
}
