package commands

import (
	"fmt"
	"strings"

	"justin/internal/intake"
	"justin/internal/journal"
)

func (c commands) skills(tx *journal.Tx, caller intake.Caller, _ []string) (string, error) {
	m, err := c.Mindset(tx, caller.Conversation.Mindset)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Skills of %s:\n%s\nCall one with `/NAME` or `/skill NAME`.", m.ID, c.Settings().Roster.Skills(m)), nil
}

// skill writes "/NAME" for the caller, where a service lets through only the commands in its menu.
func (c commands) skill(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	m, err := c.Mindset(tx, caller.Conversation.Mindset)
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace("/" + args[0] + " " + args[1])
	called, ok := c.Settings().Roster.Skills(m).Called(text)
	if !ok {
		return "", fmt.Errorf("%s can use no skill of that name; `/skills` lists them", m.ID)
	}
	tx.Enqueue(journal.Input{Conversation: caller.Conversation.ID, Kind: journal.Message, Person: caller.Person.ID, Text: text})
	return "Using the skill " + called.Name + ".", nil
}
