package main

import (
	"context"
	"fmt"

	"justin/internal/assistant"
	"justin/internal/config"
	netrule "justin/internal/sandbox/network"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/internal/webtools"
)

func (a *app) webPart() part {
	var offered derived[[]turn.Tool]
	feature := assistant.Feature{Tools: func(context.Context, *tools.Scope) []turn.Tool { return *offered.Load() }}
	return offered.part(feature, a.webTools)
}

func (c *cli) webTools(cfg *config.Config) (*[]turn.Tool, error) {
	allowed, err := netrule.Parse(cfg.Web.AllowPrivate...)
	if err != nil {
		return nil, fmt.Errorf("%s: tools.web.fetch.allowPrivate: %w", config.File, err)
	}
	offered := []turn.Tool{webtools.Fetcher{Allow: allowed, Dial: c.net.dial}.Tool()}
	switch web := cfg.Web; web.Search {
	case "brave":
		offered = append(offered, webtools.Brave(c.net.client, web.BaseURL, web.APIKey).Tool())
	case "searxng":
		offered = append(offered, webtools.SearXNG(c.net.client, web.BaseURL).Tool())
	}
	return &offered, nil
}
