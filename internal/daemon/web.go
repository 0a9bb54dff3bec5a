package daemon

import (
	"context"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/feature/web"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/turn"
)

func (a *App) webPart() part {
	var offered derived[[]turn.Tool]
	feature := assistant.Feature{Tools: func(_ context.Context, scope *tools.Scope) []turn.Tool {
		fetch := web.FetchTool(func() web.Fetcher {
			cfg := a.Config()
			rule := cfg.Grants().Rule(string(scope.Mindset.ID), cfg.Web.AllowPrivate...)
			rule.Servers = sandbox.ServersOf(a.shellSettings(scope.Mindset).Cache)
			return web.Fetcher{Allow: rule, Dial: a.Net.dial}
		})
		return append([]turn.Tool{scope.WithRemedy(fetch, "net")}, *offered.Load()...)
	}}
	return offered.part(feature, a.searchTools)
}

func (h *Home) searchTools(cfg *config.Config) (*[]turn.Tool, error) {
	var offered []turn.Tool
	switch search := cfg.Web; search.Search {
	case "brave":
		offered = append(offered, web.Brave(h.Net.Client, search.BaseURL, search.APIKey).Tool())
	case "searxng":
		offered = append(offered, web.SearXNG(h.Net.Client, search.BaseURL).Tool())
	}
	return &offered, nil
}
