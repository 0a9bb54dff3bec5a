// Package anthropic speaks the Messages protocol.
package anthropic

import (
	"context"
	"errors"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// The versions of the API that this package speaks.
const (
	// Version is for Anthropic's own servers. It takes the key as a bearer token.
	Version = "2026-10-21"
	// GatewayVersion is what compatible servers know. It takes the key in X-Api-Key.
	GatewayVersion = "2023-06-01"
	// BindingBeta is a value of Anthropic-Beta.
	BindingBeta = "thinking-binding-controls-2026-08-01"
)

// Protocol reaches one model. Its base URL is without "/v1", it needs MaxTokens,
// and its ProtocolHeaders name a version in Anthropic-Version.
type Protocol struct {
	wire.Endpoint
	// Budgeted is for older models, whose effort is a number of tokens.
	Budgeted bool
	// DropsStale has the server drop each thinking block whose past has changed,
	// where it would refuse the request. It needs [BindingBeta].
	DropsStale bool
}

// Stream implements [wire.Protocol].
func (p Protocol) Stream(ctx context.Context, request model.Request, answer *wire.Answer) error {
	body, reader := p.encode(request), reader{answer: answer, calls: map[int]*wire.Call{}}
	err := p.Events(ctx, "/v1/messages", body, answer, reader.read)
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		refusal.File = body.fileAt(refusal.Detail)
	}
	return err
}
