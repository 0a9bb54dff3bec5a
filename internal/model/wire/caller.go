// Package wire is what the providers' protocols share. It adapts a transcript to
// the model that will read it, gathers a streamed answer, prices it, and
// classifies refusals. The same transcript always gives the same request, so
// that providers' caches hit, and reasoning never reaches an answer's text.
package wire

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"justin/internal/model"
)

// Protocol streams a model's answer to a request that has been adapted to it,
// whose effort is the provider's word for it.
type Protocol interface {
	Stream(ctx context.Context, request model.Request, answer *Answer) error
}

// Caller makes single attempts on one model. It is safe for concurrent use.
type Caller struct {
	Ref      model.Ref
	Protocol Protocol
	Price    *Price // nil if unknown
	Window   int
	Efforts  Efforts
	// PlainIDs limits call IDs to 40 letters, digits, '_' and '-', unique in the request.
	PlainIDs bool
	// SubsetSchemas limits tool schemas to what Gemini accepts.
	SubsetSchemas bool
	// TextOnly replaces media with a placeholder without waiting for a refusal.
	TextOnly bool

	schemas cache[digest, json.RawMessage] // adapted, or nil for one that cannot be
	// What the model has rejected is kept, so that later steps do not each begin with a rejection.
	refused cache[string, []digest]           // media and reasoning, by a request's cache key
	efforts cache[model.Effort, model.Effort] // what it took, by the level that was asked for
}

// Attempt asks once, and calls alive at each sign of life. A request that is
// rejected for its effort, a file or its saved reasoning is sent again without that.
func (c *Caller) Attempt(ctx context.Context, request model.Request, alive func()) (model.Response, error) {
	if err := ctx.Err(); err != nil {
		return model.Response{}, err
	}
	request.Tools = c.adaptTools(request.Tools)
	request.System = slices.DeleteFunc(slices.Clone(request.System), Blank)
	if request.CacheKey != "" {
		request.CacheKey = fmt.Sprintf("%.16x", sha256.Sum256([]byte(request.CacheKey)))
	}
	refused, _ := c.refused.get(request.CacheKey)
	request.Messages = c.adaptMessages(request.Messages, refused)
	level := request.Effort
	var known bool
	if request.Effort, known = c.efforts.get(level); !known {
		request.Effort = c.Efforts.word(level)
	}
	for try := (retry{Request: request}); ; {
		answer := Answer{onText: request.OnText, alive: alive}
		err := c.Protocol.Stream(ctx, try.next(), &answer)
		if refusal, ok := errors.AsType[*model.Error](err); ok && !answer.Started() {
			if try.concede(refusal) {
				continue
			}
			// Servers have no common wording for a request that is too long.
			if refusal.Status == http.StatusRequestEntityTooLarge || rejects(refusal) && estimate(request) > c.Window/2 {
				err = model.ErrTooLong
			}
		}
		var response model.Response
		if err == nil || answer.Started() || ctx.Err() != nil {
			response.Usage = []model.Usage{c.bill(request, &answer, err == nil)}
		}
		if err == nil {
			for _, data := range append(try.dropped, try.suspects...) {
				refused = append(slices.Clip(refused), digestOf(data))
				c.refused.put(request.CacheKey, refused)
			}
			c.efforts.put(level, try.Effort)
			response.Message, response.Truncated = answer.message(c.Ref), answer.Truncated
			response.CallInText = len(answer.Calls) == 0 && callInText(response.Message.Text, request.Tools)
		}
		return response, err
	}
}
