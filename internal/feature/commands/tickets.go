package commands

import (
	"errors"
	"fmt"

	"justin/forum"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/tools"
)

func (c commands) board(tx *journal.Tx, caller intake.Caller, _ []string) (string, error) {
	text, _ := c.viewer(tx, caller).Overview(tx, 1)
	return text, nil
}

func (c commands) move(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	to, err := c.find(args[0])
	if err != nil {
		return "", err
	}
	t, err := c.ticket(tx, caller, args[1])
	if err != nil {
		return "", err
	}
	if t.Mindset == to.ID {
		return "", fmt.Errorf("ticket %d is with %s already", t.Number, to.ID)
	}
	for _, id := range []journal.MindsetID{t.Mindset, to.ID} {
		if !c.serves(tx, caller, id) {
			return "", tools.NotServed(id, caller.Person)
		}
	}
	if place, known := c.Place(to.ID); known && place.Chat == "" {
		return "", fmt.Errorf("%s has no forum or channel to take it: give it a binding in justin.yaml", to.ID)
	}
	c.tracker.Move(tx, t, to.ID)
	return fmt.Sprintf("Ticket %d is now with %s.", t.Number, to.ID), nil
}

// ticket returns the one with a number, or the caller's thread's.
func (c commands) ticket(tx *journal.Tx, caller intake.Caller, arg string) (forum.Ticket, error) {
	if arg != "" {
		n, err := number[forum.Number](arg, "the ticket")
		if err != nil {
			return forum.Ticket{}, err
		}
		caller.Audience = caller.Person.ID // the answer shows nothing of it
		return c.viewer(tx, caller).Get(tx, n)
	}
	t := forum.Of(tx, caller.Conversation.ID)
	if !t.Exists() {
		return t, errors.New("this conversation is not a ticket: add the ticket's number, as in `/move sysadmin 3`")
	}
	return t, nil
}
