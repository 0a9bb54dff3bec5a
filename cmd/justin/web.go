package main

import (
	"context"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/grants"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/internal/webtools"
)

func (a *app) webPart() part {
	var offered derived[[]turn.Tool]
	feature := assistant.Feature{Tools: func(_ context.Context, scope *tools.Scope) []turn.Tool {
		fetch := webtools.FetchTool(func() webtools.Fetcher {
			cfg := a.config.Load()
			rule := grants.Rule(cfg, string(scope.Mindset.ID), cfg.Web.AllowPrivate...)
			rule.Servers = sandbox.ServersOf(a.shellSettings(scope.Mindset).Cache)
			return webtools.Fetcher{Allow: rule, Dial: a.net.dial}
		})
		return append([]turn.Tool{scope.WithRemedy(fetch, "net")}, *offered.Load()...)
	}}
	return offered.part(feature, a.searchTools)
}

func (c *cli) searchTools(cfg *config.Config) (*[]turn.Tool, error) {
	var offered []turn.Tool
	switch web := cfg.Web; web.Search {
	case "brave":
		offered = append(offered, webtools.Brave(c.net.client, web.BaseURL, web.APIKey).Tool())
	case "searxng":
		offered = append(offered, webtools.SearXNG(c.net.client, web.BaseURL).Tool())
	}
	return &offered, nil
}
