// Package mcp connects mindsets to Model Context Protocol servers, over stdio
// and streamable HTTP.
//
// A server starts when it is first needed, serves every conversation, and dies
// with justin. A server that fails or hangs costs only its own tools: it is
// tried again on a later need, and calls to it fail fast meanwhile. A call that
// may have reached a server is never sent again.
//
// Stdio servers run under the sandbox package's supervisor, unconfined.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/turn"
)

// Pool holds the configured servers.
type Pool struct {
	dir  string
	http *http.Client

	mu      sync.Mutex
	servers map[string]*server
}

// New returns a pool that has started nothing yet. It keeps tool lists and
// OAuth tokens in dir, which must be out of commands' reach.
func New(dir string, client *http.Client, servers map[string]Server) *Pool {
	p := &Pool{dir: dir, http: client}
	p.Reconfigure(servers)
	return p
}

// Reconfigure replaces the set of servers. One that is reached in the same way
// as before keeps running.
func (p *Pool) Reconfigure(configs map[string]Server) {
	p.mu.Lock()
	retired := p.servers
	p.servers = make(map[string]*server, len(configs))
	for name, config := range configs {
		s := retired[name]
		if s != nil && s.fingerprint == config.fingerprint() {
			delete(retired, name)
		} else {
			s = newServer(p, name, config)
		}
		s.rules.Store(&config.Rules)
		p.servers[name] = s
	}
	p.mu.Unlock()

	var stopping sync.WaitGroup
	for _, s := range retired {
		stopping.Go(s.close)
	}
	stopping.Wait()
}

// Close stops every server, and waits until their processes are gone.
func (p *Pool) Close() { p.Reconfigure(nil) }

func (p *Pool) server(name string) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers[name]
}

// sorted returns the servers in name order.
func (p *Pool) sorted() []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.servers), func(a, b *server) int { return cmp.Compare(a.name, b.name) })
}

// Tools returns the tools of the named servers, in a stable order. It starts
// only servers whose tools it has never seen, and waits for those briefly, once.
func (p *Pool) Tools(ctx context.Context, names []string) Toolset {
	servers := slices.DeleteFunc(p.sorted(), func(s *server) bool { return !slices.Contains(names, s.name) })
	for _, s := range servers {
		s.discover() // all at once, so that the waits overlap
	}
	var tools Toolset
	for _, s := range servers {
		tools = append(tools, s.tools(ctx)...)
	}
	return tools
}

// Status is the health of one server.
type Status struct {
	Server string
	Tools  int
	// Err says why the server cannot be used, with the configured secrets masked.
	Err error
}

// Status connects to every server at once and reports on each, in name order.
// A server that has not answered when ctx ends is reported as such.
func (p *Pool) Status(ctx context.Context) []Status {
	servers := p.sorted()
	statuses := make([]Status, len(servers))
	var checking sync.WaitGroup
	for i, s := range servers {
		checking.Go(func() {
			err := s.use(ctx, s.list)
			statuses[i] = Status{Server: s.name, Err: err}
			if err == nil {
				statuses[i].Tools = len(s.tools(ctx))
			}
		})
	}
	checking.Wait()
	return statuses
}

// CheckTimeout is how long a check waits for the servers, which may have to be downloaded first.
const CheckTimeout = 30 * time.Second

// Feature offers each mindset the tools of the servers that it is granted. Next
// returns the servers in the settings that are being prepared.
func (p *Pool) Feature(secrets *secret.Redactor, next func() map[string]Server, granted func(journal.MindsetID) []string) assistant.Feature {
	return assistant.Feature{
		Tools: func(ctx context.Context, scope *tools.Scope) []turn.Tool {
			return p.Tools(ctx, granted(scope.Mindset.ID)).ForTurn(scope.Mindset, secrets)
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
