package providers_test

import (
	"errors"
	"net/http"
	"regexp"
	"testing"

	"justin/internal/model"
	"justin/internal/model/providers"
)

var ok = deltas(`{"content":"OK"}`)

func TestCallsAreToldApartWhateverTheirIndexesAndIDs(t *testing.T) {
	for name, pieces := range map[string][]string{
		"one index": {
			`"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\":"}`, `"index":0,"function":{"arguments":"1}"}`,
			`"index":0,"id":"b","function":{"name":"read","arguments":"{\"n\":2}"}`},
		"no index or ID": {
			`"function":{"name":"read","arguments":"{\"n\":1}"}`, `"function":{"name":"read","arguments":"{\"n\":2}"}`},
		"one ID and index": {
			`"id":"a","function":{"name":"read"}`, `"function":{"arguments":"{\"n\":1}"}`,
			`"id":"a","function":{"name":"read"}`, `"function":{"arguments":"{\"n\":2}"}`},
		"interleaved, with the name repeated": {
			`"index":1,"id":"a","function":{"name":"read","arguments":"{\"n\":"}`, `"index":2,"id":"a","function":{"name":"read","arguments":"{\"n\":"}`,
			`"index":1,"id":"a","function":{"name":"read","arguments":"1}"}`, `"index":2,"id":"a","function":{"name":"read","arguments":"2}"}`},
	} {
		t.Run(name, func(t *testing.T) {
			for i, piece := range pieces {
				pieces[i] = `{"tool_calls":[{` + piece + `}]}`
			}
			calls := complete(t, chain(t, newWorld(deltas(pieces...)).Catalog, gemini), ask("Go")).Message.Calls
			if len(calls) != 2 || calls[0].ID == "" || calls[1].ID == "" || calls[0].ID == calls[1].ID {
				t.Fatalf("got %+v", calls)
			}
			same(t, calls[0].Tool+calls[0].Args+calls[1].Tool+calls[1].Args, `read{"n":1}read{"n":2}`)
		})
	}
}

