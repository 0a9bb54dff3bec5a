package daemon

import (
	"context"

	"justin/internal/feature/web"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/turn"
)

func (a *App) webTools(_ context.Context, scope *tools.Scope) []turn.Tool {
	fetch := web.FetchTool(func() web.Fetcher {
		cfg := a.Config()
		rule := cfg.Grants().Rule(string(scope.Mindset.ID), cfg.Web.AllowPrivate...)
		rule.Servers = sandbox.ServersOf(a.shellSettings(scope.Mindset).Cache)
		return web.Fetcher{Allow: rule, Dial: a.Net.dial}
	})
	offered := []turn.Tool{scope.WithRemedy(fetch, "net")}
	switch search := a.Config().Web; search.Search {
	case "brave":
		offered = append(offered, web.Brave(a.Net.Client, search.BaseURL, search.APIKey).Tool())
	case "searxng":
		offered = append(offered, web.SearXNG(a.Net.Client, search.BaseURL).Tool())
	}
	return offered
}
