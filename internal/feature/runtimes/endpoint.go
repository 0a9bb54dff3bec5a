package runtimes

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/model"
	"justin/internal/sandbox/network"
)

// patience is a little less than Codex's for an MCP call.
const patience = 25 * time.Second

// serveTools offers justin's tools to this process alone, and opens the way in its network rule.
func (p *process) serveTools(offered []model.Tool, rule *network.Rule) (*http.Server, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "justin"}, nil)
	for _, t := range offered {
		// Without the mark, Claude Code hides a tool until it is searched for.
		server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Meta: mcp.Meta{"anthropic/alwaysLoad": true}}, p.callTool)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	at, token := netip.MustParseAddrPort(listener.Addr().String()), "Bearer "+rand.Text()
	rule.Open = append(slices.Clip(rule.Open), network.Place{Range: netip.PrefixFrom(at.Addr(), 32), Port: at.Port()})
	handler := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(token)) == 0 {
			return nil
		}
		return server
	}, &mcp.StreamableHTTPOptions{Stateless: true})
	web := &http.Server{Handler: handler, ReadHeaderTimeout: patience}
	go func() { _ = web.Serve(listener) }() // until it is closed
	p.endpoint = &acp.McpServerHttpInline{Type: "http", Name: "justin",
		Url: "http://" + at.String(), Headers: []acp.HttpHeader{{Name: "Authorization", Value: token}}}
	return web, nil
}

// callTool leaves the call to the turn, and waits for its result.
func (p *process) callTool(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	call := &step{tool: r.Params.Name, args: string(r.Params.Arguments), result: make(chan model.Message), abandoned: ctx.Done()}
	p.push(event{call: call})
	result := model.Message{Text: "Still running. Do not repeat it. End your turn, and its result follows as a message."}
	select {
	case result = <-call.result:
	case <-ctx.Done():
	}
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	for _, image := range images(result) {
		content = append(content, &mcp.ImageContent{MIMEType: image.Type, Data: image.Data})
	}
	return &mcp.CallToolResult{Content: content, IsError: result.Failed}, nil
}