func TestReasoningIsHiddenAndReplayedAfterARestart(t *testing.T) {
	const call = `{"tool_calls":[{"id":"a","function":{"name":"read"}}]}`
	for name, c := range map[string]struct {
		ref    model.Ref
		stream http.HandlerFunc
		want   string
	}{
		"thought signature": {gemini,
			deltas(`{"tool_calls":[{"id":"a","function":{"name":"read"},"extra_content":{"google":{"thought_signature":"Private+/="}}}]}`),
			`"arguments":"{}"},"extra_content":{"google":{"thought_signature":"Private+/="}}}`},
		"reasoning_content": {"xai/grok-4.7",
			deltas(`{"reasoning_content":"Pri"}`, `{"reasoning_content":"vate"}`, call),
			`"reasoning_content":"Private"`},
		"reasoning_details": {routed,
			deltas(`{"reasoning":"Pri","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Pri"}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"vate"}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"S"},{"type":"reasoning.encrypted","data":"E"}]}`, call),
			`"reasoning_details":[{"index":0,"signature":"S","text":"Private","type":"reasoning.text"},{"data":"E","type":"reasoning.encrypted"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			w, request := newWorld(c.stream, ok), ask("Go")
			response := complete(t, chain(t, w.Catalog, c.ref), request)
			same(t, response.Message.Text, "")
			complete(t, chain(t, w.restart().Catalog, c.ref), after(request, response))
			complete(t, chain(t, w.Catalog, gpt), after(request, response))
			holds(t, w.bodies[1], c.want)
			lacks(t, w.bodies[2], "Pri")
		})
	}
}

func TestEachProviderGetsItsOwnDialect(t *testing.T) {
	for ref, want := range map[model.Ref][]string{
		gpt:            {`"max_completion_tokens":32000`, `"include_usage":true`},
		"xai/grok-4.7": {`"max_completion_tokens":32000`},
		gemini:         {`"max_tokens":32000`, "skip_thought_signature_validator"},
		routed:         {`"max_tokens":16000`, `"text":"Memory","cache_control"`, `"text":"And now?","cache_control"`},
	} {
		w := newWorld(ok)
		complete(t, chain(t, w.Catalog, ref), thread(5))
		holds(t, w.bodies[0], want...)
	}
}

func TestDialectIsLearnedFromOneRefusal(t *testing.T) {
	for refusal, want := range map[string]string{
		"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.": `"max_completion_tokens":100`,
		"To use function tools, set reasoning_effort to 'none'.":                    `"reasoning_effort":"none"`,
		"Missing `reasoning_content` field in the assistant message":                `"reasoning_content":" "`,
		"Function call is missing a thought_signature":                              "skip_thought_signature_validator",
		"Unknown field stream_options":                                              `"stream":true,"max_tokens"`,
	} {
		w := newWorld(reject(refusal), ok).with("own", providers.Provider{BaseURL: "https://own.test/v1", Models: []providers.Model{{ID: "one", MaxTokens: 100}}})
		complete(t, chain(t, w.Catalog, "own/one"), thread(5))
		complete(t, chain(t, w.Catalog, "own/one"), thread(5))
		lacks(t, w.bodies[0], want)
		holds(t, w.bodies[1], want)
		same(t, w.bodies[2], w.bodies[1])
	}
}

func TestRefusedPDFLeavesImagesAlone(t *testing.T) {
	w, request := newWorld(reject("Unknown content type: file"), ok), ask("Look")
	request.Messages[0].Media = []model.Media{photo, paper}
	complete(t, chain(t, w.Catalog, "xai/grok-4.7"), request)
	holds(t, w.bodies[1], "data:image/png", "paper.pdf (application/pdf) is attached")
}

func TestTextOnlyModelIsNeverSentMedia(t *testing.T) {
	w, request := newWorld(ok).with("openai", providers.Provider{Models: []providers.Model{{ID: "gpt-5.4", TextOnly: true}}}), ask("Look")
	request.Messages[0].Media = []model.Media{photo}
	complete(t, chain(t, w.Catalog, gpt), request)
	holds(t, w.bodies[0], "cat.png (image/png) is attached")
}

func TestUsageIsReadOrEstimated(t *testing.T) {
	for _, c := range []struct {
		usage string
		want  model.Usage
	}{
		{`{"prompt_tokens":100,"completion_tokens":5,"cost":0.25,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}`,
			model.Usage{Model: routed, Input: 10, CacheRead: 60, CacheWrite: 30, Output: 5, Cost: 0.25, Priced: true}},
		{`{"prompt_tokens":1000,"completion_tokens":10,"total_tokens":2000}`,
			model.Usage{Model: "xai/grok-4.7", Input: 1000, Output: 1000, Cost: 0.008, Priced: true}},
		{`{"prompt_tokens":1000,"completion_tokens":100}`,
			model.Usage{Model: "openai/gpt-5.4-2026-03-05", Input: 1000, Output: 100, Cost: 0.004, Priced: true}},
		{`{"prompt_tokens":1000,"completion_tokens":10,"cost_in_usd_ticks":2500000000}`,
			model.Usage{Model: "xai/unheard-of", Input: 1000, Output: 10, Cost: 0.25, Priced: true}},
		{`null`, model.Usage{Model: "openai/unheard-of", Input: 3, Output: 2, Cost: 0.00013, Priced: true}},
	} {
		w := newWorld(chunks(`{"choices":[{"delta":{"content":"12345678"}}],"usage":` + c.usage + `}`))
		same(t, complete(t, chain(t, w.Catalog, c.want.Model), ask("12345678")).Usage, []model.Usage{c.want})
	}
}

func TestOverflowIsRecognisedInEachWording(t *testing.T) {
	for _, c := range []struct {
		ref  model.Ref
		body string
	}{
		{claude, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 208310 tokens > 200000 maximum"}}`},
		{gpt, `{"error":{"code":"context_length_exceeded","message":"Input tokens exceed the configured limit."}}`},
		{gemini, `[{"error":{"code":400,"message":"The input token count (1196265) exceeds the maximum number of tokens allowed."}}]`},
		{"xai/grok-4.7", `{"code":"Client specified an invalid argument","error":"This model's maximum prompt length is 131072"}`},
		{routed, `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`},
		{gpt, `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`},
	} {
		w := newWorld(respond(http.StatusBadRequest, c.body))
		if _, err := chain(t, w.Catalog, c.ref).Complete(t.Context(), ask("Hi")); !errors.Is(err, model.ErrTooLong) || len(w.bodies) != 1 {
			t.Errorf("%s gave %v after %d requests", c.body, err, len(w.bodies))
		}
	}
}

