package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
)

// ForTurn returns what a policy allows, ready for a turn to run.
func (set Toolset) ForTurn(policy mindsets.Policy, secrets *secret.Redactor) (tools []turn.Tool) {
	set = slices.DeleteFunc(slices.Clone(set), func(tool Tool) bool { return !policy.Allows(catalog.Tool{Name: tool.Name, Capability: catalog.MCP}) })
	for _, offered := range set.Offered() {
		tools = append(tools, turn.Tool{
			Tool: offered, Capability: catalog.MCP, Gateway: offered.Name == Gateway,
			Gate: approvals.Gate(secrets, func(_ *journal.Tx, call turn.Call) (*approvals.Question, error) {
				return set.question(offered.Name, call)
			}),
			Run: func(ctx context.Context, call turn.Call) (turn.Result, error) {
				return set.run(ctx, offered.Name, call)
			},
		})
	}
	return tools
}

func (set Toolset) question(name string, asked turn.Call) (*approvals.Question, error) {
	call, err := set.Prepare(name, string(asked.Args))
	if err != nil || !call.NeedsApproval() {
		return nil, err
	}
	var args bytes.Buffer
	err = json.Indent(&args, call.Args, "", "  ")
	return &approvals.Question{Action: "use `" + call.Tool.Name + "`", Detail: args.String(), Format: "json"}, err
}

func (set Toolset) run(ctx context.Context, name string, asked turn.Call) (turn.Result, error) {
	call, err := set.Prepare(name, string(asked.Args))
	if err != nil {
		return turn.Result{}, err
	}
	result, err := call.Run(ctx)
	if result.Failed {
		err = errors.New(result.Text)
	}
	return turn.Result{Text: result.Text, Media: result.Media}, err
}
