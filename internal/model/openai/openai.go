// Package openai speaks the chat-completions protocol, in the dialects of the
// providers that offer it.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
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
	reader := reader{answer: answer, open: map[int]int{}, native: native{Signatures: map[int]*json.RawMessage{}}}
	err := endpoint.Events(ctx, "/chat/completions", p.encode(request, dialect), answer, reader.read)
	if errors.Is(err, wire.ErrNoLastEvent) && reader.stop != "" { // not every server says [DONE]
		return reader.finish()
	}
	return err
}
