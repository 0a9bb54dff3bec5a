package providers_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/model/providers"
)

func TestEachFamilyGetsAnEffortThatItTakes(t *testing.T) {
	const binding = `"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
	for _, c := range []struct {
		ref    model.Ref
		effort model.Effort
		want   string
	}{
		{"anthropic/claude-sonnet-5-6", "off", binding + `,"output_config":{"effort":"low"}`},
		{"anthropic/claude-fable-5", "off", `"effort":"low"`},
		{"anthropic/claude-opus-5-5", "", binding + `,"messages"`},
		{"anthropic/claude-haiku-5-5", "off", `"thinking":{"type":"disabled"},"messages"`},
		{"anthropic/claude-opus-4-6", "max", `"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}`},
		{"anthropic/claude-haiku-4-5-20251001", "high", `"thinking":{"type":"enabled","budget_tokens":12000},"messages"`},
		{claude, "low", ""},
		{sol, "off", `"reasoning":{"effort":"low"}`},
		{sol, "max", `"reasoning":{"effort":"max"}`},
		{"openai/gpt-6-luna", "off", `"effort":"none"`},
		{gpt, "max", `"effort":"xhigh"`},
		{"openai/gpt-4.1", "high", ""},
		{gemini, "max", `"reasoning_effort":"high"`},
		{"xai/grok-4.7", "off", `"reasoning_effort":"low"`},
		{"xai/unheard-of", "high", ""},
		{routed, "medium", `"reasoning_effort":"medium"`},
		{"ollama/qwen3", "off", `"think":false`},
	} {
		w, request := newWorld(respond(http.StatusUnauthorized, "")).plain(), ask("Hi")
		request.Effort = c.effort
		_, _ = chain(t, w.Catalog, c.ref).Complete(t.Context(), request)
		holds(t, w.bodies[0], c.want)
		same(t, w.requests[0].Header.Get("Anthropic-Beta") != "", strings.Contains(string(c.ref), "-5-") && !strings.Contains(string(c.ref), "-4-"))
		if c.want == "" {
			lacks(t, w.bodies[0], "think", "effort", "reasoning")
		}
	}
}

func TestRefusedEffortIsLoweredAndRemembered(t *testing.T) {
	refusal := reject("Unsupported value for 'reasoning.effort'")
	w, request := newWorld(refusal, refusal, agreeable()).plain(), ask("Hi")
	request.Effort = model.EffortMax
	complete(t, chain(t, w.Catalog, sol), request)
	complete(t, chain(t, w.Catalog, sol), request)
	holds(t, w.bodies[1], `"effort":"high"`)
	lacks(t, w.bodies[2:], "effort")
	same(t, len(w.bodies), 4)
}

func TestCacheKeyIsSentHashedWhereEachProviderWantsIt(t *testing.T) {
	const hash = "2bb80d537b1da3e38bd30361aa855686"
	for ref, want := range map[model.Ref]string{sol: `"prompt_cache_key":"`, "xai/grok-4.7": "X-Grok-Conv-Id:[", routed: "X-Session-Id:["} {
		w, request := newWorld(agreeable()).plain(), ask("Hi")
		request.CacheKey = "secret"
		complete(t, chain(t, w.Catalog, ref), request)
		holds(t, fmt.Sprint(w.requests[0].Header, w.bodies[0]), want+hash)
	}
}

func TestAnHourInTheCacheIsAskedForAndPaidFor(t *testing.T) {
	w, request := newWorld(respond(http.StatusOK, "event: message_start\n"+
		`data: {"message":{"usage":{"cache_creation_input_tokens":2000000,"cache_creation":{"ephemeral_1h_input_tokens":1000000}}}}`+
		"\n\nevent: message_stop\ndata: {}\n\n")), thread(1)
	request.Cache = model.CacheHour
	same(t, complete(t, chain(t, w.Catalog, claude), request).Usage[0].Cost, 3.75+6)
	same(t, strings.Count(w.bodies[0], `"ttl":"1h"`), 3)
	request.Cache = model.CacheNone
	complete(t, chain(t, w.Catalog, claude), request)
	lacks(t, w.bodies[1], "cache_control")
}

