package team

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/mindsets"
)

const (
	// alphabet has 32 characters, none of which can be mistaken for another.
	alphabet   = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	codeLength = 6
	validFor   = 24 * time.Hour
	maxOpen    = 100

	// With these, a day's guessing finds a given code about once in a million days.
	guessWindow   = time.Hour
	guessesEach   = 5
	guessesForAll = 50
)

// Invite makes a code that lets one person join within a day, and returns what
// to tell them. Without a role it is for the default one.
func (t *Team) Invite(tx *journal.Tx, issuer journal.PersonID, roleName string) (string, error) {
	s := t.Settings()
	role, err := ParseRole(cmp.Or(roleName, string(s.DefaultRole)))
	if err != nil {
		return "", err
	}
	now, expires := tx.Now(), tx.Now().Add(validFor)
	tx.Exec("DELETE FROM invitations WHERE expires <= ?", journal.Time(&now))
	if openInvitations(tx) >= maxOpen {
		return "", fmt.Errorf("%d invitations are open already: wait until some are used or expire", maxOpen)
	}
	code := newCode()
	tx.Exec("REPLACE INTO invitations VALUES (?, ?, ?, ?)", digest(tx, code), role, issuer, journal.Time(&expires))
	return fmt.Sprintf("The code %s lets one person join %s as %s, within 24 hours. They send justin %s.",
		code, s.Name, role, strings.ReplaceAll(s.HowToJoin, "CODE", code)), nil
}

func newCode() string {
	code := make([]byte, codeLength)
	_, _ = rand.Read(code) // it never fails
	for i, b := range code {
		code[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(code)
}

// digest forgives case, and the quotes and full stop that come along when a code is pasted.
func digest(tx *journal.Tx, code string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(tx.InstallID()+strings.ToUpper(strings.Trim(code, " `'\"“”*.")))))
}

func openInvitations(tx *journal.Tx) int {
	return journal.Get[int](tx, "SELECT count(*) FROM invitations WHERE expires > ?", journal.Time(new(tx.Now())))
}

// redeem uses a code up and returns its role, or "" if it is not valid.
func redeem(tx *journal.Tx, code string) journal.Role {
	return journal.Get[journal.Role](tx, "DELETE FROM invitations WHERE digest = ? AND expires > ? RETURNING role",
		digest(tx, code), journal.Time(new(tx.Now())))
}

// guesses counts the recent failures to join: one sender's, and everyone's.
func guesses(tx *journal.Tx, who journal.Identity) (own, all int) {
	tx.Exec("DELETE FROM guesses WHERE at <= ?", journal.Time(new(tx.Now().Add(-guessWindow))))
	return journal.Get[int](tx, "SELECT count(*) FROM guesses WHERE service = ? AND user = ?", who.Service, who.User),
		journal.Get[int](tx, "SELECT count(*) FROM guesses")
}

// join answers a failure with words and not with an error, which would take
// back the count of guesses. Every message that a stranger can have it post is
// counted, so that they cannot flood a chat.
func (t *Team) join(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	code, who := args[0], caller.Identity
	public := caller.Typed && caller.Conversation.Kind != chat.Direct
	if public {
		defer redeem(tx, code) // whatever comes of it, others have now seen it
	}
	own, all := guesses(tx, who)
	switch {
	case isMember(caller.Person) || caller.Person.ID == journal.Owner:
		return "You are in the team already.", nil
	case own >= guessesEach || all >= guessesForAll:
		return tooMany(tx, caller), nil
	}
	if role := redeem(tx, code); role != "" {
		return t.welcome(tx, caller, role)
	}
	tx.Exec("INSERT INTO guesses VALUES (?, ?, ?)", who.Service, who.User, journal.Time(new(tx.Now())))
	switch {
	case public && (own > 0 || all >= guessesEach):
		return "", nil
	case code == "":
		return "Send " + t.Settings().HowToJoin + ", with the code that an admin gave you.", nil
	}
	return "That code is wrong, used or more than a day old. Ask an admin for a new one.", nil
}

// tooMany tells someone to wait: never in a shared chat, and in a DM once an hour.
func tooMany(tx *journal.Tx, caller intake.Caller) string {
	const wait = "There have been too many wrong codes. Try again in an hour."
	if !caller.Typed {
		return wait
	}
	if c := caller.Conversation; c.Kind == chat.Direct {
		tx.SayOnce(journal.Output{Conversation: c.ID, Key: fmt.Sprint("guesses/", tx.Now().Truncate(guessWindow).Unix()), Text: wait})
	}
	return ""
}

// welcome makes a member of the caller. A former one gets their own agent back.
func (t *Team) welcome(tx *journal.Tx, caller intake.Caller, role journal.Role) (string, error) {
	person := tx.Identify(caller.Identity)
	if person.ID == journal.Owner {
		person = journal.Person{} // the account has changed hands
	}
	person.Role = role
	if person.Handle == "" {
		person.Name, person.Handle = caller.Name, t.freeHandle(tx, caller.Name)
	}
	person, err := enrol(tx, Member{person, []journal.Identity{caller.Identity}})
	if err != nil {
		return "", err
	}
	if c := caller.Conversation; c.Kind == chat.Direct {
		tx.Assign(c.ID, mindsets.MemberAgent(person.Handle), person.ID)
	}
	tx.AfterCommit(t.rearrange)
	return fmt.Sprintf("Welcome to %s, %s. Your DMs with me, and what I remember from them, are yours alone. "+
		"Tickets and the team's memory are shared.", t.Settings().Name, person.Name), nil
}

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
