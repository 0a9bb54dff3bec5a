package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"justin/internal/model"
)

const declined = "refusal"

// Declined is the error for an answer that the provider's content filter stopped.
func Declined() error {
	return &model.Error{Status: http.StatusBadRequest, Code: declined, Detail: "the provider's content filter stopped the answer"}
}

// Fault is an error event in a stream, as the provider wrote it.
type Fault []byte

func (Fault) Error() string { return "the stream reports an error" }

func (e Endpoint) refusal(r *http.Response, body []byte) error {
	refusal := parseRefusal(body)
	if r.StatusCode >= http.StatusMultipleChoices {
		refusal.Status = r.StatusCode
	}
	refusal.RetryAfter = max(refusal.RetryAfter, retryAfter(r.Header))
	for _, secret := range slices.AppendSeq([]string{e.Key}, maps.Values(e.Headers)) {
		if secret = strings.TrimPrefix(secret, "Bearer "); len(secret) >= 8 {
			refusal.Detail = strings.ReplaceAll(refusal.Detail, secret, "[secret]")
		}
	}
	words := refusal.Code + " " + refusal.Detail
	switch {
	case refusal.Status != http.StatusTooManyRequests && overflows(words):
		return model.ErrTooLong
	case Mentions(words, "insufficient_quota", "credit_balance_exhausted", "billing_error", "credit balance is too low",
		"api usage limits", "used all available credits"): // a 400 from Anthropic, a 403 or 429 from xAI
		refusal.Status = http.StatusPaymentRequired
	case Mentions(words, "api key not valid", "valid api key", "incorrect api key"): // a 400 from Google and xAI
		refusal.Status = http.StatusUnauthorized
	}
	return refusal
}

// overflows reports whether a refusal says that the conversation is too long, and not one file, tool or setting.
func overflows(words string) bool {
	return Mentions(words, "context_length_exceeded", "context length", "context window", "context size", "context limit",
		"maximum prompt length", "input token count") ||
		Mentions(words, "exceed", "too long", "too many tokens", "reduce the length") &&
			Mentions(words, "prompt", "input", "token", "conversation", "of the messages") &&
			!Mentions(words, "image", "pdf", "file", "tool", "max_", "quota", "rate", "credit", "deadline", "string too long")
}

// parseRefusal reads {"error": {...}}, {"error": "..."}, a bare fault, or
// Google's list of one of these.
func parseRefusal(body []byte) *model.Error {
	var fault struct {
		Error         json.RawMessage
		Message, Type string
		Code          json.RawMessage
		Details       []struct{ RetryDelay string } // Google's stand-in for Retry-After
		Metadata      struct{ Raw string }          // OpenRouter's copy of the upstream error
	}
	// What does not parse leaves its fields empty, and the status still speaks.
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &fault)
	if inner := slices.Clone(fault.Error); json.Unmarshal(inner, &fault.Message) != nil {
		_ = json.Unmarshal(inner, &fault)
	}
	refusal := &model.Error{Status: http.StatusInternalServerError, Detail: strings.TrimSpace(fault.Message + " " + fault.Metadata.Raw)}
	if json.Unmarshal(fault.Code, &refusal.Code) != nil {
		_ = json.Unmarshal(fault.Code, &refusal.Status)
	}
	for _, detail := range fault.Details {
		wait, _ := time.ParseDuration(detail.RetryDelay)
		refusal.RetryAfter = max(refusal.RetryAfter, wait)
	}
	refusal.Code = cmp.Or(refusal.Code, fault.Type)
	switch refusal.Code {
	case "invalid_request_error", "invalid_prompt", "invalid_image":
		refusal.Status = http.StatusBadRequest
	case "rate_limit_error", "rate_limit_exceeded":
		refusal.Status = http.StatusTooManyRequests
	case "overloaded_error":
		refusal.Status = http.StatusServiceUnavailable
	}
	return refusal
}

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(ms * float64(time.Millisecond))
	}
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	wait, _ := time.ParseDuration(value + "s")
	return wait
}

// Mentions reports whether text, in any case, holds one of the lower-case phrases.
func Mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
