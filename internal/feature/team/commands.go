package team

import (
	"errors"

	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
)

func (t *Team) commands() []intake.Command {
	return []intake.Command{{
		// The code is not Required, as the reminder of that would be a reply that nothing counts.
		CommandSpec: chat.CommandSpec{Name: "team join", Help: "Join the team", Private: true,
			Args: []chat.Arg{{Name: "code", Help: "The code that an admin gave you"}}},
		Offered: t.exists,
		Open:    true,
		Run:     t.join,
	}, {
		CommandSpec: chat.CommandSpec{Name: "team status", Help: "List the team's members"},
		Offered:     t.exists,
		Run:         func(tx *journal.Tx, _ intake.Caller, _ []string) (string, error) { return t.Status(tx), nil },
	}, {
		CommandSpec: chat.CommandSpec{Name: "team invite", Help: "Make a code for one new member", Private: true,
			Args: []chat.Arg{{Name: "role", Help: "member or admin"}}},
		Offered: t.exists,
		Secret:  true,
		Run: func(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
			switch {
			case !caller.Person.Admin():
				return "", errors.New("only an admin can invite")
			case caller.Audience != caller.Person.ID:
				return "", errNotPrivate
			}
			return t.Invite(tx, caller.Person.ID, args[0])
		},
	}}
}

var errNotPrivate = errors.New("anyone who reads a code here could use it, so ask for it in a DM")
