// Package openai speaks the chat-completions protocol, in the dialects of the
// providers that offer it.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// Protocol reaches one model.
type Protocol struct {
	wire.Endpoint
	dialect atomic.Uint32
}

// New returns a protocol that starts in a dialect, and learns more of it from
// the provider's refusals.
func New(endpoint wire.Endpoint, dialect Dialect) *Protocol {
	p := &Protocol{Endpoint: endpoint}
	p.dialect.Store(uint32(dialect))
	return p
}

// Stream implements [wire.Protocol].
func (p *Protocol) Stream(ctx context.Context, request model.Request, answer *wire.Answer) error {
	for dialect := Dialect(p.dialect.Load()); ; {
		err := p.stream(ctx, request, dialect, answer)
		if err == nil {
			p.dialect.Or(uint32(dialect))
		}
		refusal, ok := errors.AsType[*model.Error](err)
		if !ok || answer.Started() || dialect.has(traitFor(refusal)) {
			return err
		}
		dialect |= traitFor(refusal)
	}
}

func (p *Protocol) stream(ctx context.Context, request model.Request, dialect Dialect, answer *wire.Answer) error {
	endpoint := p.Endpoint
	switch {
	case request.CacheKey == "":
	case dialect.has(GrokCacheKey):
		endpoint.ProtocolHeaders = http.Header{"X-Grok-Conv-Id": {request.CacheKey}}
	case dialect.has(SessionCacheKey):
		endpoint.ProtocolHeaders = http.Header{"X-Session-Id": {request.CacheKey}}
	}
	response, err := endpoint.Send(ctx, http.MethodPost, "/chat/completions", p.encode(request, dialect))
	if err != nil {
		return err
	}
	defer response.Close()

	reader := reader{answer: answer, open: map[int]int{}, native: native{Signatures: map[int]*json.RawMessage{}}}
	for event, err := range response.Events(answer) {
		if err != nil {
			return err
		}
		data := strings.TrimSpace(event.Data)
		if data == "[DONE]" {
			return reader.finish()
		} else if data == "" {
			continue
		}
		var c chunk
		if err := json.Unmarshal([]byte(data), &c); err != nil {
			return err
		}
		if c.Error != nil {
			return response.Refusal([]byte(data))
		}
		reader.read(&c)
	}
	if reader.stop == "" {
		return io.ErrUnexpectedEOF
	}
	return reader.finish()
}
