package runtimes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"

	"justin/internal/lazy"
	"justin/internal/model"
	"justin/internal/sandbox"
	"justin/internal/text/clip"
	"justin/internal/turn"
)

// process is a running agent with one session.
type process struct {
	agent
	dir      string
	session  acp.SessionId
	child    *sandbox.Process
	conn     *acp.Connection
	endpoint *acp.McpServerHttpInline
	events   chan event  // deep, as a connection that falls behind is dropped
	prompted atomic.Bool // before that, updates replay the session's past
	exit     chan struct{}
}

// start runs the agent, and resumes a session or else begins one. Ctx bounds only that.
func (a agent) start(ctx context.Context, session acp.SessionId, system string, offered []model.Tool) (*process, error) {
	spec, err := a.sandbox()
	if err != nil {
		return nil, err
	}
	p := &process{agent: a, dir: a.startDir(), session: session, events: make(chan event, 4096), exit: make(chan struct{})}
	endpoint, err := p.serveTools(offered, &spec.Network)
	if err != nil {
		return nil, err
	}
	stdin, toAgent, err := os.Pipe() // copying from any other reader would outlast the agent
	if err != nil {
		return nil, errors.Join(err, endpoint.Close())
	}
	defer stdin.Close()
	fromAgent, stdout := io.Pipe()
	spec.Argv, spec.Streams = a.Command, sandbox.Streams{Stdin: stdin, Stdout: stdout}
	if p.child, err = sandbox.Start(context.WithoutCancel(ctx), spec); err != nil {
		return nil, errors.Join(err, endpoint.Close(), toAgent.Close())
	}
	p.conn = acp.NewConnection(p.handle, toAgent, fromAgent)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		defer close(p.exit)
		p.child.Wait()
		_ = errors.Join(endpoint.Close(), toAgent.Close(), stdout.Close()) // nothing is left to write
	}()
	if err := p.open(ctx, system); err != nil {
		defer p.close()
		return nil, p.explain(err)
	}
	return p, nil
}

func (p *process) open(ctx context.Context, system string) error {
	// An agent that may not send notices puts its warnings in the reply.
	can := acp.ClientCapabilities{Session: &acp.ClientSessionCapabilities{Notices: &acp.NoticeCapabilities{}}}
	err := p.conn.SendRequestNoResult(ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber, ClientCapabilities: can})
	if err != nil {
		return err
	}
	// Claude Code alone reads these: it takes the system text anew, and runs no hooks from a repository.
	options := map[string][]string{"settingSources": {}}
	if !p.ownTools {
		options["tools"] = []string{}
	}
	meta, _ := acp.NewMeta(map[string]any{"systemPrompt": map[string]any{"append": system, "snapshot": false}, "claudeCode": map[string]any{"options": options}})
	r := acp.LoadSessionRequest{SessionId: p.session, Cwd: p.dir, McpServers: []acp.McpServer{{Http: p.endpoint}}, Meta: meta}
	resumes := func(method string) bool { return p.session != "" && p.conn.SendRequestNoResult(ctx, method, r) == nil }
	if !resumes(acp.AgentMethodSessionResume) && !resumes(acp.AgentMethodSessionLoad) {
		var created acp.NewSessionResponse
		created, err = acp.SendRequest[acp.NewSessionResponse](p.conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: r.Cwd, McpServers: r.McpServers, Meta: meta})
		p.session = created.SessionId
	}
	if err != nil || p.Mode == "" {
		return err
	}
	return p.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionSetMode, acp.SetSessionModeRequest{SessionId: p.session, ModeId: acp.SessionModeId(p.Mode)})
}

// ask sends the process its one prompt, and ends the process with it.
func (p *process) ask(ctx context.Context, prompt []acp.ContentBlock) *ending {
	defer p.close()
	p.prompted.Store(true)
	response, err := acp.SendRequest[acp.PromptResponse](p.conn, ctx, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: p.session, Prompt: prompt})
	return &ending{response, p.explain(err)}
}

// handle answers the agent. It is lent no files or terminals, and within its sandbox it needs no permission.
func (p *process) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	var sent struct {
		Update  update
		Options []acp.PermissionOption
	}
	_ = json.Unmarshal(params, &sent) // a field of another kind of update is left empty
	once := slices.IndexFunc(sent.Options, func(o acp.PermissionOption) bool { return o.Kind == acp.PermissionOptionKindAllowOnce })
	switch {
	case method == acp.ClientMethodSessionRequestPermission && once >= 0:
		return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(sent.Options[once].OptionId)}, nil
	case method == acp.ClientMethodSessionUpdate && p.prompted.Load():
		p.push(event{update: &sent.Update})
	}
	return nil, acp.NewMethodNotFound(method) // a notification gets no answer
}

func (p *process) push(e event) {
	select {
	case p.events <- e:
	case <-p.child.Done():
	}
}

// startDir is the ticket's checkout or the workspace, if the agent can reach them.
func (a agent) startDir() string {
	if dir, err := a.scope.StartDir(); err == nil && a.ownTools {
		return dir
	}
	return a.shell.Cache
}

// close ends the agent's process tree, and with it the turn's token.
func (p *process) close() {
	p.child.Stop()
	<-p.exit
}

var exhausted = lazy.Regexp(`(?i)usage.?limit|(hit|reached) your .*limit|credit balance|quota`)

// explain words a failure for people, with what to do about it.
func (p *process) explain(err error) error {
	refusal, refused := errors.AsType[*acp.RequestError](err)
	if !refused {
		return err
	}
	select {
	case <-p.child.Done():
		return p.exited(p.child.Wait())
	default:
	}
	switch reason := clip.Line(refusal.Message+" "+string(refusal.Data), 400); {
	case refusal.Code == acp.NewAuthRequired(nil).Code:
		return fmt.Errorf("%s is not logged in. Run `justin runtime login %s`", p.Name, p.scope.Mindset.ID)
	case exhausted().MatchString(reason):
		return turn.Limit{Err: fmt.Errorf("%s has used up its plan or credit (%s). Write here once it is renewed, or switch with `/model`", p.Name, reason)}
	default:
		return fmt.Errorf("%s failed: %s", p.Name, reason)
	}
}

func (a agent) exited(result sandbox.Result) error {
	if result.Code == 127 && a.Package != "" { // the shell did not find it
		return fmt.Errorf("%s is not installed. With Node 24 or later, run `justin runtime install %s`", a.Name, a.scope.Mindset.ID)
	}
	return fmt.Errorf("%s exited with %d: %s", a.Name, result.Code, clip.Middle(result.Exceeded+result.Output, 600))
}
