// Package control lets a command talk to the daemon that runs on its home.
//
// The two meet on a Unix socket in the home's state folder, which only the
// owner can enter, so whoever connects is the owner. A connection carries one
// call: a line of JSON, answered by any number of values and then an end.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

const (
	socketName = "control.sock"
	// pathLimit is the size of a socket's address on macOS, which has the shortest.
	pathLimit = 104
)

// Why a call was not answered.
var (
	ErrNoDaemon = errors.New("justin is not running")
	ErrCutOff   = errors.New("justin stopped before it had answered")
)

// Method names something that the daemon does, with what it takes and gives.
type Method[In, Out any] string

type request struct {
	Method string          `json:"method"`
	Input  json.RawMessage `json:"input"`
}

type frame[Out any] struct {
	Value Out    `json:"value,omitzero"`
	End   bool   `json:"end,omitempty"`
	Error string `json:"error,omitempty"`
}

// Call returns the answer of the daemon whose state is in dir.
func (m Method[In, Out]) Call(ctx context.Context, dir string, in In) (out Out, err error) {
	err = m.Follow(ctx, dir, in, func(value Out) { out = value })
	return out, err
}

// Follow is Call for a method that answers bit by bit.
func (m Method[In, Out]) Follow(ctx context.Context, dir string, in In, each func(Out)) error {
	input, err := json.Marshal(in)
	if err != nil {
		return err
	}
	conn, err := atSocket(dir, func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return ErrNoDaemon
	} else if err != nil {
		return fmt.Errorf("reach the running justin: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	err = json.NewEncoder(conn).Encode(request{string(m), input})
	for answers := json.NewDecoder(conn); err == nil; {
		var f frame[Out]
		switch err = answers.Decode(&f); {
		case err != nil:
		case f.Error != "":
			return errors.New(f.Error)
		case f.End:
			return nil
		default:
			each(f.Value)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w (%w)", ErrCutOff, err)
}

// atSocket gives use a path to dir's socket that fits in a socket's address. A
// folder that lies too deep is reached through a link, which lasts only as long.
func atSocket[T any](dir string, use func(path string) (T, error)) (none T, err error) {
	if path := filepath.Join(dir, socketName); len(path) < pathLimit {
		return use(path)
	}
	private, err := os.MkdirTemp("/tmp", "justin") // $TMPDIR may be deep too
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "state")
	if err := os.Symlink(dir, link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, socketName))
}
