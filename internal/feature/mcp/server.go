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
	current *attempt // nil until needed, and after a connection is lost
	listing listing
}

// attempt is one try at connecting. Its outcome is set before done closes.
type attempt struct {
	began   time.Time
	done    chan struct{}
	backoff time.Duration // zero unless the attempt before this one failed
	overdue bool          // a prompt has gone on without it

	conn    *connection
	err     error
	retryAt time.Time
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

// attempt returns the attempt in force, beginning one if it is due. It needs s.mu.
func (s *server) attempt() *attempt {
	last := s.current
	if last != nil && (last.err == nil || time.Now().Before(last.retryAt)) {
		return last
	}
	a := &attempt{began: time.Now(), done: make(chan struct{})}
	if a.err = context.Cause(s.life); a.err != nil {
		close(a.done)
		return a
	}
	if last != nil {
		a.backoff = min(max(2*last.backoff, minBackoff), maxBackoff)
	}
	s.current = a
	s.running.Go(func() { s.run(a) })
	return a
}

// run connects, and stays until the connection and its processes are gone.
func (s *server) run(a *attempt) {
	conn, err := s.connect()
	s.mu.Lock()
	s.note(err)
	a.conn, a.err = conn, err
	a.retryAt = time.Now().Add(max(a.backoff, minBackoff))
	s.mu.Unlock()
	close(a.done)
	if err != nil {
		if s.life.Err() == nil && a.backoff == 0 {
			slog.Warn("an MCP server is unavailable; justin doctor says why", "server", s.name)
		}
		return
	}
	conn.wait()
	s.forget(conn)
}

// forget makes the next need start afresh, if conn is still the one in use.
func (s *server) forget(conn *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.conn == conn {
		s.current = nil
	}
}

func (s *server) connection(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	a := s.attempt()
	s.mu.Unlock()
	if a.backoff > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, a.began.Add(briefWait))
		defer cancel()
	}
	if !a.await(ctx) {
		return nil, errNoAnswer
	}
	return a.conn, a.err
}

// await reports whether the attempt ended, even if ctx had ended first.
func (a *attempt) await(ctx context.Context) bool {
	select {
	case <-a.done:
	case <-ctx.Done():
	}
	select {
	case <-a.done:
		return true
	default:
		return false
	}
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
