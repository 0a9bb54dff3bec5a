package openai

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	"justin/internal/model"
	"justin/internal/model/wire"
)

// Dialect is the set of ways in which a provider departs from the common protocol.
type Dialect uint32

const (
	// CompletionTokens names the limit max_completion_tokens, not max_tokens.
	CompletionTokens Dialect = 1 << iota
	// SignedCalls wants a thought signature on each step, even another model's.
	SignedCalls
	// InlinePDFs takes a PDF as it does an image.
	InlinePDFs
	// CacheMarks caches only where the request says to.
	CacheMarks
	// CacheKeyField takes the cache key in prompt_cache_key.
	CacheKeyField
	// GrokCacheKey takes it in the header X-Grok-Conv-Id.
	GrokCacheKey
	// SessionCacheKey takes it in the header X-Session-Id.
	SessionCacheKey
	// reasonedCalls wants reasoning_content on each step, even another model's.
	reasonedCalls
	// toolsWithoutReasoning takes tools only with reasoning turned off.
	toolsWithoutReasoning
	// noStreamOptions refuses to be asked for usage.
	noStreamOptions
	// shortIDs takes only call IDs of nine letters and digits, as Mistral does.
	shortIDs
)

func (d Dialect) has(traits Dialect) bool { return d&traits == traits }

// id is a call's ID as the provider takes it.
func (d Dialect) id(id model.CallID) model.CallID {
	if !d.has(shortIDs) {
		return id
	}
	return model.CallID(fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:9])
}

// traitFor is the trait that a refusal calls for, if any.
func traitFor(refusal *model.Error) Dialect {
	says := func(phrases ...string) bool { return wire.Mentions(refusal.Detail, phrases...) }
	switch {
	case refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity:
	case says("max_completion_tokens"):
		return CompletionTokens
	case says("reasoning_effort") && says("tools"):
		return toolsWithoutReasoning
	case says("stream_options"):
		return noStreamOptions
	case says("tool call id") && says("length of 9"):
		return shortIDs
	case says("thought_signature") && says("missing"):
		return SignedCalls
	case says("reasoning_content") && says("missing", "passed back"):
		return reasonedCalls
	}
	return 0
}
