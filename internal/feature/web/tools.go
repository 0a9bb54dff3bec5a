package web

import (
	"context"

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
	tool := tools.Repeatable(catalog.WebFetch, "Read a page.", func(ctx context.Context, _ turn.Call, a fetch) (turn.Result, error) {
		return tools.Text(fetcher().Fetch(ctx, a.URL, a.Offset))
	})
	tool.Parallel = true
	return tool
}

// Tool returns web_search.
func (s *Searcher) Tool() turn.Tool {
	type search struct {
		Query string `json:"query"`
	}
	return tools.Repeatable(catalog.WebSearch, "Search the web.", func(ctx context.Context, _ turn.Call, a search) (turn.Result, error) {
		return tools.Text(s.Search(ctx, a.Query))
	})
}
