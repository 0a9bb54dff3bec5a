package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/turn"
)

// CheckTimeout is how long a check waits for the servers, which may have to be downloaded first.
const CheckTimeout = 30 * time.Second

// Feature offers each mindset the tools of the servers that it is granted. Next
// returns the servers in the settings that are being prepared.
func (p *Pool) Feature(secrets *secret.Redactor, next func() map[string]Server, granted func(journal.MindsetID) []string) assistant.Feature {
	return assistant.Feature{
		Tools: func(ctx context.Context, scope *tools.Scope) []turn.Tool {
			return p.Tools(ctx, granted(scope.Mindset.ID)).ForTurn(scope.Mindset.Tools, secrets)
		},
		Run: func(ctx context.Context) error {
			<-ctx.Done()
			p.Close()
			return nil
		},
		Prepare: func(*assistant.Settings) (func(), error) {
			servers := next()
			return func() { p.Reconfigure(servers) }, nil
		},
		Check: func(ctx context.Context) []chat.Finding {
			ctx, cancel := context.WithTimeout(ctx, CheckTimeout)
			defer cancel()
			return p.findings(p.Status(ctx))
		},
		Problems: func() []chat.Finding { return p.findings(p.Failures()) },
	}
}

func (p *Pool) findings(statuses []Status) (findings []chat.Finding) {
	for _, status := range statuses {
		fix := fmt.Sprintf("check mcp.servers.%s in justin.yaml", status.Server)
		if s := p.server(status.Server); s != nil && s.config.OAuth {
			fix += ", or run: justin mcp login " + status.Server
		}
		f := chat.NewFinding("MCP server "+status.Server, status.Err, fix)
		f.Problem = strings.TrimPrefix(f.Problem, f.Subject+": ")
		findings = append(findings, f)
	}
	return findings
}
