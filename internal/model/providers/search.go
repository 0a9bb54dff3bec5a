package providers

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"justin/internal/model"
	"justin/internal/model/responses"
	"justin/internal/model/wire"
)

const (
	maxSearches   = 3 // for one query
	searchTokens  = 4000
	searchTimeout = 90 * time.Second
	searchPrompt  = "Search the web for the query below, and report briefly what the best results say, with dates and sources. " +
		"Do not answer from memory, and ask nothing back.\n\n"
)

type object = map[string]any

type source struct{ Title, URL string }

// findings are a provider's answer to a search.
type findings struct {
	text     string
	sources  []source
	searches int
	used     model.Usage
}

// searchers has each provider's search, and its fee for one search in US dollars.
var searchers = map[string]struct {
	ask func(ctx context.Context, endpoint wire.Endpoint, prompt string) (findings, error)
	fee float64
}{
	"anthropic":  {searchAnthropic, 0.01},
	"openai":     {searchResponses, 0.01},
	"google":     {searchGemini, 0.014},
	"gemini":     {searchGemini, 0.014},
	"xai":        {searchResponses, 0.005},
	"openrouter": {searchOpenRouter, 0.02},
}

// Searcher returns what searches the web with the key of a model, or of the
// default one, through its provider's small model. It is nil if the provider has
// no search, or is reached at another address.
func (c *Catalog) Searcher(ref model.Ref) func(ctx context.Context, query string) (string, model.Usage, error) {
	name, _, _ := strings.Cut(string(cmp.Or(ref, c.keyed())), "/")
	p, err := c.provider(name)
	searcher, ok := searchers[name]
	if err != nil || !ok || p.BaseURL != p.defaultURL {
		return nil
	}
	return func(ctx context.Context, query string) (string, model.Usage, error) {
		ctx, cancel := context.WithTimeout(ctx, searchTimeout)
		defer cancel()
		small, m := model.Ref(name+"/"+p.smallModel), p.describe(p.smallModel)
		found, err := searcher.ask(ctx, c.endpoint(p, m.ID), searchPrompt+query)
		if err != nil {
			return "", model.Usage{}, c.build(small, p, m).Explain(err)
		}
		used := found.used
		used.Model, used.Priced = small, true
		used.Cost = cmp.Or(used.Cost, m.Cost.Of(used)+float64(found.searches)*searcher.fee)
		lines := []string{cmp.Or(strings.TrimSpace(found.text), "No results."), ""}
		for _, s := range found.sources {
			if line := "- " + strings.TrimSpace(s.Title+" "+s.URL); s.URL != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "\n"), used, nil
	}
}

func searchAnthropic(ctx context.Context, endpoint wire.Endpoint, prompt string) (found findings, _ error) {
	var response struct {
		Content []struct {
			Text      string
			Citations []source
		}
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
			Tools  struct {
				Searches int `json:"web_search_requests"`
			} `json:"server_tool_use"`
		}
	}
	err := endpoint.Fetch(ctx, http.MethodPost, "/v1/messages", object{
		"model": endpoint.Model, "max_tokens": searchTokens, "messages": []object{{"role": "user", "content": []object{{"type": "text", "text": prompt}}}},
		"tools": []object{{"type": "web_search_20260318", "name": "web_search", "max_uses": maxSearches, "allowed_callers": []string{"direct"}}},
	}, &response)
	for _, block := range response.Content {
		found.text, found.sources = found.text+block.Text, append(found.sources, block.Citations...)
	}
	found.used, found.searches = model.Usage{Input: response.Usage.Input, Output: response.Usage.Output}, response.Usage.Tools.Searches
	return found, err
}

func searchResponses(ctx context.Context, endpoint wire.Endpoint, prompt string) (found findings, _ error) {
	var response struct {
		Output []struct {
			Type    string
			Content []struct {
				Text        string
				Annotations []source
			}
		}
		Usage responses.Usage
	}
	err := endpoint.Fetch(ctx, http.MethodPost, "/responses", object{
		"model": endpoint.Model, "store": false, "max_output_tokens": searchTokens, "reasoning": object{"effort": model.EffortLow},
		"input": prompt, "tools": []object{{"type": "web_search"}},
	}, &response)
	for _, item := range response.Output {
		switch item.Type {
		case "web_search_call":
			found.searches++
		case "message":
			for _, part := range item.Content {
				found.text, found.sources = found.text+part.Text, append(found.sources, part.Annotations...)
			}
		}
	}
	found.used = response.Usage.Billed()
	return found, err
}

func searchGemini(ctx context.Context, endpoint wire.Endpoint, prompt string) (findings, error) {
	return generate(ctx, endpoint, object{"contents": []object{{"parts": []object{{"text": prompt}}}}, "tools": []object{{"google_search": object{}}}})
}

func searchOpenRouter(ctx context.Context, endpoint wire.Endpoint, prompt string) (found findings, _ error) {
	var response struct {
		Choices []struct {
			Message struct {
				Content     string
				Annotations []struct {
					Citation source `json:"url_citation"`
				}
			}
		}
		Usage struct {
			Input  int     `json:"prompt_tokens"`
			Output int     `json:"completion_tokens"`
			Cost   float64 // with the fee
		}
	}
	err := endpoint.Fetch(ctx, http.MethodPost, "/chat/completions", object{
		"model": endpoint.Model, "max_tokens": searchTokens, "messages": []object{{"role": "user", "content": prompt}}, "plugins": []object{{"id": "web"}},
	}, &response)
	for _, choice := range response.Choices {
		found.text += choice.Message.Content
		for _, annotation := range choice.Message.Annotations {
			found.sources = append(found.sources, annotation.Citation)
		}
	}
	found.used, found.searches = model.Usage{Input: response.Usage.Input, Output: response.Usage.Output, Cost: response.Usage.Cost}, 1
	return found, err
}
