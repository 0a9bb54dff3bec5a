package wire

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"

	"justin/internal/model"
)

// Answer gathers what a protocol reads from a stream.
type Answer struct {
	Calls     []*Call
	Native    json.RawMessage
	Usage     model.Usage
	Truncated bool
	// HourWrites is how many of the tokens written to the cache stay for an hour.
	HourWrites int

	onText  func(string)
	alive   func()
	text    textFilter
	written int // bytes of text, reasoning and arguments
}

// Call is a tool call that is being written.
type Call struct {
	ID, Tool string
	args     strings.Builder
}

// Args is the arguments so far.
func (c *Call) Args() string { return c.args.String() }

// Watch returns a response's body, every read of which is a sign of life. That
// includes keep-alive comments, which a decoder passes over.
func (a *Answer) Watch(body io.Reader) io.Reader { return io.TeeReader(body, onWrite(a.alive)) }

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// Text is the visible text so far.
func (a *Answer) Text() string { return a.text.shown.String() }

// AddText adds text.
func (a *Answer) AddText(piece string) {
	before := len(a.Text())
	a.written += len(piece)
	a.text.write(piece)
	if a.onText != nil && len(a.Text()) > before {
		a.onText(a.Text())
	}
}

// CountReasoning counts reasoning, which is paid for but never shown.
func (a *Answer) CountReasoning(piece string) { a.written += len(piece) }

// AddCall starts a tool call. Its ID may be empty or taken.
func (a *Answer) AddCall(id, tool string) *Call {
	call := &Call{ID: id, Tool: tool}
	a.Calls = append(a.Calls, call)
	a.written += len(tool)
	return call
}

// AddArgs adds to a call's arguments.
func (a *Answer) AddArgs(call *Call, piece string) {
	a.written += len(piece)
	call.args.WriteString(piece)
}

// Started reports whether the model has started to answer, and so to bill.
func (a *Answer) Started() bool { return a.written > 0 || a.Usage.Tokens() > 0 }

func (a *Answer) message(issuer model.Ref) model.Message {
	message := model.Message{Role: model.Assistant, Text: a.text.finish(a.Truncated)}
	if a.Native != nil {
		message.Native = &model.Native{Issuer: issuer, Data: a.Native}
	}
	taken := map[string]bool{"": true}
	for i, call := range a.Calls {
		if taken[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		taken[call.ID] = true
		args := call.Args()
		if cutOff := a.Truncated && i == len(a.Calls)-1; !cutOff {
			args = cmp.Or(args, "{}")
		}
		message.Calls = append(message.Calls, model.Call{ID: model.CallID(call.ID), Tool: call.Tool, Args: args})
	}
	return message
}
