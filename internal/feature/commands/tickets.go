package commands

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"justin/forum"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/lazy"
	"justin/internal/tools"
)

func (c commands) board(tx *journal.Tx, caller intake.Caller, _ []string) (string, error) {
	text, _ := c.viewer(tx, caller).Overview(tx, 1)
	return text, nil
}

func (c commands) move(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	to, err := c.Settings().Roster.Find(args[0])
	if err != nil {
		return "", err
	}
	t, err := c.ticket(tx, caller, args[1], "/move sysadmin 3")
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

const edits = `such as "start monday", "due friday", "priority high" or "3 title New name"`

var editLine = lazy.Regexp(`(?is)^(#?\d+)?\s*(?:title\s+(.+)|start\s+(.+)|due\s+(.+)|priority\s+(.+))$`)

func (c commands) edit(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	words := editLine().FindStringSubmatch(strings.Join(strings.Fields(c.intake.Secrets.Redact(args[0])), " "))
	if words == nil {
		return "", errors.New("say what to change, " + edits)
	}
	t, err := c.ticket(tx, caller, words[1], "/ticket 3 due friday")
	if err != nil {
		return "", err
	}
	viewer := c.viewer(tx, caller)
	stands, err := c.tracker.Edit(tx, viewer, t, caller.Person.Name, forum.Edit{Title: words[2], Start: words[3], Due: words[4], Priority: words[5]})
	if caller.Typed && t.Conversation == caller.Conversation.ID || viewer.Hides(tx, t.Conversation) {
		stands = "Done." // the thread says the rest, or this audience may not know it
	}
	return stands, err
}

func (c commands) answer(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	t, err := c.ticket(tx, caller, args[0], "")
	if err = cmp.Or(err, caller.Debounce(tx, "The question")); err != nil {
		return "", err
	}
	return "Answered.", forum.Answer(tx, t, caller.Person, c.intake.Secrets.Redact(args[1]))
}

// ticket returns the one with a number, or the caller's thread's.
func (c commands) ticket(tx *journal.Tx, caller intake.Caller, arg, example string) (forum.Ticket, error) {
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
		return t, fmt.Errorf("this conversation is not a ticket: add the ticket's number, as in `%s`", example)
	}
	return t, nil
}
