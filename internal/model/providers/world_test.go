package providers_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"justin/internal/model"
	"justin/internal/model/providers"
)

const (
	claude model.Ref = "anthropic/claude-sonnet-4-5"
	gpt    model.Ref = "openai/gpt-5.4"
	gemini model.Ref = "google/gemini-3.8-flash"
	routed model.Ref = "openrouter/anthropic/claude-sonnet-5.5"
)

var (
	photo = model.Media{Name: "cat.png", Type: "image/png", Data: []byte("pixels")}
	paper = model.Media{Name: "paper.pdf", Type: "application/pdf", Data: []byte("pages")}
)

// inProcess is a client whose every request goes to a handler, with no socket.
func inProcess(handler http.HandlerFunc) *http.Client {
	return &http.Client{Transport: transport(handler)}
}

type transport http.HandlerFunc

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	t(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// world is a catalog whose providers are all played by handlers.
type world struct {
	*providers.Catalog
	settings providers.Settings
	requests []*http.Request
	bodies   []string
	// asShipped leaves OpenAI on Responses. Otherwise it stands for any server of chat completions.
	asShipped bool
}

// newWorld answers with each handler in turn, and then repeats the last.
func newWorld(handlers ...http.HandlerFunc) *world {
	w := &world{}
	w.settings = providers.Settings{Lookup: everyKey, Client: inProcess(func(out http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		if r.Body != nil {
			_, _ = body.ReadFrom(r.Body)
		}
		w.requests, w.bodies = append(w.requests, r), append(w.bodies, body.String())
		r.Body = io.NopCloser(&body)
		handlers[min(len(w.requests), len(handlers))-1](out, r)
	})}
	return w.restart()
}

func (w *world) restart() *world {
	settings := w.settings
	if own := settings.Providers["openai"]; !w.asShipped {
		own.API, settings.Providers = providers.OpenAI, map[string]providers.Provider{}
		maps.Copy(settings.Providers, w.settings.Providers)
		settings.Providers["openai"] = own
	}
	w.Catalog = providers.New(settings)
	return w
}

func (w *world) plain() *world {
	w.asShipped = true
	return w.restart()
}

func (w *world) with(name string, provider providers.Provider) *world {
	w.settings.Providers = map[string]providers.Provider{name: provider}
	return w.restart()
}

func (w *world) withOnly(set map[string]string) *world {
	w.settings.Lookup = variables(set)
	return w.restart()
}

func variables(set map[string]string) func(string) string {
	return func(name string) string { return set[name] }
}

func everyKey(name string) string {
	if owner, ok := strings.CutSuffix(name, "_API_KEY"); ok {
		return "secret-" + owner
	}
	return ""
}

func respond(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func reject(why string) http.HandlerFunc {
	return respond(http.StatusBadRequest, fmt.Sprintf(`{"error":{"message":%q}}`, why))
}

func chunks(all ...string) http.HandlerFunc {
	return respond(http.StatusOK, ": working\n\ndata: "+strings.Join(all, "\n\ndata: ")+"\n\ndata: [DONE]\n\n")
}

func deltas(all ...string) http.HandlerFunc {
	var wrapped []string
	for _, delta := range all {
		wrapped = append(wrapped, `{"choices":[{"delta":`+delta+`}]}`)
	}
	return chunks(wrapped...)
}

// claudeStream sends blocks, each followed by the deltas that come after it.
func claudeStream(pieces ...string) http.HandlerFunc {
	var stream strings.Builder
	index := -1
	for _, piece := range pieces {
		if strings.Contains(piece, `_delta"`) {
			fmt.Fprintf(&stream, "event: content_block_delta\ndata: {\"index\":%d,\"delta\":%s}\n\n", index, piece)
		} else {
			index++
			fmt.Fprintf(&stream, "event: content_block_start\ndata: {\"index\":%d,\"content_block\":%s}\n\n", index, piece)
		}
	}
	return respond(http.StatusOK, stream.String()+"event: message_stop\ndata: {}\n\n")
}

func chain(t testing.TB, catalog *providers.Catalog, primary model.Ref, fallbacks ...model.Ref) model.Model {
	t.Helper()
	m, err := catalog.Chain(primary, fallbacks...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func complete(t testing.TB, m model.Model, request model.Request) model.Response {
	t.Helper()
	response, err := m.Complete(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func ask(text string) model.Request {
	return model.Request{Messages: []model.Message{{Role: model.User, Text: text}}}
}

// after is the next request of a turn: the answer as it comes back from storage, and its results.
func after(request model.Request, response model.Response) model.Request {
	stored := model.Message{Role: model.Assistant, Text: response.Message.Text}
	data, _ := json.Marshal(response.Message)
	_ = json.Unmarshal(data, &stored)
	request.Messages = append(slices.Clip(request.Messages), stored)
	for _, call := range stored.Calls {
		request.Messages = append(request.Messages, model.Message{Role: model.Result, Answers: call.ID, Text: "ok"})
	}
	return request
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func holds(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%s is missing from %v", part, text)
		}
	}
}

func lacks(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%s should not be in %v", part, text)
		}
	}
}
