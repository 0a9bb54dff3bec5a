package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"justin/internal/model/modeltest"
)

func TestNotesGoOnlyToTheirOwnProviderOrTheOneNamed(t *testing.T) {
	t.Parallel()
	p := newProgram(t, func(r modeltest.Request) modeltest.Reply {
		if results := r.Results(); len(results) > 0 {
			return modeltest.Say(results[0])
		}
		return modeltest.Use("search", modeltest.Args{"query": "physician"})
	})
	var sent output
	openAI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/embeddings" {
			p.model.ServeHTTP(w, r)
			return
		}
		var request struct {
			Model string
			Input []string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		var data []string
		for _, text := range request.Input {
			_, _ = sent.Write([]byte(request.Model + " " + text + "\n"))
			data = append(data, map[bool]string{true: `{"embedding":[1,0]}`, false: `{"embedding":[0,1]}`}[text == "physician" || strings.Contains(text, "GP")])
		}
		_, _ = w.Write([]byte(`{"data":[` + strings.Join(data, ",") + `],"usage":{"prompt_tokens":1000000}}`))
	}))
	defer openAI.Close()
	p.hosts["api.openai.com"], p.env["OPENAI_API_KEY"] = openAI.URL, modelKey
	const agents = `
  list:
    - {id: main}
    - {id: own, model: openai/gpt-5}
    - {id: quiet, model: openai/gpt-5, embeddings: off}
    - {id: apart, separate: true}
`
	for _, c := range []struct{ defaults, model, finders string }{
		{"{}", "text-embedding-3-small", "own"},
		{"{embeddings: openai/text-embedding-3-large, budget: {dailyUsd: 100}}\nbudget: {dailyUsd: 100}", "text-embedding-3-large", "main"},
	} {
		defaults, rest, _ := strings.Cut(c.defaults, "\n")
		p.write("justin.yaml", "messages: {inbound: {debounceMs: 0}}\nagents:\n  defaults: "+defaults+agents+rest)
		ids := []string{c.finders, "quiet", "apart"}
		if c.finders == "own" {
			ids = append(ids, "main")
		}
		for _, id := range ids {
			p.write("workspaces/"+id+"/MEMORY.md", "- The GP of "+id+" is Okafor")
		}
		p.start()
		for _, id := range ids {
			found, told := strings.Contains(p.do("ask", "-m", id, "Who?"), "Okafor"), strings.Contains(sent.String(), c.model+" - The GP of "+id)
			if want := id == c.finders; found != want || told != want {
				t.Errorf("with %s, %s: found %t, sent %t", defaults, id, found, told)
			}
		}
		wantIn(t, p.do("ask", "-m", "quiet", "/usage"), c.model)
		p.stop()
	}
}
