package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// tools are the same for whoever speaks, so that a mindset's prompt stays cached.
func (t *Team) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !t.exists() {
		return nil
	}
	status := tools.Transactional(catalog.TeamStatus, "The team's members.",
		func(tx *journal.Tx, _ turn.Call, _ struct{}) (string, error) { return t.Status(tx), nil })
	return []turn.Tool{status, tools.Trusted(t.rememberTool(scope)), t.inviteTool(), t.memberTool()}
}

func (t *Team) rememberTool(scope *tools.Scope) turn.Tool {
	type remember struct {
		Text     string `json:"text"`
		Category string `json:"category,omitempty" enum:"decision convention project general"`
		Replaces string `json:"replaces,omitempty" jsonschema:"Words of an entry to correct"`
	}
	tool := tools.Repeatable(catalog.TeamRemember, "Admins: store a fact for the whole team.",
		func(_ context.Context, call turn.Call, a remember) (turn.Result, error) {
			author, err := journal.View(scope.Journal, func(tx *journal.Tx) string { return tx.Person(call.Turn.Person).Name })
			if err != nil {
				return turn.Result{}, err
			}
			day := call.Turn.At.In(t.Assistant.Settings().Zone)
			line, err := entry(cmp.Or(strings.ToLower(a.Category), "general"), day, author, a.Text)
			if err != nil {
				return turn.Result{}, err
			}
			return scope.RememberShared(call, t.Settings().path(memoryFile), a.Text, line, a.Replaces)
		})
	tool.Gate = func(tx *journal.Tx, call turn.Call) (bool, error) { return false, requireAdmin(tx, call.Turn) }
	return tool
}

func (t *Team) inviteTool() turn.Tool {
	type invite struct {
		Role string `json:"role,omitempty" enum:"member admin"`
	}
	return tools.Transactional(catalog.TeamInvite, "Admins, in a DM: post a join code.",
		func(tx *journal.Tx, call turn.Call, a invite) (string, error) {
			if err := requireAdmin(tx, call.Turn); err != nil {
				return "", err
			}
			if call.Turn.Conversation.Audience != call.Turn.Person {
				return "", errNotPrivate
			}
			invitation, err := t.Invite(tx, call.Turn.Person, a.Role)
			if err != nil {
				return "", err
			}
			tx.SayUnstored(call.Turn.Conversation.ID, invitation)
			return "the code has been posted here with how to use it; you are not shown it", nil
		})
}

func (t *Team) memberTool() turn.Tool {
	type change struct {
		Member string `json:"member" jsonschema:"Name or handle"`
		Role   string `json:"role" enum:"admin member removed"`
	}
	return tools.Transactional(catalog.TeamMember, "Admins: change a member's role, or remove them.",
		func(tx *journal.Tx, call turn.Call, a change) (string, error) {
			if err := requireAdmin(tx, call.Turn); err != nil {
				return "", err
			}
			member, err := Find(tx, a.Member)
			if err != nil {
				return "", err
			}
			role := strings.ToLower(a.Role)
			if err := t.change(tx, call.Turn.Person, member, role); err != nil {
				return "", err
			}
			// The code says so too, as a model that has been misled might not.
			news := fmt.Sprintf("%s is now: %s.", member.Name, role)
			tx.Say(journal.Output{Conversation: call.Turn.Conversation.ID, Key: call.Key, Text: news})
			return news, nil
		})
}

func (t *Team) change(tx *journal.Tx, by journal.PersonID, member journal.Person, to string) error {
	switch role, err := ParseRole(to); {
	case err == nil:
		return SetRole(tx, member, role)
	case to != "removed":
		return fmt.Errorf("%w, or removed", err)
	case member.ID == by && by != journal.Owner:
		return errors.New("nobody can remove themselves: another admin must")
	}
	defer t.StopRemoved(tx)
	return t.Remove(tx, member)
}
