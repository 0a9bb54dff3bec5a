package providers_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/model/providers"
	"justin/internal/test/loopback"
)

func TestDefaultComesFromTheFirstKeyAndThenOllama(t *testing.T) {
	w := newWorld(
		respond(http.StatusOK, `{"models":[{"name":"embedder"},{"name":"qwen3:8b"}]}`),
		respond(http.StatusOK, `{"capabilities":["embedding"]}`),
		respond(http.StatusOK, `{"capabilities":["completion","tools"]}`),
		respond(http.StatusBadGateway, ""))
	keys := map[string]string{"OLLAMA_HOST": "box.test"}
	for _, step := range []struct {
		variable string
		want     model.Ref
	}{
		{"", "ollama/qwen3:8b"}, {"OPENROUTER_API_KEY", "openrouter/anthropic/claude-sonnet-5.6"}, {"XAI_API_KEY", "xai/grok-4.7"},
		{"GEMINI_API_KEY", gemini}, {"OPENAI_API_KEY", sol}, {"ANTHROPIC_API_KEY", "anthropic/claude-sonnet-5-6"},
	} {
		keys[step.variable] = "key"
		if got, err := w.withOnly(keys).Default(t.Context()); got != step.want {
			t.Errorf("got %s, %v; want %s", got, err, step.want)
		}
	}
	same(t, w.requests[0].URL.String(), "http://box.test:11434/api/tags")
	if _, err := w.withOnly(nil).Default(t.Context()); !errors.Is(err, providers.ErrNoModel) {
		t.Errorf("with nothing set up, got %v", err)
	}
}

func TestWrongSettingsSayWhatToSet(t *testing.T) {
	w := newWorld()
	w.settings.Providers = map[string]providers.Provider{"bare": {BaseURL: "localhost:8080"}, "odd": {BaseURL: "http://odd.test", API: "smoke"}}
	for ref, want := range map[model.Ref]string{
		"sonnet":     "provider/id",
		claude:       "set ANTHROPIC_API_KEY",
		"antropic/x": "use one of anthropic, bare, gemini, google,",
		"bare/x":     "set models.providers.bare.baseUrl",
		"odd/x":      "use openai-completions",
	} {
		_, err := w.withOnly(nil).Chain("ollama/qwen3", ref)
		holds(t, err, want)
	}
}

func TestKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"} {
		t.Setenv(name, "secret-of-the-process")
	}
	fake := modeltest.New(modeltest.Sequence(modeltest.Say("OK")))
	w := newWorld(fake.ServeHTTP).plain()
	w.settings.Providers = map[string]providers.Provider{
		"a": {BaseURL: "https://a.test/v1/", Headers: map[string]string{"X-Team": "blue"}},
		"b": {BaseURL: "https://b.test", API: providers.Anthropic},
		"c": {BaseURL: "https://c.test/v1", API: providers.Anthropic, APIKey: "own"}, "xai": {BaseURL: "https://proxy.test/v1"},
	}
	w.restart()
	var got []string
	for i, ref := range []model.Ref{"a/x", "b/x", "c/x", "xai/x", claude, gpt, gemini, routed} {
		if err := w.Check(t.Context(), ref); err != nil {
			t.Fatal(err)
		}
		r := w.requests[2*i]
		lacks(t, r.Header, "process")
		got = append(got, fmt.Sprint(r.URL, " ", r.Header.Get("Authorization"), "|", r.Header.Get("X-Api-Key"), r.Header.Get("X-Team")))
	}
	same(t, got, []string{
		"https://a.test/v1/chat/completions |blue",
		"https://b.test/v1/messages |",
		"https://c.test/v1/messages Bearer own|own",
		"https://proxy.test/v1/chat/completions Bearer secret-XAI|",
		"https://api.anthropic.com/v1/messages Bearer secret-ANTHROPIC|",
		"https://api.openai.com/v1/responses Bearer secret-OPENAI|",
		"https://generativelanguage.googleapis.com/v1beta/openai/chat/completions Bearer secret-GEMINI|",
		"https://openrouter.ai/api/v1/chat/completions Bearer secret-OPENROUTER|",
	})
}

func TestGooglesEntryHoldsUnderBothItsNames(t *testing.T) {
	for _, entry := range []string{"google", "gemini"} {
		w := newWorld(modeltest.New(modeltest.Sequence(modeltest.Say("OK"))).ServeHTTP).plain()
		w.settings.Providers = map[string]providers.Provider{entry: {BaseURL: "https://gate.test/v1"}}
		w.restart()
		for i, ref := range []model.Ref{"google/x", "gemini/x"} {
			if err := w.Check(t.Context(), ref); err != nil {
				t.Fatal(err)
			}
			same(t, w.requests[2*i].URL.Host, "gate.test")
		}
	}
}

