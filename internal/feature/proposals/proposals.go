// Package proposals lets a mindset change a shared skill or a personality with
// the owner's consent. What is written is exactly the diff that the owner
// approved, as a commit of its own. If the file changes meanwhile so that the
// diff would differ, the owner is asked again.
package proposals

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"justin/internal/assistant"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/workspaces"
)

// contentLimit is several times what a prompt takes of one file.
const contentLimit = 256 << 10

type request struct {
	Path    string `json:"path" jsonschema:"skills/NAME/SKILL.md or workspaces/SOUL.md"`
	Content string `json:"content" jsonschema:"The whole file"`
}

// Feature offers the propose tool. It needs [approvals.Feature] beside it.
// Given add, which makes a mindset and puts it into effect, the default mindset can also propose a new one.
func Feature(secrets *secret.Redactor, add func(id, role string) error) assistant.Feature {
	return assistant.Feature{Tools: func(_ context.Context, scope *tools.Scope) []turn.Tool {
		// A turn's calls run one at a time, each straight after its gate.
		var shown workspaces.Proposal
		adds := add != nil && scope.Viewer.Oversees
		tool := tools.External(catalog.Propose, "Ask the owner to accept a new or changed shared skill or personality.",
			func(_ context.Context, _ turn.Call, r request) (turn.Result, error) {
				if id, ok := strings.CutPrefix(r.Path, "mindsets/"); ok && adds {
					return tools.Text("Approved and added. It can be given tickets from your next turn.", add(id, r.Content))
				}
				return tools.Text("Approved and saved. It applies from the next turn.", scope.Roster.Home.Apply(shown, scope.Change))
			})
		if adds {
			tool.Description += " Or a new mindset: path mindsets/ID, content its role."
		}
		tool.Gate = approvals.Gate(secrets, tools.WithArgs(func(_ *journal.Tx, _ turn.Call, r request) (_ *approvals.Question, err error) {
			if id, ok := strings.CutPrefix(r.Path, "mindsets/"); ok && adds {
				return askToAdd(scope, id, r.Content)
			}
			if shown, err = r.propose(scope); err != nil {
				return nil, err
			}
			return &approvals.Question{Action: action(shown), Detail: shown.Diff, Format: "diff", OnlyOnce: true, OwnerOnly: true}, nil
		}))
		return []turn.Tool{tools.Trusted(tool)}
	}}
}

func (r request) propose(scope *tools.Scope) (none workspaces.Proposal, err error) {
	self := scope.Mindset
	whose, name := locate(self.ID, r.Path)
	other, listed := scope.Roster.Get(whose)
	switch {
	case len(r.Content) > contentLimit:
		return none, fmt.Errorf("the content is over %d KiB: split it into several files of the skill", contentLimit>>10)
	case whose == self.ID, whose == "" && strings.HasPrefix(name, "skills/"):
	// A diff shows what a file says now, which those who share nothing must not learn of each other.
	case !self.Shares():
		return none, errors.New("you can propose skills/NAME/SKILL.md, or your own SOUL.md, IDENTITY.md or AGENTS.md")
	case whose != "" && (!listed || !other.Shares()):
		return none, fmt.Errorf("%q is not a mindset that you share a personality with", whose)
	}
	return scope.Roster.Home.Propose(string(whose), name, r.Content)
}

func askToAdd(scope *tools.Scope, id, role string) (*approvals.Question, error) {
	role = strings.Join(strings.Fields(role), " ")
	if _, unknown := scope.Roster.Find(id); unknown == nil || id == "" || len(id) > 32 || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" || role == "" || len(role) > 300 {
		return nil, errors.New("a mindset needs a new, short ID in lower case, such as legal, and a role of one line")
	}
	action := fmt.Sprintf("add the mindset `%s`, with a forum, the usual tools and this role", id)
	return &approvals.Question{Action: action, Detail: role, OnlyOnce: true, OwnerOnly: true}, nil
}

// locate returns the mindset whose file a path names, if any, and the name there or in the home.
func locate(self journal.MindsetID, path string) (whose journal.MindsetID, name string) {
	switch parts := strings.Split(path, "/"); {
	case len(parts) == 1:
		return self, path
	case len(parts) == 3 && parts[0] == "workspaces":
		return journal.MindsetID(parts[1]), parts[2]
	}
	return "", path
}

func action(p workspaces.Proposal) string {
	switch {
	case p.Mindset != "":
		return fmt.Sprintf("change the personality of `%s`", p.Mindset)
	case strings.HasPrefix(p.Name, "skills/"):
		return "add to or change the skills that all mindsets share"
	}
	return "change what all mindsets are told"
}
