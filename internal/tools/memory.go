package tools

import (
	"context"
	"errors"

	"justin/internal/consent"
	"justin/internal/journal"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/workspaces"
)

func (s *Scope) rememberTool() turn.Tool {
	type remember struct {
		Text     string `json:"text"`
		Replaces string `json:"replaces,omitempty" jsonschema:"Words of an entry to correct"`
		Shared   bool   `json:"shared,omitempty" jsonschema:"A fact about the owner, for all mindsets. Quote their whole sentence"`
		Daily    bool   `json:"daily,omitempty" jsonschema:"Only for today's log"`
	}
	return Trusted(Repeatable(catalog.Remember, "Add a lasting fact to MEMORY.md.",
		func(_ context.Context, call turn.Call, a remember) (turn.Result, error) {
			switch {
			case a.Shared && !s.Mindset.Shares():
				return turn.Result{}, errors.New("you share no memory with the others: leave shared out")
			case a.Shared && call.Turn.Person != journal.Owner:
				return turn.Result{}, errors.New("shared memory is about the owner, and only they can add to it: leave shared out")
			case a.Shared:
				return s.RememberShared(call, workspaces.SharedMemory, a.Text, a.Text, a.Replaces)
			case a.Daily:
				return Text("noted", s.Mindset.Workspace.Note(call.Turn.At.In(s.Viewer.Zone), a.Text))
			}
			removed, err := s.Mindset.Workspace.Correct(a.Text, a.Replaces)
			return Text(replacing("remembered", removed), err)
		}))
}

// RememberShared changes a memory that other mindsets read, or proposes to. The
// entry is the fact as it is to be stored.
func (s *Scope) RememberShared(call turn.Call, file, fact, entry, replaces string) (turn.Result, error) {
	amendment, err := s.Roster.Home.DraftAmendment(file, entry, replaces)
	if err != nil {
		return turn.Result{}, err
	}
	result, err := consent.Memory{Journal: s.Journal, Home: s.Roster.Home, Trusted: s.Trusted, By: s.Change}.Amend(call, amendment, fact)
	return Text(replacing(result, amendment.Old), err)
}

// replacing shows the model all that a correction removes, since it may have quoted only a part.
func replacing(result, removed string) string {
	if removed == "" {
		return result
	}
	return result + ". It replaces all of this, so add again whatever is still true:\n" + removed
}

// Trusted marks a tool as [turn.Tool.Trusted].
func Trusted(tool turn.Tool) turn.Tool {
	tool.Trusted = true
	return tool
}
