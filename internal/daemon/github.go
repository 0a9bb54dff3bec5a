package daemon

import (
	"path/filepath"
	"strings"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/feature/github"
	"justin/internal/journal"
)

func (a *App) gitHubPart() part {
	var (
		client derived[github.Client]
		login  config.GitHub
		made   *github.Client
	)
	desk := github.NewService(a.Journal, func(id journal.MindsetID) (*github.Client, github.Grants) {
		return client.Load(), a.Config().Mindset(id).Repos
	}, a.confinedShell)
	feature := assistant.Feature{Tools: desk.Tools, Cancelled: desk.Cancelled, Run: desk.Run}
	return client.part(feature, func(cfg *config.Config) (_ *github.Client, err error) {
		// A client is kept while it can be, as it knows the rate limit and guards its mirrors.
		if made == nil || login != cfg.GitHub {
			made, err = a.GitHub(cfg)
			login = cfg.GitHub
		}
		return made, err
	})
}

func (h *Home) GitHub(cfg *config.Config) (*github.Client, error) {
	return github.New(github.Options{
		Token: cfg.GitHub.Token, APIURL: cfg.GitHub.APIURL, HTTP: h.Net.Client, Mirrors: filepath.Join(h.StateDir(), "github"),
	})
}

// PublicGitHubToken is empty if the token is an Enterprise server's, which github.com must not see.
func PublicGitHubToken(cfg *config.Config) string {
	if api := strings.TrimSuffix(cfg.GitHub.APIURL, "/"); api != "" && api != "https://api.github.com" {
		return ""
	}
	return cfg.GitHub.Token
}