func TestOllamaIsToldTheContextSize(t *testing.T) {
	w := newWorld(respond(http.StatusOK, `{"message":{"thinking":"Private"}}
{"message":{"content":"Looking","tool_calls":[{"function":{"name":"read","arguments":{"path":"a"}}}]}}
{"done":true,"prompt_eval_count":20,"eval_count":7}`)).
		with("ollama", providers.Provider{BaseURL: "http://box.test/v1", Models: []providers.Model{{ID: "qwen3", ContextWindow: 65536}}})
	m, request := chain(t, w.Catalog, "ollama/qwen3"), ask("Go")
	response := complete(t, m, request)
	complete(t, m, after(request, response))

	same(t, m.Window(), 65536-8192)
	same(t, response.Message.Text, "Looking")
	same(t, response.Usage, []model.Usage{{Model: "ollama/qwen3", Input: 20, Output: 7, Priced: true}})
	same(t, w.requests[0].URL.String(), "http://box.test/api/chat")
	holds(t, w.bodies[1], `"num_ctx":65536`, `"thinking":"Private"`, `"arguments":{"path":"a"}`, `"tool_name":"read"`)

	w = newWorld(ok).with("ollama", providers.Provider{API: providers.OpenAI})
	holds(t, w.Check(t.Context(), "ollama/qwen3"), "context size cannot reach")
}

func TestVertexFindsItsCredentialsOnFirstUse(t *testing.T) {
	tokens := httptest.NewServer(respond(http.StatusOK, `{"access_token":"fresh","expires_in":3600}`))
	defer tokens.Close()
	fake := modeltest.New(modeltest.Sequence(modeltest.Say("OK")))
	file := filepath.Join(t.TempDir(), "credentials.json")
	catalog := providers.New(providers.Settings{
		Client: loopback.Client(), Lookup: variables(map[string]string{"GOOGLE_APPLICATION_CREDENTIALS": file}),
		Providers: map[string]providers.Provider{"vertex-ai": {BaseURL: fake.Serve(t)}},
	})
	m := chain(t, catalog, "vertex-ai/gemini-2.5-pro")
	_, err := m.Complete(t.Context(), ask("Hi"))
	holds(t, err, "gcloud auth application-default login")

	credentials := fmt.Appendf(nil, `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":%q}`, tokens.URL)
	if err := os.WriteFile(file, credentials, 0o600); err != nil {
		t.Fatal(err)
	}
	same(t, complete(t, m, ask("Hi")).Usage[0].Priced, true)
	same(t, fake.Requests()[0].Model, "google/gemini-2.5-pro")
	same(t, fake.Requests()[0].Header.Get("Authorization"), "Bearer fresh")
}

func TestVoiceNotesAreTranscribedWhereAProviderCan(t *testing.T) {
	for variable, c := range map[string]struct {
		answer, url, sent string
		tokens            int
	}{
		"OPENAI_API_KEY": {`{"text":"Buy milk","usage":{"type":"duration","seconds":4}}`, "/v1/audio/transcriptions", `filename="audio.ogg"`, 0},
		"GEMINI_API_KEY": {`{"candidates":[{"content":{"parts":[{"text":"Buy milk\n"}]}}],"usageMetadata":{"promptTokenCount":40,"candidatesTokenCount":3}}`, "/v1beta/models/gemini-3.8-flash:generateContent", `"audio/ogg"`, 43},
	} {
		w := newWorld(respond(http.StatusOK, c.answer), respond(http.StatusUnauthorized, "{}")).withOnly(map[string]string{variable: "key"})
		if text, used, err := w.Transcriber()(t.Context(), "note.oga", []byte("sound")); text != "Buy milk" || used.Tokens() != c.tokens || !used.Priced || used.Cost == 0 {
			t.Fatalf("got %q, %+v, %v", text, used, err)
		}
		same(t, w.requests[0].URL.Path, c.url)
		holds(t, w.bodies[0], c.sent)
		_, _, err := w.Transcriber()(t.Context(), "note.oga", []byte("sound"))
		holds(t, err, "Check "+variable)
	}
	same(t, newWorld().withOnly(map[string]string{"ANTHROPIC_API_KEY": "key"}).Transcriber() == nil, true)
}

func TestVertexIsAskedAtItsLocationsOwnHost(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials.json")
	credentials := `{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"http://127.0.0.1/token"}`
	if err := os.WriteFile(file, []byte(credentials), 0o600); err != nil {
		t.Fatal(err)
	}
	for location, want := range map[string]string{
		"":            "aiplatform.googleapis.com/v1/projects/p/locations/global",
		"eu":          "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu",
		"us-central1": "us-central1-aiplatform.googleapis.com/v1/projects/p/locations/us-central1",
	} {
		w := newWorld(respond(http.StatusOK, `{"access_token":"fresh","expires_in":3600}`), ok).
			withOnly(map[string]string{"GOOGLE_APPLICATION_CREDENTIALS": file, "GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": location})
		complete(t, chain(t, w.Catalog, "vertex-ai/gemini-3.8-flash"), ask("Hi"))
		same(t, w.requests[1].URL.String(), "https://"+want+"/endpoints/openapi/chat/completions")
	}
}
