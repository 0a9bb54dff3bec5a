package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// pipe carries the DevTools protocol: JSON messages that each end in a zero byte.
// A library for it links a type for every one of the protocol's events, which is 5% of justin.
type pipe struct {
	commands io.Writer
	lastID   atomic.Int64
	waiting  sync.Map // of a command's ID to chan []byte
	tabs     sync.Map // of sessionID to *tab
}

// read hands out messages until Chromium has gone.
func (p *pipe) read(from io.Reader) {
	for messages := bufio.NewReader(from); ; {
		data, err := messages.ReadBytes(0)
		if err != nil {
			return
		}
		data = data[:len(data)-1]
		// An answer begins with its command's ID, and can be megabytes long, so only its caller decodes it.
		var id int64
		if _, err := fmt.Fscanf(bytes.NewReader(data), `{"id":%d`, &id); err != nil {
			p.announce(data)
		} else if answer, ok := p.waiting.LoadAndDelete(id); ok {
			answer.(chan []byte) <- data
		}
	}
}

// announce gives an event to its tab.
func (p *pipe) announce(data []byte) {
	var m struct {
		SessionID sessionID
		Method    string
		Params    event
	}
	_ = json.Unmarshal(data, &m) // a field of another kind of event is left empty
	if m.Method == "Target.detachedFromTarget" {
		m.SessionID = m.Params.SessionID // the browser says it of a tab
	}
	if t, ok := p.tabs.Load(m.SessionID); ok {
		t.(*tab).observe(m.Method, m.Params)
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
	id, answer := s.lastID.Add(1), make(chan []byte, 1)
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
	case data := <-answer:
		m := struct {
			Result any
			Error  struct{ Message string }
		}{Result: result}
		if err := json.Unmarshal(data, &m); err != nil || m.Error.Message == "" {
			return err
		}
		return errors.New(m.Error.Message)
	}
}

// value is anything that JavaScript can pass by value.
type value struct{ Value json.RawMessage }

func (v value) String() string {
	text := string(v.Value)
	_ = json.Unmarshal(v.Value, &text) // what is no string stays as it is written
	return text
}
