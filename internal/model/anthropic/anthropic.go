// Package anthropic speaks the Messages protocol.
package anthropic

import (
	"context"
	"io"
	"net/http"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// The versions of the API that this package speaks.
const (
	// Version is for Anthropic's own servers. It takes the key as a bearer token.
	Version = "2026-10-21"
	// GatewayVersion is what compatible servers know. It takes the key in X-Api-Key.
	GatewayVersion = "2023-06-01"
)

// Protocol reaches one model. Its base URL is without "/v1", and its
// ProtocolHeaders name a version in Anthropic-Version.
type Protocol struct{ wire.Endpoint }

// Stream implements [wire.Protocol].
func (p Protocol) Stream(ctx context.Context, request model.Request, answer *wire.Answer) error {
	response, err := p.Send(ctx, http.MethodPost, "/v1/messages", p.encode(request))
	if err != nil {
		return err
	}
	defer response.Close()

	reader := reader{answer: answer, calls: map[int]*wire.Call{}}
	for event, err := range response.Events(answer) {
		if err != nil {
			return err
		}
		switch event.Type {
		case "error":
			return response.Refusal([]byte(event.Data))
		case "message_stop":
			return reader.finish()
		case "message_start", "message_delta", "content_block_start", "content_block_delta":
			if err := reader.read(event.Type, []byte(event.Data)); err != nil {
				return err
			}
		}
	}
	return io.ErrUnexpectedEOF
}
