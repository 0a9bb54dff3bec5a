// Package model holds the types through which justin talks to any language
// model. The packages below it speak the providers' protocols.
package model

import (
	"context"
	"encoding/json"
	"errors"
)

// Model answers a request.
type Model interface {
	// Complete streams one answer. Even with an error, the response holds the
	// usage known to have been billed.
	Complete(ctx context.Context, request Request) (Response, error)
	// Window is how many tokens a request may hold, leaving room for the answer.
	Window() int
}

// ErrTooLong means that a request does not fit the model's window.
var ErrTooLong = errors.New("the conversation is too long for the model")

// Ref names a model as "provider/id".
type Ref string

// Request is one call to a model.
type Request struct {
	// System is the system text. A provider's cache is marked after each part.
	System   []string
	Tools    []Tool
	Messages []Message
	Effort   Effort
	// Small asks for the provider's small, cheap model. The model itself answers
	// if there is none, or if that one fails.
	Small bool
	// CacheKey is the same for requests that begin alike, such as a
	// conversation's. The provider sees only its hash.
	CacheKey string
	Cache    CacheLife
	// OnText, if set, is given all of the answer's text so far, as it grows. It
	// starts over when another attempt does, and must not block.
	OnText func(text string)
}

// Effort is how hard a model thinks. Empty leaves it to the provider, and a
// model that lacks a level uses the nearest that it has.
type Effort string

// The levels of effort.
const (
	EffortOff    Effort = "off"
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
	EffortMax    Effort = "max"
)

// Efforts lists the levels, from the least.
func Efforts() []Effort { return []Effort{EffortOff, EffortLow, EffortMedium, EffortHigh, EffortMax} }

// CacheLife is how long a provider that charges for it keeps a request cached.
type CacheLife int

// The lifetimes of a cache.
const (
	CacheMinutes CacheLife = iota // five minutes, for 1.25 times the price of input
	CacheHour                     // for twice the price
	CacheNone                     // for a request that nothing will follow
)

// Tool describes a tool to a model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // a JSON Schema of type object
}

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// Message is one entry of a transcript. Messages of one role may follow each
// other, and each call is followed by its result. The JSON form is stored.
type Message struct {
	Role  Role    `json:"-"`
	Text  string  `json:"-"`
	Media []Media `json:"media,omitempty"`

	Calls  []Call  `json:"calls,omitempty"`
	Native *Native `json:"native,omitempty"`

	// Answers and Failed belong to a result.
	Answers CallID `json:"answers,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// Media is an image or a PDF.
type Media struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Data []byte `json:"data"`
	Text string `json:"text,omitempty"` // a PDF's, for a model that takes none
}

// CallID identifies a tool call. It is never empty, and unique in its message.
type CallID string

// Call asks for a tool to run.
type Call struct {
	ID   CallID `json:"id"`
	Tool string `json:"tool"`
	Args string `json:"args"` // as the model wrote them, so possibly not JSON
}

// Native is what a provider wants back unchanged, such as signed reasoning. It
// is sent only to its issuer.
type Native struct {
	Issuer Ref             `json:"issuer"`
	Data   json.RawMessage `json:"data"`
}

// Response is a model's answer.
type Response struct {
	Message Message
	// Usage has one entry for each attempt that was billed; the last answered.
	Usage []Usage
	// Truncated means that the answer hit the limit on output.
	Truncated bool
	// CallInText means that the model wrote a tool call as text, in some model
	// family's markup, and made none. The text is no answer.
	CallInText bool
	// Notice, if set, tells people that a fallback took over, and why.
	Notice string
}

// Usage is what one call consumed.
type Usage struct {
	Model Ref
	// Input leaves out the tokens read from or written to the cache.
	Input, CacheRead, CacheWrite, Output int
	// Cost is in US dollars, and meaningful only if Priced.
	Cost   float64
	Priced bool
}

// Tokens is the size of the request and its answer together.
func (u Usage) Tokens() int { return u.Input + u.CacheRead + u.CacheWrite + u.Output }
