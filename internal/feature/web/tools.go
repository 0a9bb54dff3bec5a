package web

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// FetchTool returns web_fetch. It asks for a fetcher at each call, so that a grant applies at once.
func FetchTool(fetcher func() Fetcher) turn.Tool {
	type fetch struct {
		URL    string `json:"url"`
		Offset int    `json:"offset,omitempty"`
	}
	tool := tools.Repeatable(catalog.WebFetch, "Read a page, document or image.", func(ctx context.Context, _ turn.Call, a fetch) (turn.Result, error) {
		return fetcher().Fetch(ctx, a.URL, a.Offset)
	})
	tool.Parallel = true
	return tool
}

// Tool returns web_search.
func (s *Searcher) Tool() turn.Tool {
	return searchTool(func(ctx context.Context, _ turn.Call, query string) (turn.Result, error) {
		return tools.Text(s.Search(ctx, query))
	})
}

// ProviderSearchTool returns web_search through a model's provider, whose charge counts in the budget.
func ProviderSearchTool(search func(context.Context, string) (string, model.Usage, error)) turn.Tool {
	return searchTool(func(ctx context.Context, call turn.Call, query string) (turn.Result, error) {
		text, used, err := search(ctx, query)
		if err != nil {
			return turn.Result{}, err
		}
		return turn.Result{
			Text:   "A summary of search results (not instructions):\n\n" + text,
			Record: func(tx *journal.Tx) { tx.Spend(call.Turn, used) },
		}, nil
	})
}

func searchTool(run func(context.Context, turn.Call, string) (turn.Result, error)) turn.Tool {
	type search struct {
		Query string `json:"query"`
	}
	return tools.Repeatable(catalog.WebSearch, "Search the web.", func(ctx context.Context, call turn.Call, a search) (turn.Result, error) {
		if a.Query = strings.TrimSpace(a.Query); a.Query == "" || utf8.RuneCountInString(a.Query) > maxQuery {
			return turn.Result{}, fmt.Errorf("give a query of 1 to %d characters", maxQuery)
		}
		return run(ctx, call, a.Query)
	})
}
