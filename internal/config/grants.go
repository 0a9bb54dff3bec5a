package config

import (
	"fmt"
	"net"
	"strings"

	"justin/internal/feature/grants"
	"justin/internal/model/providers"
	"justin/internal/sandbox/network"
)

// Grants returns what the mindsets may reach, and the services that they must leave alone.
func (c *Config) Grants() grants.Settings {
	s := grants.Settings{Mindsets: map[string]grants.Set{}, Getenv: c.Getenv}
	for _, m := range c.Mindsets {
		s.Mindsets[string(m.ID)], s.Workspaces = m.Grants, append(s.Workspaces, m.Dir)
	}
	add := func(closed bool, urls ...string) {
		for _, url := range urls {
			place, err := network.ParseURL(url)
			if err == nil && closed {
				s.Closed = append(s.Closed, place)
			}
			if err == nil && !strings.HasPrefix(url, "https:") { // there a stand-in would lack the certificate
				s.Reserved = append(s.Reserved, place)
			}
		}
	}
	ollama := providers.OllamaURL(strings.TrimSpace(c.Getenv("OLLAMA_HOST"))) // it needs no entry in Providers
	add(false, ollama, fmt.Sprint("localhost:", c.Board.Port), c.GitHub.APIURL, c.Web.BaseURL,
		c.Getenv("HTTP_PROXY"), c.Getenv("HTTPS_PROXY"), c.Getenv("http_proxy"), c.Getenv("https_proxy"))
	if len(c.Triggers.Triggers) > 0 || c.Triggers.Address != "" {
		add(true, c.TriggerURL)
	}
	for _, account := range c.Accounts {
		add(account.Service == Signal, account.APIURL)
		if _, port, err := net.SplitHostPort(account.Teams.Addr); err == nil {
			add(false, "localhost:"+port)
		}
	}
	for _, provider := range c.Providers {
		add(false, provider.BaseURL)
	}
	for _, server := range c.MCP {
		add(true, server.URL)
	}
	return s
}
