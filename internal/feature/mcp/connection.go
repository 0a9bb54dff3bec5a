package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// connection is a session and, for a stdio server, the processes behind it.
type connection struct {
	session *sdk.ClientSession
	life    context.Context
	abort   context.CancelCauseFunc
	// stopped is done once the processes are gone.
	stopped sync.WaitGroup
}

// connect returns a connection whose tools have been listed.
func (s *server) connect() (*connection, error) {
	if err := s.config.Validate(); err != nil {
		return nil, err
	}
	conn := &connection{}
	conn.life, conn.abort = context.WithCancelCause(s.life)
	defer time.AfterFunc(s.config.connectTimeout(), func() { conn.abort(errNoAnswer) }).Stop()

	client := sdk.NewClient(&sdk.Implementation{Name: "justin", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, // no roots, so that a server keeps to its own arguments
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			go s.relist(conn)
		},
	})
	transport, err := s.transport(conn)
	if err == nil {
		conn.session, err = client.Connect(conn.life, transport, nil)
	}
	if err == nil {
		if err = s.list(conn.life, conn); err != nil {
			go conn.session.Close()
		}
	}
	if err != nil {
		conn.abort(err)
		conn.stopped.Wait()
		return nil, context.Cause(conn.life)
	}
	return conn, nil
}

func (c *connection) wait() {
	defer context.AfterFunc(c.life, func() { c.session.Close() })()
	_ = c.session.Wait() // calls in flight report the reason
	c.abort(errors.New("the connection was lost"))
	c.stopped.Wait()
}

func (s *server) transport(conn *connection) (sdk.Transport, error) {
	if s.config.URL == "" {
		return s.spawn(conn)
	}
	origin, err := url.Parse(s.config.URL)
	if err != nil {
		return nil, err
	}
	client := *s.pool.http
	client.Transport = &credentials{server: s, origin: origin, next: cmp.Or(client.Transport, http.DefaultTransport)}
	if s.config.SSE {
		return &sdk.SSEClientTransport{Endpoint: s.config.URL, HTTPClient: &client}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: &client, MaxRetries: 2, DisableStandaloneSSE: true}, nil
}