func TestTheSmallModelAnswersIfItCan(t *testing.T) {
	w, request := newWorld(agreeable(), http.NotFound, agreeable()), ask("Hi")
	request.Small = true
	for _, c := range [][2]model.Ref{{claude, "anthropic/claude-haiku-5-5"}, {claude, claude}, {"openrouter/z/one", "openrouter/z/one"}} {
		same(t, complete(t, chain(t, w.Catalog, c[0]), request).Usage[0].Model, c[1])
	}
}

func TestOnlyALocalModelGoesUnpriced(t *testing.T) {
	for host, cost := range map[string]float64{"llm.example.com": 10, "localhost:8080": 0, "127.0.0.1": 0, "[::1]": 0, "10.0.0.7": 0, "100.64.1.2": 0, "box.lan": 0} {
		w := newWorld(chunks(`{"usage":{"prompt_tokens":1000000}}`)).with("own", providers.Provider{BaseURL: "http://" + host})
		used := complete(t, chain(t, w.Catalog, "own/one"), ask("Hi")).Usage[0]
		same(t, [2]bool{used.Priced, used.Cost == cost}, [2]bool{cost > 0, true})
	}
}

func TestOneRefusedFileHidesNoOther(t *testing.T) {
	bad := model.Media{Name: "bad.png", Type: "image/png", Data: []byte("broken")}
	for refusal, requests := range map[string]int{"messages.0.content.1.image.source.base64.data: too wide": 2, "Could not process image": 3} {
		w := newWorld(modeltest.New(func(r modeltest.Request) modeltest.Reply {
			if strings.Contains(r.Body, "YnJva2Vu") {
				return modeltest.Fail(http.StatusBadRequest, refusal)
			}
			return modeltest.Say("OK")
		}).ServeHTTP)
		m, request := chain(t, w.Catalog, claude), ask("Look")
		request.Messages[0].Media = []model.Media{photo, bad, paper}
		complete(t, m, request)
		complete(t, m, request)
		same(t, len(w.bodies), requests+1)
		holds(t, w.bodies[requests], "cGl4ZWxz", "cGFnZXM=", "bad.png (image/png) is attached")
	}
}

func TestATooLargeRequestLosesItsOldestFilesInItsOwnThreadOnly(t *testing.T) {
	w, request := newWorld(respond(http.StatusRequestEntityTooLarge, ""), agreeable()), ask("Look")
	request.Messages[0].Media = []model.Media{photo, paper}
	for _, request.CacheKey = range []string{"one", "one", "two"} {
		complete(t, chain(t, w.Catalog, claude), request)
	}
	holds(t, w.bodies[2], "cat.png (image/png) is attached", "cGFnZXM=")
	lacks(t, w.bodies[3], "is attached")
}

func TestTooLongInAnyWording(t *testing.T) {
	for _, c := range []struct {
		refusal string
		bytes   int
		tooLong bool
	}{
		{"Prompt exceeds max length", 1, true}, {"Please reduce the length of the messages.", 1, true}, {"输入过长", 500_000, true},
		{"输入有误", 1, false}, {"max_tokens exceeds the limit on output tokens", 1, false}, {"input image exceeds 5 MB", 1, false},
	} {
		_, err := chain(t, newWorld(reject(c.refusal)).Catalog, gemini).Complete(t.Context(), ask(strings.Repeat("a", c.bytes)))
		if errors.Is(err, model.ErrTooLong) != c.tooLong {
			t.Errorf("%s gave %v", c.refusal, err)
		}
	}
}

func TestACallWrittenAsTextIsFlagged(t *testing.T) {
	for text, want := range map[string]bool{
		"<tool_call>\n{\"name\":\"tool1\"}</tool_call>": true, "Let me see. <function=tool1>": true, `[TOOL_CALLS]tool1{}`: true,
		"<｜tool▁calls▁begin｜>": true, "<|tool_call_begin|>": true, "<function_calls>\n<invoke": true, `{"name":"tool1","parameters":{}}`: true,
		"Qwen writes `<tool_call>{…}`.": false, "```\n<function=f>\n```": false, "The <tool_call> tag": false, `{"name":"Ada","arguments":[]}`: false,
	} {
		w := newWorld(modeltest.New(modeltest.Sequence(modeltest.Say(text))).ServeHTTP)
		if complete(t, chain(t, w.Catalog, gemini), thread(1)).CallInText != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
