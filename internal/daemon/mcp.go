package daemon

import (
	"path/filepath"

	"justin/internal/assistant"
	"justin/internal/feature/mcp"
	"justin/internal/journal"
)

// MCPPool returns a pool of servers that has started none yet.
func (h *Home) MCPPool(servers map[string]mcp.Server) *mcp.Pool {
	return mcp.New(filepath.Join(h.StateDir(), "mcp"), h.Net.Client, servers)
}

func (a *App) mcpFeature() assistant.Feature {
	return a.MCPPool(nil).Feature(a.Secrets,
		func() map[string]mcp.Server { return a.next.MCP },
		func(id journal.MindsetID) []string { return a.Config().Mindset(id).MCP })
}
