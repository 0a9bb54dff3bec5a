// Package modeltest is a scripted language model for tests. One [Model] works
// in process as a [model.Model], also inside synctest, and as an HTTP handler
// that speaks the OpenAI and Anthropic protocols. Like a real provider, it
// refuses a history whose tool calls and results are not paired.
package modeltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/model"
)

// Name is what the in-process model calls itself in its usage.
const Name model.Ref = "test/scripted"

// Model answers each request from a script, and records it.
type Model struct {
	// Tokens is the window, 200,000 if zero. A larger request is refused.
	Tokens int

	mu       sync.Mutex
	script   Script
	requests []Request
	refusals []error
	serial   int
}

// New returns a model that follows the script.
func New(script Script) *Model { return &Model{script: script} }

// Script replaces the script.
func (m *Model) Script(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Requests returns the accepted requests that hold all of the texts, in order.
func (m *Model) Requests(texts ...string) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []Request
	for _, r := range m.requests {
		if !slices.ContainsFunc(texts, func(text string) bool { return !r.Has(text) }) {
			found = append(found, r)
		}
	}
	return found
}

// Refused says what was wrong with the malformed requests, if there were any.
func (m *Model) Refused() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return errors.Join(m.refusals...)
}

// Window implements [model.Model].
func (m *Model) Window() int { return cmp.Or(m.Tokens, 200_000) }

// Complete implements [model.Model].
func (m *Model) Complete(ctx context.Context, request model.Request) (model.Response, error) {
	reply, err := m.answer(ctx, Request{Request: request, Model: string(Name)})
	switch {
	case err != nil:
		return model.Response{}, err
	case reply.Err != nil:
		return model.Response{}, reply.Err
	case reply.Status != 0:
		return model.Response{}, &model.Error{Status: reply.Status, Detail: reply.Text, RetryAfter: reply.RetryAfter}
	}
	if request.OnText != nil {
		shown := 0
		for word := range strings.SplitAfterSeq(reply.Text, " ") {
			shown += len(word)
			if word != "" {
				request.OnText(reply.Text[:shown])
			}
		}
	}
	response := model.Response{Usage: []model.Usage{reply.Usage}}
	if err := reply.finish(ctx); err != nil {
		return response, err
	}
	response.Message = model.Message{Role: model.Assistant, Text: reply.Text, Calls: reply.Calls}
	response.Truncated, response.Notice = reply.Truncated, reply.Notice
	return response, nil
}

// answer runs the script, waits as it says and fills in what it left open.
func (m *Model) answer(ctx context.Context, request Request) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	size := len(request.Prompt()) / 4
	if size > m.Window() {
		return Reply{Err: model.ErrTooLong}, nil
	}
	script, serial, err := m.admit(request)
	if err != nil {
		return Fail(http.StatusBadRequest, err.Error()), nil
	}
	reply := script(request)
	if request.Offers("ticket_number") && reply.Status == 0 { // a model that works passes doctor's test
		reply.Text, reply.Calls = strings.Join(request.Results(), ""), request.Step(Use("ticket_number", nil), Reply{}).Calls
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, model.CallID(fmt.Sprintf("call_%d_%d", serial, i)))
	}
	reply.Usage.Model = cmp.Or(reply.Usage.Model, Name)
	if reply.Usage.Tokens() == 0 {
		reply.Usage.Input, reply.Usage.Output = size, len(reply.Text)/4+1
	}
	if reply.Delay > 0 {
		if err := await(ctx, time.After(reply.Delay)); err != nil {
			return reply, err
		}
	}
	return reply, await(ctx, reply.Hold)
}

func (m *Model) admit(request Request) (script Script, serial int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := paired(request.Messages); err != nil {
		m.refusals = append(m.refusals, err)
		return nil, 0, err
	}
	request.At, request.Messages = time.Now(), slices.Clone(request.Messages)
	m.requests = append(m.requests, request)
	m.serial++
	return m.script, m.serial, nil
}

func paired(messages []model.Message) error {
	var open []model.CallID
	for i, message := range messages {
		if message.Role == model.Result {
			at := slices.Index(open, message.Answers)
			if at < 0 {
				return fmt.Errorf("message %d answers %q, which is not an open call", i, message.Answers)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.Calls {
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q are not followed by their results", open)
	}
	return nil
}

// finish is what happens between a reply's text and its end.
func (r Reply) finish(ctx context.Context) error {
	if r.Cut {
		return io.ErrUnexpectedEOF
	}
	if r.stalls {
		<-ctx.Done()
		return ctx.Err()
	}
	return await(ctx, r.Pause)
}

func await[T any](ctx context.Context, signal <-chan T) error {
	if signal == nil {
		return nil
	}
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
