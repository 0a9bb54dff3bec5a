package providers_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"justin/internal/model"
	"justin/internal/model/providers"
)

func TestARedirectIsFollowedOnlyOnTheSameServer(t *testing.T) {
	for api, answer := range map[providers.API]http.HandlerFunc{
		providers.OpenAI:    deltas(`{"content":"OK"}`),
		providers.Anthropic: claudeStream(`{"type":"text","text":"OK"}`),
		providers.Ollama:    respond(http.StatusOK, `{"message":{"content":"OK"},"done":true}`),
	} {
		for target, followed := range map[string]bool{
			"/moved": true, "https://other.test/": false, "https://sub.a.test/": false, "http://a.test/": false, "https://a.test:8443/": false,
		} {
			w := newWorld(http.RedirectHandler(target, http.StatusTemporaryRedirect).ServeHTTP, answer).
				with("a", providers.Provider{BaseURL: "https://a.test", API: api, APIKey: "own"})
			err := w.Check(t.Context(), "a/x")
			if errors.Is(err, providers.ErrNoToolUse) != followed || (len(w.requests) == 2) != followed || followed && w.bodies[1] != w.bodies[0] {
				t.Errorf("%s to %s: %d requests, %v", api, target, len(w.requests), err)
			}
		}
	}
}

func TestAnEventIsLimitedTo32MB(t *testing.T) {
	for size, fits := range map[int]bool{1 << 20: true, 33 << 20: false} {
		text := strings.Repeat("a", size)
		for ref, answer := range map[model.Ref]http.HandlerFunc{
			gpt: deltas(`{"content":"` + text + `"}`), claude: claudeStream(`{"type":"text","text":"` + text + `"}`),
		} {
			if err := newWorld(answer).Check(t.Context(), ref); errors.Is(err, providers.ErrNoToolUse) != fits {
				t.Errorf("%s, %d bytes: %v", ref, size, err)
			}
		}
	}
}

func TestAGatewayGetsTheOlderVersionUnlessTheOwnerNamesOne(t *testing.T) {
	for want, headers := range map[string]map[string]string{"2023-06-01": nil, "2030-01-01": {"anthropic-version": "2030-01-01"}} {
		w := newWorld(claudeStream(`{"type":"text","text":"OK"}`)).
			with("anthropic", providers.Provider{BaseURL: "https://gateway.test/claude", Headers: headers})
		complete(t, chain(t, w.Catalog, claude), ask("Hi"))
		same(t, w.requests[0].URL.String(), "https://gateway.test/claude/v1/messages")
		same(t, w.requests[0].Header["Anthropic-Version"], []string{want})
	}
}
