package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// connection is one try at connecting and, if that succeeds, a session and the processes behind it.
type connection struct {
	began   time.Time
	backoff time.Duration // zero unless the try before this one failed
	overdue bool          // a prompt has gone on without it
	life    context.Context
	abort   context.CancelCauseFunc
	stale   atomic.Bool    // the server has said that its tools have changed
	stopped sync.WaitGroup // done once the processes are gone

	// Tried is closed, under the server's lock, once the rest is set.
	tried   chan struct{}
	session *sdk.ClientSession
	err     error
	retryAt time.Time
}

// await reports whether the try ended, even if ctx had ended first.
func (c *connection) await(ctx context.Context) bool {
	select {
	case <-c.tried:
	case <-ctx.Done():
	}
	return c.settled()
}

func (c *connection) settled() bool {
	select {
	case <-c.tried:
		return true
	default:
		return false
	}
}

// connect opens a session, and lists its tools.
func (s *server) connect(conn *connection) error {
	defer time.AfterFunc(s.config.connectTimeout(), func() { conn.abort(errNoAnswer) }).Stop()

	client := sdk.NewClient(&sdk.Implementation{Name: "justin", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{}, // no roots, so that a server keeps to its own arguments
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { conn.stale.Store(true) },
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
		return context.Cause(conn.life)
	}
	return nil
}

func (s *server) transport(conn *connection) (sdk.Transport, error) {
	if err := s.config.Validate(); err != nil {
		return nil, err
	}
	if s.config.URL == "" {
		return s.spawn(conn)
	}
	origin, _ := url.Parse(s.config.URL) // it is valid
	client := *s.pool.http
	client.Transport = &credentials{server: s, origin: origin, next: cmp.Or(client.Transport, http.DefaultTransport)}
	if s.config.SSE {
		return &sdk.SSEClientTransport{Endpoint: s.config.URL, HTTPClient: &client}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: &client, MaxRetries: 2, DisableStandaloneSSE: true}, nil
}

var errSessionForgotten = errors.New("it has forgotten the session")

// credentials adds the configured headers and the OAuth token to requests.
type credentials struct {
	server *server
	origin *url.URL
	next   http.RoundTripper
}

func (c *credentials) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.origin.Scheme || request.URL.Host != c.origin.Host {
		return nil, errors.New("it redirects to another site; put its new address in url")
	}
	response, token, err := c.send(request, "")
	if err == nil && response.StatusCode == http.StatusUnauthorized && token != "" {
		response.Body.Close()
		response, _, err = c.send(request, token)
	}
	if err != nil {
		return nil, err
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && c.server.config.OAuth:
		err = c.server.loginNeeded()
	case status == http.StatusUnauthorized:
		err = errors.New("it refuses justin: set its headers, or auth: oauth")
	case request.Header.Get("Mcp-Session-Id") != "" && (status == http.StatusNotFound || status == http.StatusBadRequest):
		err = errSessionForgotten // the protocol says 404; many servers say 400
	default:
		return response, nil
	}
	response.Body.Close()
	return nil, err
}

// send makes a request with a token other than the refused one.
func (c *credentials) send(request *http.Request, refused string) (response *http.Response, token string, err error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, "", err
		}
	}
	for name, value := range c.server.config.Headers {
		request.Header.Set(name, value)
	}
	if c.server.config.OAuth {
		if token, err = c.server.accessToken(request.Context(), refused); err != nil {
			return nil, "", err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err = c.next.RoundTrip(request)
	return response, token, err
}
