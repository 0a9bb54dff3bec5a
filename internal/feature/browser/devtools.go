package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// pipe carries the DevTools protocol: JSON messages that each end in a zero byte.
// A library for it links a type for every one of the protocol's events, which is 5% of justin.
type pipe struct {
	commands io.Writer
	lastID   atomic.Int64
	waiting  sync.Map // of a command's ID to chan message
	tabs     sync.Map // of sessionID to *tab
}

// message is from Chromium: the answer to a command or, without an ID, an event.
type message struct {
	ID        int64
	SessionID sessionID
	Result    json.RawMessage
	Error     *struct{ Message string }
	Method    string
	Params    event
}

// read hands out messages until Chromium has gone.
func (p *pipe) read(from io.Reader) {
	for messages := bufio.NewReader(from); ; {
		data, err := messages.ReadBytes(0)
		if err != nil {
			return
		}
		var m message
		_ = json.Unmarshal(data[:len(data)-1], &m) // a field of another kind of event is left empty
		if m.Method == "Target.detachedFromTarget" {
			m.SessionID = m.Params.SessionID // the browser says it of a tab
		}
		if answer, ok := p.waiting.LoadAndDelete(m.ID); ok {
			answer.(chan message) <- m
		} else if t, ok := p.tabs.Load(m.SessionID); ok {
			t.(*tab).observe(m.Method, m.Params)
		}
	}
}

// sessionID names a tab in messages. It is empty for the browser itself.
type sessionID string

// session takes commands until it is closed.
type session struct {
	*pipe
	id    sessionID
	ctx   context.Context
	close context.CancelFunc
}

// params are a command's, by the protocol's names.
type params map[string]any

// call runs a command, and decodes its result unless that is nil.
func (s *session) call(method string, with params, result any) error {
	id, answer := s.lastID.Add(1), make(chan message, 1)
	data, _ := json.Marshal(struct { // text and numbers always encode
		ID        int64     `json:"id"`
		SessionID sessionID `json:"sessionId,omitempty"`
		Method    string    `json:"method"`
		Params    params    `json:"params,omitempty"`
	}{id, s.id, method, with})
	s.waiting.Store(id, answer)
	defer s.waiting.Delete(id)
	// A browser that hangs takes no more, and one that has gone ends the session.
	go func() { _, _ = s.commands.Write(append(data, 0)) }()
	select {
	case <-s.ctx.Done():
		return errors.New("the page has closed: use open")
	case m := <-answer:
		if m.Error != nil {
			return errors.New(m.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}

// value is anything that JavaScript can pass by value.
type value struct{ Value json.RawMessage }

func (v value) String() string {
	text := string(v.Value)
	_ = json.Unmarshal(v.Value, &text) // what is no string stays as it is written
	return text
}
