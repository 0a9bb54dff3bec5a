package conformance

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"justin/internal/model"
	"justin/internal/model/modeltest"
)

var (
	greeting = model.Request{Messages: []model.Message{{Role: model.User, Text: "Good morning"}}}
	ok       = modeltest.Say("OK")
)

// everything is a request that uses each field of [model.Request].
func (p protocol) everything() model.Request {
	media := []model.Media{
		{Name: "cat.png", Type: "image/png", Data: []byte("pixels")},
		{Name: "paper.pdf", Type: "application/pdf", Data: []byte("pages")},
	}
	answer := model.Message{Role: model.Assistant, Text: "Looking.", Calls: []model.Call{
		{ID: "a", Tool: "read", Args: `{"path":"a"}`}, {ID: "b", Tool: "read", Args: `{"path":`},
	}}
	if p.reasoning != "" {
		answer.Native = &model.Native{Issuer: p.model, Data: json.RawMessage(p.reasoning)}
	}
	return model.Request{
		Effort: model.EffortMax, CacheKey: "thread", Cache: model.CacheHour,
		System: []string{"Rules", "Mindset", "Memory", "Today"},
		Tools: []model.Tool{
			{Name: "read", Description: "Reads a file.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)},
			{Name: "wait"},
		},
		Messages: []model.Message{
			{Role: model.User, Text: "What are these?", Media: media},
			answer,
			{Role: model.Result, Answers: "a", Text: "Two files", Media: media},
			{Role: model.Result, Answers: "b", Text: "Not JSON", Failed: true},
			{Role: model.Assistant, Calls: []model.Call{{ID: "c", Tool: "wait", Args: "{}"}}},
			{Role: model.Result, Answers: "c"},
		},
	}
}

func TestTheSDKsSendWhatWeSend(t *testing.T) {
	for name, p := range protocols {
		for kind, request := range map[string]model.Request{
			"a greeting":       greeting,
			"uncached":         {Messages: greeting.Messages, Cache: model.CacheNone, Effort: model.EffortOff},
			"everything":       p.everything(),
			"only an answer":   {Messages: []model.Message{{Role: model.Assistant, Text: "Good morning."}}},
			"a file, no words": {Messages: []model.Message{{Role: model.User, Media: p.everything().Messages[0].Media}}},
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				ours := p.ours(t, request, ok)
				theirs := p.theirs(t, ours.body, ok)
				same(t, "body", decode(t, theirs.body), decode(t, ours.body))
				same(t, "content type", theirs.request.Header.Get("Content-Type"), ours.request.Header.Get("Content-Type"))
				p.sameEnvelope(t, theirs.request, ours.request)
			})
		}
	}
}

func TestAMadeUpFieldIsCaughtInEveryObject(t *testing.T) {
	for name, p := range protocols {
		request := decode(t, p.ours(t, p.everything(), ok).body)
		objects(request, name, func(path string, object map[string]any) {
			// A tool's schema and arguments may hold anything.
			if strings.Contains(path, ".input_schema") || strings.Contains(path, ".parameters") || strings.HasSuffix(path, "[].input") {
				return
			}
			object["made_up"] = true
			defer delete(object, "made_up")
			body, _ := json.Marshal(request)
			if cmp.Equal(decode(t, p.theirs(t, string(body), ok).body), request) {
				t.Errorf("a made-up field in %s went unnoticed", path)
			}
		})
	}
}

func TestTheSDKsReadWhatWeRead(t *testing.T) {
	calls := modeltest.Use("read", modeltest.Args{"path": "a \"b\"\n"}).And("wait", nil)
	for name, p := range protocols {
		for kind, reply := range map[string]modeltest.Reply{
			"text":           modeltest.Say("Grüße 👋\n\ndata: not an event"),
			"a long event":   modeltest.Say(strings.Repeat("word ", 100_000)),
			"calls":          calls,
			"text and calls": {Text: "Looking.", Calls: calls.Calls},
			"truncated":      {Text: "As I was", Truncated: true},
			"cached":         {Text: "OK", Usage: model.Usage{Input: 3, CacheRead: 500, CacheWrite: 70, Output: 11}},
			"refused":        modeltest.Fail(http.StatusUnauthorized, "no such key"),
		} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				ours := p.ours(t, greeting, reply)
				same(t, "result", p.theirs(t, ours.body, reply).result, ours.result)
				if got := ours.result; got.Status != reply.Status || got.Status == 0 && (got.Text != reply.Text || len(got.Calls) != len(reply.Calls)) {
					t.Errorf("both read %.200v", got)
				}
			})
		}
	}
}
