package providers

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"justin/internal/model"
	"justin/internal/model/wire"
)

const (
	maxSearches   = 3 // for one query
	searchTokens  = 4000
	searchTimeout = 90 * time.Second
	searchPrompt  = "Search the web for the query below, and report briefly what the best results say, with dates and sources. " +
		"Do not answer from memory, and ask nothing back.\n\n"
)

// Searcher returns what searches the web with the key of a model, or of the
// default one, through its provider's small model. It is nil if the provider has
// no search, or is reached at another address.
func (c *Catalog) Searcher(ref model.Ref) func(ctx context.Context, query string) (string, model.Usage, error) {
	p, ok := c.hosted(ref)
	if !ok || p.searchFee == 0 {
		return nil
	}
	return func(ctx context.Context, query string) (string, model.Usage, error) {
		ctx, cancel := context.WithTimeout(ctx, searchTimeout)
		defer cancel()
		found, err := search(ctx, p.name, c.endpoint(p, p.smallModel), searchPrompt+query)
		if err != nil {
			return "", model.Usage{}, c.build(p, p.smallModel).Explain(err)
		}
		used := p.bill(p.smallModel, found.used)
		if !found.used.Priced {
			used.Cost += float64(found.searches) * p.searchFee
		}
		lines := []string{cmp.Or(strings.TrimSpace(found.text), "No results."), ""}
		for _, s := range found.sources {
			if line := "- " + strings.TrimSpace(s.Title+" "+s.URL+s.URI); s.URL+s.URI != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "\n"), used, nil
	}
}

func search(ctx context.Context, provider string, endpoint wire.Endpoint, prompt string) (findings, error) {
	messages := []object{{"role": "user", "content": prompt}}
	switch provider {
	case "anthropic":
		tool := object{"type": "web_search_20260318", "name": "web_search", "max_uses": maxSearches, "allowed_callers": []string{"direct"}}
		return ask(ctx, endpoint, "/v1/messages", object{"model": endpoint.Model, "max_tokens": searchTokens, "messages": messages, "tools": []object{tool}})
	case "openai", "xai":
		return ask(ctx, endpoint, "/responses", object{
			"model": endpoint.Model, "store": false, "max_output_tokens": searchTokens, "reasoning": object{"effort": model.EffortLow},
			"input": prompt, "tools": []object{{"type": "web_search"}},
		})
	case "openrouter":
		return ask(ctx, endpoint, "/chat/completions", object{"model": endpoint.Model, "max_tokens": searchTokens, "messages": messages, "plugins": []object{{"id": "web"}}})
	}
	return generate(ctx, endpoint, object{"contents": []object{{"parts": []object{{"text": prompt}}}}, "tools": []object{{"google_search": object{}}}})
}
