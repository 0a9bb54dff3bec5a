package providers_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/model/providers"
)

// sol is reached through Responses, in a world that has no settings for OpenAI.
const sol model.Ref = "openai/gpt-6.2-sol"

func events(all ...string) http.HandlerFunc {
	return respond(http.StatusOK, "data: "+strings.Join(all, "\n\ndata: ")+"\n\n")
}

func agreeable() http.HandlerFunc {
	return modeltest.New(modeltest.Sequence(modeltest.Say("OK"))).ServeHTTP
}

func TestEncryptedReasoningGoesBackUntilItIsRejected(t *testing.T) {
	w := newWorld(events(
		`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"SEA"}}`,
		`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"SEALED"}}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"Looking"}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","phase":"commentary"}}`,
		`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc","call_id":"a","name":"read"}}`,
		`{"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","arguments":"{\"n\":1}"}}`,
		`{"type":"response.completed","response":{}}`,
	), reject("The encrypted content for item rs could not be verified."), agreeable()).plain()
	request := ask("Go")
	request = after(request, complete(t, chain(t, w.Catalog, sol), request))
	complete(t, chain(t, w.restart().Catalog, sol), request)
	holds(t, w.bodies[1], `"store":false,"include":["reasoning.encrypted_content"]`,
		`{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"SEALED"},{"type":"message","role":"assistant","content":"Looking","phase":"commentary"},`+
			`{"type":"function_call","call_id":"a","name":"read","arguments":"{\"n\":1}"},{"type":"function_call_output","call_id":"a","output":"ok"}`)
	lacks(t, w.bodies[2], "SEALED")
}

func TestFaultsInsideAResponse(t *testing.T) {
	for event, want := range map[string]string{
		`{"type":"error","error":{"type":"insufficient_quota","code":"credit_balance_exhausted"}}`:     "out of credit",
		`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`:           "too long",
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`: "content filter",
	} {
		w := newWorld(events(event)).plain()
		_, err := chain(t, w.Catalog, sol).Complete(t.Context(), ask("Hi"))
		holds(t, err, want)
		same(t, len(w.bodies), 1)
	}
}

func TestOpenAIAtAnotherAddressKeepsChatCompletions(t *testing.T) {
	for api, path := range map[providers.API]string{"": "/v1/chat/completions", providers.Responses: "/v1/responses"} {
		w := newWorld(agreeable()).plain().with("openai", providers.Provider{BaseURL: "https://proxy.test/v1", API: api})
		complete(t, chain(t, w.Catalog, sol), ask("Hi"))
		same(t, w.requests[0].URL.Path, path)
	}
}

func TestCheckWantsARealCallAndItsResult(t *testing.T) {
	call := deltas(`{"tool_calls":[{"id":"a","function":{"name":"ticket_number"}}]}`)
	for _, w := range []*world{newWorld(ok), newWorld(call, ok)} {
		if err := w.Check(t.Context(), gemini); !errors.Is(err, providers.ErrNoToolUse) {
			t.Errorf("got %v", err)
		}
	}
	holds(t, newWorld(call, reject("Unknown role tool")).Check(t.Context(), gemini), "Unknown role tool")
}