func TestBodyTooLargeIsOverflow(t *testing.T) {
	w := newWorld(respond(http.StatusRequestEntityTooLarge, "<html>Too large</html>"))
	if _, err := chain(t, w.Catalog, claude).Complete(t.Context(), ask("Hi")); !errors.Is(err, model.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestLastingFaultsFailAtOnceInPlainWords(t *testing.T) {
	for _, c := range []struct {
		ref     model.Ref
		refusal http.HandlerFunc
		want    string
	}{
		{claude, respond(401, `{"error":{"message":"bad key secret-ANTHROPIC"}}`), "Check ANTHROPIC_API_KEY"},
		{gemini, respond(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), "Check GEMINI_API_KEY"},
		{gpt, respond(429, `{"error":{"code":"insufficient_quota"}}`), "is out of credit"},
		{gpt, respond(403, `{"error":{"message":"secret-OPENAI has no access"}}`), "([secret] has no access)"},
		{gpt, respond(404, `<html>Not found</html>`), "was not found. Check the model's name"},
		{"ollama/qwen3", respond(404, `{"error":"model 'qwen3' not found"}`), "`ollama pull qwen3`"},
		{"ollama/plain", respond(400, `{"error":"plain:latest does not support tools"}`), "cannot call tools. Name a model that can"},
		{gpt, respond(500, `{"error":{"code":500,"message":"tools param requires --jinja flag","type":"server_error"}}`), "with --jinja"},
		{gpt, reject(`Bad field: {"content":"secret-plans"}`), "refused the request (Bad field)"},
		{gpt, chunks(`{"choices":[{"finish_reason":"content_filter"}]}`), "content filter"},
		{gemini, chunks(`{"choices":[{"finish_reason":"content_filter: RECITATION"}]}`), "content filter"},
		{claude, reject("You have reached your specified API usage limits."), "is out of credit"},
		{"xai/grok-4.7", respond(429, `{"error":"Your team has either used all available credits or reached its monthly spending limit."}`), "is out of credit"},
		{gemini, respond(429, `[{"error":{"code":429,"details":[{"violations":[]},{"retryDelay":"600s"}]}}]`), "a pause of 10m0s"},
	} {
		w := newWorld(c.refusal)
		_, err := chain(t, w.Catalog, c.ref).Complete(t.Context(), ask("Hi"))
		holds(t, err, string(c.ref), c.want)
		lacks(t, err, "secret-")
		same(t, len(w.bodies), 1)
	}
}

func TestAMalformedCallIsAFailureThatAFallbackMends(t *testing.T) {
	w := newWorld(chunks(`{"choices":[{"delta":{"content":"Let me look."},"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"}]}`), ok)
	same(t, complete(t, chain(t, w.Catalog, gemini, gpt), ask("Hi")).Message.Text, "OK")
}

func TestMistralsShortIDsAndContentInParts(t *testing.T) {
	w := newWorld(reject("Tool call id was toolu_01 but must be a-z, A-Z, 0-9, with a length of 9."),
		deltas(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hmm"}]}]}`, `{"content":null}`, `{"content":[{"type":"text","text":"OK"}]}`)).
		with("mistral", providers.Provider{BaseURL: "https://own.test/v1"})
	request := after(ask("Go"), model.Response{Message: model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "toolu_01", Tool: "read", Args: "{}"}}}})
	same(t, complete(t, chain(t, w.Catalog, "mistral/one"), request).Message.Text, "OK")
	ids := regexp.MustCompile(`id":"([a-z0-9]{9})"`).FindAllStringSubmatch(w.bodies[1], -1)
	if len(ids) != 2 || ids[0][1] != ids[1][1] {
		t.Errorf("the call and its result do not share a short ID: %s", w.bodies[1])
	}
}

func TestOllamaRefusesWhatDoesNotFitInsteadOfCuttingIt(t *testing.T) {
	w := newWorld(respond(http.StatusBadRequest, `{"error":"the input length exceeds the context length"}`))
	if _, err := chain(t, w.Catalog, "ollama/qwen3").Complete(t.Context(), ask("Hi")); !errors.Is(err, model.ErrTooLong) {
		t.Errorf("got %v", err)
	}
	holds(t, w.bodies[0], `"truncate":false`)
}

func TestGeminiIsSentNoReferencesHoweverItIsReached(t *testing.T) {
	request := ask("Go")
	request.Tools = []model.Tool{{Name: "plant", Schema: []byte(`{"type":"object","properties":{"tree":{"$ref":"#/$defs/node"}},
		"$defs":{"node":{"properties":{"next":{"$ref":"#/$defs/node"},"leaf":{"oneOf":[{"type":"string"},{"type":"number"}]}}}}}`)}}
	for _, ref := range []model.Ref{gemini, "openrouter/google/gemini-3.8-flash"} {
		w := newWorld(ok)
		complete(t, chain(t, w.Catalog, ref), request)
		holds(t, w.bodies[0], `"plant"`, `"leaf"`)
		lacks(t, w.bodies[0], "$ref", "$defs", "oneOf")
	}
}
