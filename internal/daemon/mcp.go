package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/mcp"
	"justin/internal/tools"
	"justin/internal/turn"
)

// MCPTimeout is how long a command waits for the servers, which may have to be downloaded first.
const MCPTimeout = 30 * time.Second

func (h *Home) MCPPool(servers map[string]mcp.Server) *mcp.Pool {
	return mcp.New(filepath.Join(h.StateDir(), "mcp"), h.Net.Client, servers)
}

func (a *App) mcpPart() part {
	pool := a.MCPPool(nil)
	return part{
		Feature: assistant.Feature{
			Tools: func(ctx context.Context, scope *tools.Scope) []turn.Tool {
				granted := a.Config().Mindset(scope.Mindset.ID).MCP
				return pool.Tools(ctx, granted).ForTurn(scope.Mindset.Tools, a.Secrets)
			},
			Run: func(ctx context.Context) error {
				<-ctx.Done()
				pool.Close()
				return nil
			},
		},
		applied: func(cfg *config.Config) { pool.Reconfigure(cfg.MCP) },
		status: func(r *StatusReport) {
			r.Problems = append(r.Problems, mcpFindings(a.Config(), pool.Failures())...)
		},
		check: func(ctx context.Context) []chat.Finding {
			ctx, cancel := context.WithTimeout(ctx, MCPTimeout)
			defer cancel()
			return mcpFindings(a.Config(), pool.Status(ctx))
		},
	}
}

func mcpFindings(cfg *config.Config, statuses []mcp.Status) (findings []chat.Finding) {
	for _, status := range statuses {
		finding := chat.Finding{Subject: "MCP server " + status.Server}
		if status.Err != nil {
			finding.Problem = strings.TrimPrefix(status.Err.Error(), finding.Subject+": ")
			finding.Fix = fmt.Sprintf("check mcp.servers.%s in %s", status.Server, config.File)
			if cfg.MCP[status.Server].OAuth {
				finding.Fix += ", or run: justin mcp login " + status.Server
			}
		}
		findings = append(findings, finding)
	}
	return findings
}
