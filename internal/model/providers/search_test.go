package providers_test

import (
	"fmt"
	"net/http"
	"testing"

	"justin/internal/model"
	"justin/internal/model/providers"
)

func TestSearchUsesTheModelsOwnKeyAndPaysItsFee(t *testing.T) {
	const cited = `{"title":"Met","url":"https://met.test/"}`
	const output = `{"output":[{"type":"web_search_call"},{"type":"web_search_call"},
		{"type":"message","content":[{"text":"Rain","annotations":[` + cited + `]}]}],"usage":{"input_tokens":1000000}}`
	for ref, c := range map[model.Ref]struct{ answer, path, sent, cost string }{
		claude: {`{"content":[{"type":"web_search_tool_result","content":[]},{"text":"Rain","citations":[` + cited + `,` + cited + `]}],
			"usage":{"input_tokens":1000000,"server_tool_use":{"web_search_requests":2}}}`, "/v1/messages", "web_search_20260318", "0.120"},
		sol:            {output, "/v1/responses", `"web_search"`, "0.120"},
		"xai/grok-4.7": {output, "/v1/responses", `"web_search"`, "1.260"},
		gemini: {`{"candidates":[{"content":{"parts":[{"text":"Rain"}]},"groundingMetadata":{"webSearchQueries":["a"],
			"groundingChunks":[{"web":{"title":"Met","uri":"https://met.test/"}}]}}]}`, "/v1beta/models/gemini-3.5-flash-lite:generateContent", "google_search", "0.014"},
		routed: {`{"choices":[{"message":{"content":"Rain","annotations":[{"url_citation":` + cited + `}]}}],"usage":{"cost":0.5}}`,
			"/api/v1/chat/completions", `"plugins"`, "0.500"},
	} {
		w := newWorld(respond(http.StatusOK, c.answer), respond(http.StatusUnauthorized, "")).plain()
		text, used, err := w.Searcher(ref)(t.Context(), "weather")
		same(t, fmt.Sprintf("%s %.3f %t %v", text, used.Cost, used.Priced, err), "Rain\n\n- Met https://met.test/ "+c.cost+" true <nil>")
		same(t, w.requests[0].URL.Path, c.path)
		holds(t, w.bodies[0], c.sent, "weather")
		_, _, err = w.Searcher(ref)(t.Context(), "weather")
		holds(t, err, "did not accept its credentials")
	}
	w := newWorld().with("anthropic", providers.Provider{BaseURL: "https://proxy.test"})
	if w.Searcher(claude) != nil || w.Searcher("ollama/qwen3") != nil || w.withOnly(nil).Searcher("") != nil {
		t.Error("a search is offered that has no provider")
	}
}
