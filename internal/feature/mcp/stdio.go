package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"justin/internal/sandbox"
	"justin/internal/tools"
)

// spawn starts a stdio server that lasts as long as conn.
func (s *server) spawn(conn *connection) (sdk.Transport, error) {
	env := sandbox.HostEnv()
	for name, value := range s.config.Env {
		env = append(env, name+"="+value)
	}
	spec := sandbox.Spec{Argv: append([]string{s.config.Command}, s.config.Args...), Dir: cmp.Or(s.config.Cwd, os.Getenv("HOME")), Env: env}
	var tree *sandbox.Process
	requests, answers, err := sandbox.Connect(func(in, out *os.File) (err error) {
		spec.Stdin, spec.Stdout = in, out
		tree, err = sandbox.Spawn(conn.life, spec)
		return err
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(conn.life, func() { requests.Close() })
	conn.stopped.Go(func() {
		result := tree.Wait()
		conn.abort(fmt.Errorf("it exited with code %d: %s", result.Code, lastWords(result.Output)))
	})
	lines := bufio.NewScanner(answers)
	lines.Buffer(nil, 2*tools.MediaLimit) // a file, in base64
	return &sdk.IOTransport{
		Reader: &messagesOnly{Closer: answers, life: conn.life, lines: lines},
		Writer: requestPipe{requests, conn, s.config.callTimeout()},
	}, nil
}

// messagesOnly drops the banners and log lines that many servers print among
// their messages, any one of which would end the session.
type messagesOnly struct {
	io.Closer
	life    context.Context // of the connection
	lines   *bufio.Scanner
	pending bytes.Buffer
}

func (r *messagesOnly) Read(into []byte) (int, error) {
	for r.pending.Len() == 0 {
		if !r.lines.Scan() {
			if r.lines.Err() == nil {
				<-r.life.Done() // so that the session never ends before its reason is known
			}
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		if _, err := jsonrpc.DecodeMessage(r.lines.Bytes()); err == nil {
			r.pending = *bytes.NewBufferString(r.lines.Text() + "\n")
		}
	}
	return r.pending.Read(into)
}

// requestPipe ends a connection whose server has stopped taking requests.
type requestPipe struct {
	*os.File
	conn    *connection
	timeout time.Duration
}

func (w requestPipe) Write(data []byte) (int, error) {
	defer time.AfterFunc(w.timeout, func() { w.conn.abort(errNoAnswer) }).Stop()
	n, err := w.File.Write(data)
	if err != nil {
		<-w.conn.life.Done() // the server's exit explains more than a broken pipe
	}
	return n, err
}

// lastWords is the end of a server's standard error: from a whole word on, since half a secret could not be masked.
func lastWords(text string) string {
	const keep = 1000
	if len(text) > keep {
		_, text, _ = strings.Cut(text[len(text)-keep:], " ")
	}
	return strings.TrimSpace(text)
}
