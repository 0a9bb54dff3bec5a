package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// briefWait is how long a prompt waits for a new server, and a call for one that has been failing.
	briefWait = 3 * time.Second

	minBackoff, maxBackoff = time.Second, 30 * time.Second

	// codeRejected is the SDK's code for a message that its transport failed to deliver.
	codeRejected = -32005
)

var (
	errNoAnswer = errors.New("it does not answer")
	errRemoved  = errors.New("its configuration has changed")
)

// server is one configured server, running or not.
type server struct {
	pool        *Pool
	name        string
	config      Server
	fingerprint string
	rules       atomic.Pointer[Rules]

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mu      sync.Mutex
	current *connection // nil until needed, and after a connection is lost
	listing listing
}

func newServer(pool *Pool, name string, config Server) *server {
	s := &server{pool: pool, name: name, config: config, fingerprint: config.fingerprint()}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

func (s *server) close() {
	s.mu.Lock()
	s.end(errRemoved)
	s.mu.Unlock()
	s.running.Wait()
}

// attempt returns the connection in force, beginning one if it is due. It needs s.mu.
func (s *server) attempt() *connection {
	last := s.current
	if last != nil && (last.err == nil || time.Now().Before(last.retryAt)) {
		return last
	}
	conn := &connection{began: time.Now(), tried: make(chan struct{})}
	if conn.err = context.Cause(s.life); conn.err != nil {
		close(conn.tried)
		return conn
	}
	if last != nil {
		conn.backoff = min(max(2*last.backoff, minBackoff), maxBackoff)
	}
	conn.life, conn.abort = context.WithCancelCause(s.life)
	s.current = conn
	s.running.Go(func() { s.run(conn) })
	return conn
}

// run connects, and stays until the session and its processes are gone.
func (s *server) run(conn *connection) {
	err := s.connect(conn)
	s.mu.Lock()
	s.note(err)
	conn.err, conn.retryAt = err, time.Now().Add(max(conn.backoff, minBackoff))
	close(conn.tried)
	s.mu.Unlock()
	if err != nil {
		if s.life.Err() == nil && conn.backoff == 0 {
			slog.Warn("an MCP server is unavailable; justin doctor says why", "server", s.name)
		}
		return
	}
	defer context.AfterFunc(conn.life, func() { conn.session.Close() })()
	_ = conn.session.Wait() // calls in flight report the reason
	conn.abort(errors.New("the connection was lost"))
	conn.stopped.Wait()
	s.forget(conn)
}

// forget makes the next need start afresh, if conn is still the one in use.
func (s *server) forget(conn *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == conn {
		s.current = nil
	}
}

func (s *server) connection(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	conn := s.attempt()
	s.mu.Unlock()
	if conn.backoff > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, conn.began.Add(briefWait))
		defer cancel()
	}
	if !conn.await(ctx) {
		return nil, errNoAnswer
	}
	return conn, conn.err
}

// use runs a request on the connection. A request that the server turned away
// for want of a session did nothing, so that one alone is tried on a new session.
func (s *server) use(ctx context.Context, request func(context.Context, *connection) error) error {
	err := s.try(ctx, request)
	if errors.Is(err, errSessionForgotten) {
		err = s.try(ctx, request)
	}
	if err == nil {
		return nil
	}
	return s.explain(err)
}

// explain names the server in an error, and keeps its secrets out.
func (s *server) explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL, which may hold a secret
	}
	return fmt.Errorf("MCP server %s: %s", s.name, s.config.mask(err.Error()))
}

func (s *server) try(ctx context.Context, request func(context.Context, *connection) error) error {
	conn, err := s.connection(ctx)
	if err != nil {
		return err
	}
	call, cancel := context.WithTimeout(ctx, s.config.callTimeout())
	defer cancel()
	defer context.AfterFunc(conn.life, cancel)()

	err = request(call, conn)
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil, answered && answer.Code != codeRejected:
	case conn.life.Err() != nil:
		s.forget(conn)
		return cutOff(context.Cause(conn.life))
	case ctx.Err() == nil:
		s.forget(conn)
		go conn.session.Close() // once the other calls on it have ended
		if call.Err() != nil {
			return cutOff(errNoAnswer)
		}
	}
	return err
}

func cutOff(reason error) error {
	return fmt.Errorf("%w; the call may or may not have taken effect", reason)
}
