package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/secret"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/workspaces"
)

const (
	// Gateway is the one tool that stands for all of a large toolset.
	Gateway = "mcp"
	// inlineLimit is how many bytes of descriptions and schemas a prompt takes.
	inlineLimit = 8 << 10

	gatewayDescription = "Use a connected tool. Give only `tool` to read what it does and takes; then add `arguments` to run it. Tools: "
	gatewaySchema      = `{"type":"object","properties":{"tool":{"type":"string"},` +
		`"arguments":{"type":"string","description":"a JSON object"}},"required":["tool"]}`
)

// Tool is a server's tool, named SERVER__TOOL.
type Tool struct {
	model.Tool
	NeedsApproval bool

	server       *server
	own          string // the server's name for it
	instructions string // the server's, for all its tools
}

// Toolset is all that one mindset may call. Deleting a tool from it removes the
// tool from both the prompt and [Toolset.Prepare].
type Toolset []Tool

// Offered is what the model is shown: every tool or, past a size, the [Gateway]
// alone, which lists them by name. Reading a tool's schema through the gateway
// adds to the transcript, so the cached start of the prompt stays as it is.
func (set Toolset) Offered() []model.Tool {
	var tools []model.Tool
	var names []string
	size, notes := 0, ""
	for i, tool := range set {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
		if tool.instructions != "" && (i == 0 || set[i-1].server != tool.server) {
			note := fmt.Sprintf("\n\nThe server %s says of its tools: %s", tool.server.name, tool.instructions)
			tool.Description, notes = tool.Description+note, notes+note
		}
		tools, names = append(tools, tool.Tool), append(names, tool.Name)
	}
	if size <= inlineLimit {
		return tools
	}
	return []model.Tool{{Name: Gateway, Description: gatewayDescription + strings.Join(names, ", ") + notes, Schema: json.RawMessage(gatewaySchema)}}
}

// Call is a checked call, ready to run.
type Call struct {
	// Tool is the real tool, also when it was called through the gateway.
	Tool Tool
	// Args is nil if the model only asked what the tool takes.
	Args json.RawMessage
}

// Prepare checks a model's call to an offered tool. Its errors are for the model.
func (set Toolset) Prepare(name, args string) (Call, error) {
	describe := false
	if name == Gateway {
		var request struct {
			Tool      string
			Arguments json.RawMessage
		}
		if err := json.Unmarshal([]byte(args), &request); err != nil {
			return Call{}, fmt.Errorf("the arguments must be a JSON object with a tool: %w", err)
		}
		// Asked for as text, since some providers refuse an object with no properties.
		name, args = request.Tool, ""
		if json.Unmarshal(request.Arguments, &args) != nil {
			args = string(request.Arguments)
		}
		describe = args == ""
	}
	i := slices.IndexFunc(set, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		return Call{}, fmt.Errorf("there is no tool %q", name)
	}
	if describe {
		return Call{Tool: set[i]}, nil
	}
	// Encoded afresh, so that a repeated key cannot show an approver one value and the server another.
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(args, "{}")), &object); err != nil || object == nil {
		return Call{}, fmt.Errorf("the arguments of %s must be a JSON object", name)
	}
	var plain strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object)
	return Call{Tool: set[i], Args: json.RawMessage(strings.TrimSpace(plain.String()))}, err
}

// NeedsApproval reports whether a person must agree before [Call.Run].
func (c Call) NeedsApproval() bool { return c.Tool.NeedsApproval && c.Args != nil }

// Run makes the call, and saves the files of its result. Its errors are for the model.
func (c Call) Run(ctx context.Context, into *workspaces.Workspace) (turn.Result, error) {
	if c.Args == nil {
		return turn.Result{Text: fmt.Sprintf("%s\nArguments: %s", c.Tool.Description, c.Tool.Schema)}, nil
	}
	var answer *sdk.CallToolResult
	err := c.Tool.server.use(ctx, func(ctx context.Context, conn *connection) (err error) {
		answer, err = conn.session.CallTool(ctx, &sdk.CallToolParams{Name: c.Tool.own, Arguments: c.Args})
		return err
	})
	if err != nil {
		return turn.Result{}, cmp.Or(ctx.Err(), err)
	}
	return newResult(answer, into)
}

// ForTurn returns what a policy allows, ready for a turn to run.
func (set Toolset) ForTurn(m mindsets.Mindset, secrets *secret.Redactor) (tools []turn.Tool) {
	set = slices.DeleteFunc(slices.Clone(set), func(tool Tool) bool { return !m.Tools.Allows(catalog.Tool{Name: tool.Name, Capability: catalog.MCP}) })
	for _, offered := range set.Offered() {
		tools = append(tools, turn.Tool{
			Tool: offered, Capability: catalog.MCP, Gateway: offered.Name == Gateway,
			Gate: approvals.Gate(secrets, func(_ *journal.Tx, call turn.Call) (*approvals.Question, error) {
				return set.question(offered.Name, call)
			}),
			Run: func(ctx context.Context, asked turn.Call) (turn.Result, error) {
				call, err := set.Prepare(offered.Name, string(asked.Args))
				if err != nil {
					return turn.Result{}, err
				}
				return call.Run(ctx, m.Workspace)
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
