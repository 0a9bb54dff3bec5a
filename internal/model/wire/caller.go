// Package wire is what the providers' protocols share. It adapts a transcript to
// the model that will read it, gathers a streamed answer, prices it, and
// classifies refusals. The same transcript always gives the same request, so
// that providers' caches hit, and reasoning never reaches an answer's text.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"justin/internal/model"
)

// Protocol streams a model's answer to a request that has been adapted to it.
type Protocol interface {
	Stream(ctx context.Context, request model.Request, answer *Answer) error
}

// Caller makes single attempts on one model. It is safe for concurrent use.
type Caller struct {
	Ref      model.Ref
	Protocol Protocol
	Price    *Price // nil if unknown
	// PlainIDs limits call IDs to 40 letters, digits, '_' and '-', unique in the request.
	PlainIDs bool
	// SubsetSchemas limits tool schemas to what Gemini accepts.
	SubsetSchemas bool
	// TextOnly replaces media with a placeholder without waiting for a refusal.
	TextOnly bool

	schemas cache[json.RawMessage] // adapted, or nil for one that cannot be
	// refused is the media and reasoning that the model has rejected, so that
	// later steps do not each begin with a rejection.
	refused cache[bool]
}

// Attempt asks once, and calls alive at each sign of life. A request that is
// rejected for its media or its saved reasoning is sent again without them.
func (c *Caller) Attempt(ctx context.Context, request model.Request, alive func()) (model.Response, error) {
	if err := ctx.Err(); err != nil {
		return model.Response{}, err
	}
	request.Tools = c.adaptTools(request.Tools)
	request.System = slices.DeleteFunc(slices.Clone(request.System), Blank)
	request.Messages = c.adaptMessages(request.Messages)
	var dropped [][]byte
	for {
		answer := Answer{onText: request.OnText, alive: alive}
		err := c.Protocol.Stream(ctx, request, &answer)
		if refusal, ok := errors.AsType[*model.Error](err); ok && !answer.Started() {
			if more := dropRefused(request.Messages, refusal); len(more) > 0 {
				dropped = append(dropped, more...)
				continue
			} else if refusal.Status == http.StatusRequestEntityTooLarge {
				err = model.ErrTooLong
			}
		}
		var response model.Response
		if err == nil || answer.Started() || ctx.Err() != nil {
			response.Usage = []model.Usage{c.bill(request, &answer, err == nil)}
		}
		if err == nil {
			for _, data := range dropped {
				c.refused.put(data, true)
			}
			response.Message, response.Truncated = answer.message(c.Ref), answer.Truncated
		}
		return response, err
	}
}
