package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// acceptPause lets a shortage of file descriptors pass.
const acceptPause = time.Second

// Handler is the daemon's side of a method.
type Handler struct {
	method string
	serve  func(ctx context.Context, input json.RawMessage, answers *json.Encoder) error
}

// Answer returns a handler that gives one answer.
func (m Method[In, Out]) Answer(answer func(context.Context, In) (Out, error)) Handler {
	return m.Stream(func(ctx context.Context, in In, send func(Out) error) error {
		out, err := answer(ctx, in)
		if err != nil {
			return err
		}
		return send(out)
	})
}

// Stream returns a handler that answers bit by bit. Its context ends when the caller hangs up.
func (m Method[In, Out]) Stream(answer func(ctx context.Context, in In, send func(Out) error) error) Handler {
	return Handler{string(m), func(ctx context.Context, input json.RawMessage, answers *json.Encoder) error {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return err
		}
		return answer(ctx, in, func(out Out) error { return answers.Encode(frame[Out]{Value: out}) })
	}}
}

// Server is a socket that takes calls.
type Server struct {
	listener *net.UnixListener
	path     string
}

// Listen makes the socket in dir, in place of any that a crash has left. The
// caller must be the home's only daemon, and go on to [Server.Serve].
func Listen(dir string) (*Server, error) {
	path := filepath.Join(dir, socketName)
	_ = os.Remove(path) // if it is still in the way, listening says so
	listener, err := atSocket(dir, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // it may know the socket by a link that is gone
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Server{listener, path}, nil
}

// Serve answers calls until ctx ends, and then removes the socket.
func (s *Server) Serve(ctx context.Context, handlers ...Handler) {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer os.Remove(s.path)
	context.AfterFunc(ctx, func() { s.listener.Close() })
	for {
		conn, err := s.listener.Accept()
		switch {
		case err == nil:
			calls.Go(func() { serve(ctx, conn, handlers) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			time.Sleep(acceptPause)
		}
	}
}

func serve(ctx context.Context, conn net.Conn, handlers []Handler) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { conn.Close() })
	var call request
	if json.NewDecoder(conn).Decode(&call) != nil {
		return
	}
	go func() {
		defer hangUp()
		_, _ = io.Copy(io.Discard, conn)
	}()

	answers := json.NewEncoder(conn)
	err := fmt.Errorf("the running justin does not know %q: restart it, so that it is this version", call.Method)
	for _, h := range handlers {
		if h.method == call.Method {
			err = h.serve(ctx, call.Input, answers)
		}
	}
	end := frame[struct{}]{End: true}
	if err != nil {
		end.Error = err.Error()
	}
	if ctx.Err() == nil {
		_ = answers.Encode(end) // the caller has gone, if this fails
	}
}
