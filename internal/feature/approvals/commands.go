package approvals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"justin/internal/ask"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
)

func commands() []intake.Command {
	return []intake.Command{
		{Run: approve, CommandSpec: ask.Command("approve", "Allow what a mindset has asked to do",
			chat.Arg{Name: "scope", Help: "once (the default), ticket or always. A grant takes none"})},
		{Run: deny, CommandSpec: ask.Command("deny", "Refuse what a mindset has asked to do", chat.Arg{Name: "reason", Help: "What the mindset is told"})},
	}
}

func approve(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	a, err := open(tx, caller, args[0])
	if err != nil {
		return "", err
	}
	scope := verdict(strings.ToLower(cmp.Or(args[1], string(once))))
	outcome := map[verdict]string{once: "Approved once", forTicket: "Approved for this ticket", always: "Approved always"}[scope]
	grants := Awaiting[any](tx)
	switch grant := slices.IndexFunc(grants, func(w Awaited[any]) bool { return number(w.Number) == a.id }); {
	case grant >= 0 && grants[grant].Typed:
		return "", fmt.Errorf("approval %d waits for a value: type it into the board or a terminal, never into chat", a.id)
	case grant >= 0 && scope != once:
		return "", fmt.Errorf("a grant lasts until you take it back: write `/approve %d` to give it", a.id)
	case grant >= 0:
		outcome = "Granted"
	case outcome == "":
		return "", fmt.Errorf("write `/approve %d once` or `/approve %[1]d ticket`", a.id)
	case scope == forTicket && a.covers == "":
		return "", fmt.Errorf("this can only be approved once: write `/approve %d`", a.id)
	case scope == always && tx.Mark(alwaysOffers, a.key()) == "":
		return "", fmt.Errorf("this cannot be allowed always: write `/approve %d`", a.id)
	case scope == always && caller.Person.ID != journal.Owner:
		return "", errors.New("only the owner can allow a program always")
	}
	a.decide(tx, scope, "", outcome+" by "+plainName(caller.Person)+".")
	tx.Resume(a.conversation)
	return outcome + ".", nil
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
