// Package runtimes lets a coding agent, such as Claude Code or Codex, run a
// mindset over the Agent Client Protocol.
//
// To the turn, the agent is a model. Its calls to justin's tools arrive over MCP
// and are returned as tool calls, so they are journalled, gated and limited like
// any other. What it does by itself is returned as calls to a tool that only
// watches. It lives in the mindset's sandbox, and no longer than the turn.
package runtimes

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
)

// Runtime is a coding agent. The zero value is none.
type Runtime struct {
	Name    string
	Command []string
	Package string   // on npm
	Login   string   // a command
	Mode    string   // in which it neither pays a model to review each command, nor nests a sandbox
	NoShell []string // the environment that takes its shell away
}

// Known are the agents that justin can install.
var Known = map[string]Runtime{
	"claude": {Name: "claude", Command: []string{"claude-agent-acp"}, Package: "@agentclientprotocol/claude-agent-acp@0.117.1",
		Login: "claude-agent-acp --cli auth login", Mode: "default"},
	"codex": {Name: "codex", Command: []string{"codex-acp"}, Package: "@agentclientprotocol/codex-acp@2.14.1",
		Login: "codex-acp cli login --device-auth", Mode: "agent-full-access", NoShell: []string{`CODEX_CONFIG={"features":{"shell_tool":false}}`}},
	"gemini":   {Name: "gemini", Command: []string{"gemini", "--acp"}, Package: "@google/gemini-cli@0.72.0", Login: "env NO_BROWSER=true gemini"},
	"opencode": {Name: "opencode", Command: []string{"opencode", "acp"}, Package: "opencode-ai@1.19.5", Login: "opencode auth login"},
}

// Ref is the runtime's name among models.
func (r Runtime) Ref() model.Ref { return model.Ref("runtime/" + r.Name) }

// Runtimes runs the agents of all mindsets.
type Runtimes struct {
	Journal  *journal.Journal
	Settings func() *assistant.Settings
	Of       func(journal.MindsetID) Runtime
	Shell    func(mindsets.Mindset) shell.Settings
}

// Feature plugs the agents in.
func (r Runtimes) Feature() assistant.Feature { return assistant.Feature{Plan: r.plan, Check: r.check} }

func (r Runtimes) plan(scope *tools.Scope, plan *turn.Plan) {
	m, runtime := scope.Mindset, r.Of(scope.Mindset.ID)
	if runtime.Name == "" || scope.Turn.Conversation.Model != "" { // a person's choice of model goes first
		return
	}
	s := r.Shell(m)
	ownTools := m.Tools.Allows(catalog.Exec) && m.Tools.Allows(catalog.Write) && s.Mode != shell.Ask && len(s.Via) == 0
	d := &driver{agent: agent{runtime, scope, s, ownTools}}
	plan.Model, plan.Close = d, d.stop
	plan.Tools = append(plan.Tools, turn.Tool{Tool: model.Tool{Name: watchTool}, Run: d.watch})
}

// agent is one mindset's runtime.
type agent struct {
	Runtime
	scope *tools.Scope
	shell shell.Settings
	// ownTools is false unless the mindset may run commands here unasked. The agent then has only justin's tools.
	ownTools bool
}

// idle returns a mindset's agent outside any turn.
func (r Runtimes) idle(m mindsets.Mindset) agent {
	return agent{r.Of(m.ID), &tools.Scope{Journal: r.Journal, Roster: r.Settings().Roster, Mindset: m}, r.Shell(m), false}
}

// sandbox returns the mindset's. An agent without tools of its own gets only its HOME.
func (a agent) sandbox() (sandbox.Spec, error) {
	if !a.shell.CanConfine() {
		return sandbox.Spec{}, fmt.Errorf("%s runs only in the sandbox: %w. `justin doctor` says why", a.Name, sandbox.ErrUnavailable)
	}
	spec, err := a.shell.Confined(a.scope)
	if err != nil || a.ownTools {
		return spec, err
	}
	spec.Dir, spec.ReadOnly, spec.Writable, spec.SSHKeys, spec.Env = spec.Cache, nil, nil, nil, slices.Concat(spec.Env, a.NoShell)
	return spec, os.MkdirAll(spec.Dir, 0o700)
}

// SetUp installs a mindset's agent into its HOME, or runs the agent's own login there.
// Both are confined, as the mindset can have changed any program in its HOME.
func (r Runtimes) SetUp(ctx context.Context, id string, login bool, terminal sandbox.Streams) error {
	m, _ := r.Settings().Roster.Find(id)
	if r.Of(m.ID).Package == "" {
		return fmt.Errorf("%q is not a mindset whose runtime in justin.yaml is claude, codex, gemini or opencode", id)
	}
	a := r.idle(m)
	spec, err := a.sandbox()
	if err != nil {
		return err
	}
	spec.Argv, spec.Streams = []string{"npm", "install", "--global", "--no-fund", a.Package}, terminal
	if login {
		spec.Argv = strings.Fields(a.Login)
	}
	result, err := sandbox.Run(ctx, spec)
	if err == nil && result.Code != 0 {
		err = a.exited(result)
	}
	return err
}

// check asks each agent something, since some notice a missing login no sooner.
func (r Runtimes) check(ctx context.Context) (findings []chat.Finding) {
	for _, m := range r.Settings().Roster.Mindsets {
		if a := r.idle(m); a.Name != "" {
			p, err := a.start(ctx, "", "This is a test of the connection.", nil)
			if err == nil {
				err = p.ask(ctx, blocks("Say OK.", nil)).err
			}
			findings = append(findings, chat.NewFinding(fmt.Sprintf("runtime %s of %s", a.Name, m.ID), err, ""))
		}
	}
	return findings
}
