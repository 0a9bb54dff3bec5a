package providers_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/model/providers"
	"justin/internal/test/cputime"
	"justin/internal/test/loopback"
)

// overEachProtocol runs a scenario against the scripted model on loopback.
func overEachProtocol(t *testing.T, scenario func(t *testing.T, fake *modeltest.Model, m model.Model)) {
	for _, api := range []providers.API{providers.OpenAI, providers.Responses, providers.Anthropic} {
		t.Run(string(api), func(t *testing.T) {
			fake := modeltest.New(modeltest.Sequence(modeltest.Say("Hello")))
			catalog := providers.New(providers.Settings{
				Client: loopback.Client(), Lookup: variables(nil),
				Providers: map[string]providers.Provider{"own": {BaseURL: fake.Serve(t) + "/v1", API: api, Models: []providers.Model{
					{ID: "one", Cost: &providers.Cost{Input: 10, Output: 100, CacheRead: 1}},
				}}},
			})
			scenario(t, fake, chain(t, catalog, "own/one"))
		})
	}
}

func TestAnswerStreamsWithParallelCallsAndPricedUsage(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, fake *modeltest.Model, m model.Model) {
		reply := modeltest.Say("On it, 世界").And("read", modeltest.Args{"path": "a"}).And("read", modeltest.Args{"path": "b"})
		reply.Usage = model.Usage{Input: 1000, CacheRead: 10_000, Output: 300}
		fake.Script(modeltest.Sequence(reply))
		var shown []string
		request := ask("Read both")
		request.OnText = func(text string) { shown = append(shown, text) }

		same(t, complete(t, m, request), model.Response{
			Message: model.Message{Role: model.Assistant, Text: "On it, 世界", Calls: []model.Call{
				{ID: "call_1_0", Tool: "read", Args: `{"path":"a"}`}, {ID: "call_1_1", Tool: "read", Args: `{"path":"b"}`},
			}},
			Usage: []model.Usage{{Model: "own/one", Input: 1000, CacheRead: 10_000, Output: 300, Cost: 0.05, Priced: true}},
		})
		same(t, shown, []string{"On i", "On it, 世界"})
	})
}

func TestBrokenArgumentsGoUpAsWrittenAndBackAsJSON(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, fake *modeltest.Model, m model.Model) {
		fake.Script(modeltest.Sequence(modeltest.Reply{Calls: []model.Call{{Tool: "read", Args: `{"path":"a`}}, Truncated: true}))
		request := ask("Read")
		response := complete(t, m, request)
		same(t, response.Message.Calls[0].Args, `{"path":"a`)
		same(t, response.Truncated, true)

		complete(t, m, after(request, response))
		same(t, fake.Requests()[1].Messages[1].Calls[0].Args, `{"invalid_json":"{\"path\":\"a"}`)
	})
}

func TestMediaReachesTheModelFromPeopleAndTools(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, fake *modeltest.Model, m model.Model) {
		complete(t, m, model.Request{Messages: []model.Message{
			{Role: model.User, Media: []model.Media{paper, {Name: "a.heic", Type: "image/heic"}}},
			{Role: model.Assistant, Calls: []model.Call{{ID: "a", Tool: "look", Args: "{}"}, {ID: "b", Tool: "look", Args: "{}"}}},
			{Role: model.Result, Answers: "a", Media: []model.Media{photo}},
			{Role: model.Result, Answers: "b"},
		}})
		var seen []string
		for _, message := range fake.Requests("a.heic (image/heic) is attached")[0].Messages {
			for _, media := range message.Media {
				seen = append(seen, media.Type+" "+string(media.Data))
			}
		}
		same(t, seen, []string{"application/pdf pages", "image/png pixels"})
	})
}

func TestRefusedMediaBecomesAStandInAndIsNotSentAgain(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, fake *modeltest.Model, m model.Model) {
		fake.Script(func(r modeltest.Request) modeltest.Reply {
			if len(r.Messages[0].Media) > 0 {
				return modeltest.Fail(http.StatusNotFound, "No endpoints found that support image input")
			}
			return modeltest.Say("I cannot see it")
		})
		request := ask("What is this?")
		request.Messages[0].Media = []model.Media{photo}
		complete(t, m, request)
		complete(t, m, request)
		same(t, len(fake.Requests()), 3)
		same(t, len(fake.Requests("cat.png (image/png) is attached")), 2)
		same(t, request.Messages[0], model.Message{Role: model.User, Text: "What is this?", Media: []model.Media{photo}})
	})
}

