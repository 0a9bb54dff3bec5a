// Package conformance holds justin's model protocols, and the fake that its
// other tests use, against the makers' SDKs. It is a module of its own because
// each SDK takes nearly 3 GB to compile.
//
// Each request is decoded into the SDK's types, which drop what they do not
// know, and sent again by the SDK's client. Both requests must be the same, and
// both clients must read the same answer from the fake.
package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/model/providers"
)

// protocols has one entry for each protocol that has an SDK.
var protocols = map[string]protocol{"anthropic": anthropicMessages, "openai": openaiCompletions, "responses": openaiResponses}

type protocol struct {
	// model is one that justin reaches by this protocol, on its maker's server.
	model model.Ref
	// api is set if the protocol is not its maker's default.
	api providers.API
	// reasoning is saved with an answer and sent back, if the protocol has any.
	reasoning string
	// headers must be the same from both clients.
	headers []string
	// replay decodes a body into the SDK's types, sends it, and reads the stream.
	replay func(ctx context.Context, client *http.Client, body []byte) (result, error)
}

// result is what a client has read.
type result struct {
	Text      string
	Calls     []model.Call
	Usage     model.Usage // only the tokens
	Truncated bool
	Status    int // of a refusal
}

const key = "made-up-key"

// exchange is a transport that hands each request to a handler, with no socket.
type exchange struct {
	handler http.Handler
	last    *http.Request
}

func (e *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	e.last = r
	recorder := httptest.NewRecorder()
	e.handler.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func (p protocol) catalog(transport http.RoundTripper) *providers.Catalog {
	return providers.New(providers.Settings{
		Client: &http.Client{Transport: transport}, Lookup: func(string) string { return key },
		Providers: map[string]providers.Provider{"openai": {API: p.api}},
	})
}

// trip is one client's request and what it read.
type trip struct {
	request *http.Request
	body    string
	result  result
}

func (p protocol) ours(t *testing.T, request model.Request, reply modeltest.Reply) trip {
	t.Helper()
	fake := modeltest.New(modeltest.Sequence(reply))
	transport := &exchange{handler: fake}
	m, err := p.catalog(transport).Chain(p.model)
	if err != nil {
		t.Fatal(err)
	}
	var read result
	response, err := m.Complete(t.Context(), request)
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		read.Status = refusal.Status
	} else if err != nil {
		t.Fatal(err)
	} else {
		used := response.Usage[0]
		used.Model, used.Cost, used.Priced = "", 0, false
		read = result{Text: response.Message.Text, Calls: response.Message.Calls, Usage: used, Truncated: response.Truncated}
	}
	return trip{transport.last, fake.Requests()[0].Body, read}
}

func (p protocol) theirs(t *testing.T, body string, reply modeltest.Reply) trip {
	t.Helper()
	fake := modeltest.New(modeltest.Sequence(reply))
	transport := &exchange{handler: fake}
	read, err := p.replay(t.Context(), &http.Client{Transport: transport}, []byte(body))
	if err != nil || len(fake.Requests()) != 1 {
		t.Fatalf("the SDK made %d requests from %s: %v", len(fake.Requests()), body, err)
	}
	return trip{transport.last, fake.Requests()[0].Body, read}
}

// objects calls visit on each object in a JSON value, outermost first.
func objects(value any, path string, visit func(path string, object map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(path, value)
		for name, field := range value {
			objects(field, path+"."+name, visit)
		}
	case []any:
		for _, item := range value {
			objects(item, path+"[]", visit)
		}
	}
}

// decode reads JSON, taking a null field for one that is left out.
func decode(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	objects(value, "", func(_ string, object map[string]any) {
		maps.DeleteFunc(object, func(_ string, field any) bool { return field == nil })
	})
	return value
}

func same[T any](t *testing.T, what string, theirs, ours T) {
	t.Helper()
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("%s (-the SDK's +ours)\n%s", what, diff)
	}
}

func (p protocol) sameEnvelope(t *testing.T, theirs, ours *http.Request) {
	t.Helper()
	same(t, "address", theirs.Method+" "+strings.TrimSuffix(theirs.URL.String(), "?beta=true"), ours.Method+" "+ours.URL.String())
	for _, name := range p.headers {
		same(t, name, theirs.Header.Values(name), ours.Header.Values(name))
	}
}
