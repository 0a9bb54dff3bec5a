package approvals

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
)

func commands() []intake.Command {
	which := chat.Arg{Name: "number", Help: "The number of the approval", Required: true}
	return []intake.Command{
		{Run: approve, CommandSpec: chat.CommandSpec{Name: "approve", Help: "Allow what a mindset has asked to do", Private: true,
			Args: []chat.Arg{which, {Name: "scope", Help: "once (the default), ticket or always"}}}},
		{Run: deny, CommandSpec: chat.CommandSpec{Name: "deny", Help: "Refuse what a mindset has asked to do", Private: true,
			Args: []chat.Arg{which, {Name: "reason", Help: "What the mindset is told"}}}},
	}
}

func approve(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	a, err := open(tx, caller, args[0])
	if err == nil {
		err = a.mayApprove(tx)
	}
	if err != nil {
		return "", err
	}
	scope, words := verdict(strings.ToLower(cmp.Or(args[1], string(once)))), "once"
	switch {
	case scope == once:
	case scope == always:
		if err := a.mayAlways(tx, caller.Person); err != nil {
			return "", err
		}
		words = "always"
	case scope != forTicket:
		return "", fmt.Errorf("write `/approve %d once` or `/approve %[1]d ticket`", a.id)
	case a.covers == "":
		return "", fmt.Errorf("this can only be approved once: write `/approve %d`", a.id)
	default:
		words = "for this ticket"
	}
	a.decide(tx, scope, "", fmt.Sprintf("Approved %s by %s.", words, plainName(caller.Person)))
	tx.Resume(a.conversation)
	return "Approved " + words + ".", nil
}

func deny(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	a, err := open(tx, caller, args[0])
	if err != nil {
		return "", err
	}
	reason := caller.Person.Name + " denied it"
	if args[1] != "" {
		reason += fmt.Sprintf(", saying %q", args[1])
	}
	a.decide(tx, denied, reason, "Denied by "+plainName(caller.Person)+".")
	tx.Resume(a.conversation)
	return "Denied.", nil
}

// open returns the question with a number, if it is open and theirs to decide.
func open(tx *journal.Tx, caller intake.Caller, typed string) (approval, error) {
	by := caller.Person
	id, err := strconv.ParseInt(strings.TrimPrefix(typed, "#"), 10, 64)
	a := get(tx, number(id))
	switch {
	case !by.Admin():
		return a, errors.New("only the owner or an admin can decide that")
	case err != nil || a.id == 0 || !tx.Conversation(a.shownIn).VisibleTo(by.ID):
		return a, errors.New("you have been shown no approval with that number")
	case a.ownerOnly && by.ID != journal.Owner:
		return a, errors.New("only the owner can decide that")
	case a.verdict == withdrawn:
		return a, fmt.Errorf("approval %d was withdrawn, because %s", a.id, a.reason)
	case a.verdict != "":
		return a, fmt.Errorf("approval %d has been decided already", a.id)
	}
	return a, caller.Debounce(tx, fmt.Sprint("Approval ", a.id))
}