func TestCancelledCallIsStillBilled(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, fake *modeltest.Model, m model.Model) {
		fake.Script(modeltest.Sequence(modeltest.Stall(strings.Repeat("word ", 80))))
		ctx, cancel := context.WithCancel(t.Context())
		request := ask(strings.Repeat("long ", 800))
		request.OnText = func(string) { cancel() }
		response, err := m.Complete(ctx, request)
		if !errors.Is(err, context.Canceled) || len(response.Usage) != 1 || response.Usage[0].Input < 1000 || response.Usage[0].Output < 50 {
			t.Fatalf("got %+v, %v", response.Usage, err)
		}
	})
}

func TestConnectionIsKeptBetweenCalls(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, _ *modeltest.Model, m model.Model) {
		reused := 0
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) {
			if c.Reused {
				reused++
			}
		}})
		for range 5 {
			if _, err := m.Complete(ctx, ask("Hi")); err != nil {
				t.Fatal(err)
			}
		}
		if reused == 0 {
			t.Error("every call made a new connection")
		}
	})
}

func TestCutStreamIsRetriedAndRetryAfterIsHonoured(t *testing.T) {
	for _, ref := range []model.Ref{claude, gpt} {
		synctest.Test(t, func(t *testing.T) {
			fake := modeltest.New(modeltest.Sequence(
				modeltest.Reply{Text: "Half an ans", Cut: true},
				modeltest.Reply{Status: http.StatusTooManyRequests, RetryAfter: 20 * time.Second},
				modeltest.Say("Whole"),
			))
			response := complete(t, chain(t, newWorld(fake.ServeHTTP).Catalog, ref), ask("Hi"))
			same(t, response.Message.Text, "Whole")
			same(t, len(response.Usage), 2)
			same(t, fake.Requests()[2].At.Sub(fake.Requests()[1].At), 20*time.Second)
		})
	}
}

func TestGrowingTranscriptKeepsItsPrefix(t *testing.T) {
	for _, ref := range []model.Ref{claude, gpt, gemini} {
		w := newWorld(modeltest.New(modeltest.Sequence(modeltest.Use("read", nil))).ServeHTTP)
		request := thread(20)
		m := chain(t, w.Catalog, ref)
		complete(t, m, after(request, complete(t, m, request)))
		unmarked := strings.NewReplacer(`,"cache_control":{"type":"ephemeral"}`, "")
		if first := strings.TrimSuffix(unmarked.Replace(w.bodies[0]), "]}"); !strings.HasPrefix(unmarked.Replace(w.bodies[1]), first) {
			t.Errorf("%s: the second request does not begin with the first:\n%s", ref, cmp.Diff(w.bodies[0], w.bodies[1]))
		}
	}
}

// thread is a conversation of about n messages, in which every other turn uses a tool.
func thread(n int) model.Request {
	request := model.Request{System: []string{strings.Repeat("Be brief. ", 300), "Memory"}}
	for i := range 10 {
		request.Tools = append(request.Tools, model.Tool{Name: fmt.Sprint("tool", i), Description: "Does a thing.",
			Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"},"lines":{"type":"integer"}}}`)})
	}
	text := strings.Repeat("Some words. ", 16)
	for len(request.Messages) < n-1 {
		request.Messages = append(request.Messages,
			model.Message{Role: model.User, Text: text}, model.Message{Role: model.Assistant, Text: text}, model.Message{Role: model.User, Text: text},
			model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "call_0", Tool: "tool1", Args: `{"path":"notes.md"}`}}},
			model.Message{Role: model.Result, Answers: "call_0", Text: text}, model.Message{Role: model.Assistant, Text: text})
	}
	request.Messages = append(request.Messages, model.Message{Role: model.User, Text: "And now?"})
	return request
}

// BenchmarkComplete measures one call without the network.
func BenchmarkComplete(b *testing.B) {
	// Each of Claude's calls has signed thinking to be sent back.
	thought := &model.Native{Issuer: claude, Data: fmt.Appendf(nil, `[{"block":{"type":"thinking","thinking":"","signature":%q}}]`, strings.Repeat("c2ln", 150))}
	for ref, answer := range map[model.Ref]http.HandlerFunc{claude: claudeStream(`{"type":"text","text":"Hi"}`), gemini: deltas(`{"content":"Hi"}`)} {
		for _, n := range []int{1, 200, 2000} {
			b.Run(fmt.Sprint(ref, "/", n), func(b *testing.B) {
				client := inProcess(func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					answer(w, r)
				})
				m, request := chain(b, providers.New(providers.Settings{Client: client, Lookup: everyKey}), ref), thread(n)
				for i, message := range request.Messages {
					if message.Calls != nil {
						request.Messages[i].Native, request.Messages[i].Calls[0].ID = thought, model.CallID(fmt.Sprint("call_", i))
						request.Messages[i+1].Answers = request.Messages[i].Calls[0].ID
					}
				}
				b.ReportAllocs()
				defer cputime.Measure(b)()
				for b.Loop() {
					complete(b, m, request)
				}
			})
		}
	}
}
