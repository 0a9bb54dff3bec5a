package commands

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/mindsets"
)

const (
	maxDays = 366
	// memoryLimit keeps an answer to a few messages.
	memoryLimit = 7000
)

// inPrivate is how to get an answer that is not for everyone.
const inPrivate = "pick the command from the `/` menu, or send it in a DM"

func (c commands) status(tx *journal.Tx, caller intake.Caller, _ []string) (string, error) {
	here, doing := caller.Conversation, "idle"
	load := c.Workload(here.ID)
	switch {
	case here.Progress.Paused:
		doing = "waiting for an approval"
	case load.Queued:
		doing = "waiting for another turn to end"
	case tx.Busy(here.ID):
		doing = "working"
	}
	lines := []string{fmt.Sprintf("**%s** answers here, and is %s. Its model is %s.", here.Mindset, doing, c.modelIn(here))}
	if t := forum.Of(tx, here.ID); t.Exists() {
		lines = append(lines, fmt.Sprintf("This is ticket %d, in `%s`%s.", t.Number, t.Status, forum.WaitingSuffix(tx, t)))
	}
	lines = append(lines, "Open tickets: "+cmp.Or(forum.CountOpen(tx, c.viewer(tx, caller)).String(), "none")+".")
	if limit := c.Settings().MaxConcurrent; load.Running >= limit {
		lines = append(lines, fmt.Sprintf("Turns: %d running, %d waiting. `maxConcurrent` is %d, and people's messages have more in reserve.",
			load.Running, load.Waiting, limit))
	}
	if caller.Person.Admin() {
		lines = append(lines, c.accounts(caller)...)
	}
	return strings.Join(lines, "\n"), nil
}

// accounts says how each is doing, and in private also why one is not online.
func (c commands) accounts(caller intake.Caller) (lines []string) {
	for _, account := range c.intake.Accounts.States() {
		if account.Local && account.Online {
			continue
		}
		state := account.Status()
		if account.Problem != nil && caller.Audience != journal.Everyone {
			state += ": " + account.Problem.Error()
		}
		lines = append(lines, fmt.Sprintf("- %s is %s", account.Account, state))
	}
	return lines
}

// usage shows an admin all spending and anyone else their own, and in the open only the conversation's.
func (c commands) usage(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	days, err := number[int](cmp.Or(args[0], "7"), "the days")
	if err != nil {
		return "", err
	}
	answer := "**This conversation:** " + budget.OfConversation(tx, caller.Conversation.ID).String()
	if caller.Audience == journal.Everyone {
		return answer + "\nFor more, " + inPrivate + ".", nil
	}
	days = min(days, maxDays)
	whose, suffix := caller.Person.ID, ", for you"
	if caller.Person.Admin() {
		whose, suffix = journal.Everyone, ""
	}
	report := budget.Recent(tx, c.Settings().Zone, days, whose)
	answer += fmt.Sprintf("\n**Today%s:** %s", suffix, report.Days[days-1].Total)
	if days > 1 {
		answer += fmt.Sprintf("\n**Last %d days%s:** %s", days, suffix, report.Total)
	}
	answer += breakdown("mindset", report.Mindsets) + breakdown("model", report.Models)
	if len(report.People) > 1 {
		answer += breakdown("person", report.People)
	}
	return answer, nil
}

func breakdown(by string, lines []budget.Line) (text string) {
	if len(lines) > 0 {
		text = "\n\nBy " + by + ":"
	}
	for _, line := range lines {
		text += fmt.Sprintf("\n- %s: %s", line.Name, line.Total)
	}
	return text
}

// whoseMemory returns the mindset that is named, or else the one that answers the caller.
func (c commands) whoseMemory(tx *journal.Tx, caller intake.Caller, name string) (mindsets.Mindset, error) {
	if name == "" {
		return c.Mindset(tx, caller.Conversation.Mindset)
	}
	m, err := c.Settings().Roster.Find(name)
	if err != nil {
		return m, err
	}
	// Others may know only what a mindset that answers them would tell.
	if from := c.here(tx, caller); m.ID != from.ID && (from.Separate || m.Separate || !caller.Person.Admin()) {
		return m, fmt.Errorf("ask for the memory of %s where it answers", m.ID)
	}
	return m, nil
}

func (c commands) memory(tx *journal.Tx, caller intake.Caller, args []string) (string, error) {
	if caller.Audience == journal.Everyone {
		return "Memory is not for an open channel: " + inPrivate + ".", nil
	}
	m, err := c.whoseMemory(tx, caller, args[0])
	if err != nil {
		return "", err
	}
	if m.Member != 0 && m.Member != caller.Person.ID {
		return "", errors.New("that memory is someone else's")
	}
	text := m.Workspace.PromptFile("MEMORY.md").Text
	if text == "" {
		return fmt.Sprintf("%s remembers nothing yet. Tell it what to remember.", m.ID), nil
	}
	return fmt.Sprintf("**MEMORY.md of %s**\n%s", m.ID, clip.Middle(text, memoryLimit)), nil
}
