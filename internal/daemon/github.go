package daemon

import (
	"path/filepath"
	"strings"
	"sync/atomic"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/feature/github"
	"justin/internal/journal"
)

func (a *App) gitHubFeature() assistant.Feature {
	var client atomic.Pointer[github.Client]
	f := github.NewService(a.Journal, func(id journal.MindsetID) (*github.Client, github.Grants) {
		return client.Load(), a.Config().Mindset(id).Repos
	}, a.confinedShell).Feature()
	f.Prepare = func(*assistant.Settings) (func(), error) {
		// A client is kept while it can be, as it knows the rate limit and guards its mirrors.
		if client.Load() != nil && a.next.GitHub == a.Config().GitHub {
			return nil, nil
		}
		next, err := a.GitHub(a.next)
		return func() { client.Store(next) }, err
	}
	return f
}

// GitHub returns a client with the configured login.
func (h *Home) GitHub(cfg *config.Config) (*github.Client, error) {
	options := cfg.GitHub
	options.HTTP, options.Mirrors = h.Net.Client, filepath.Join(h.StateDir(), "github")
	return github.New(options)
}

// PublicGitHubToken is empty if the token is an Enterprise server's, which github.com must not see.
func PublicGitHubToken(cfg *config.Config) string {
	if api := strings.TrimSuffix(cfg.GitHub.APIURL, "/"); api != "" && api != "https://api.github.com" {
		return ""
	}
	return cfg.GitHub.Token
}
