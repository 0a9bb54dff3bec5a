package daemon

import (
	"fmt"
	"path/filepath"
	"slices"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/intake"
	"justin/internal/model/providers"
	"justin/mindsets"
	"justin/skills"
)

// settings turns a configuration into what the assistant needs, and gives new
// mindsets their workspaces.
func (a *App) settings(cfg *config.Config, catalog *providers.Catalog) (*assistant.Settings, error) {
	roster, err := a.roster(cfg)
	if err != nil {
		return nil, err
	}
	folders, err := cfg.Grants().Folders(a.Workspaces)
	if err != nil {
		return nil, err
	}
	s := new(cfg.Assistant)
	s.Policy = intake.Policy{Roster: roster, Access: map[chat.Account]intake.Access{}}
	s.Model, s.Folders = Chooser(cfg, catalog), folders
	if catalog.CanTranscribe() {
		s.Transcribe = catalog.Transcribe
	}
	for _, account := range cfg.Accounts {
		s.Accounts = append(s.Accounts, a.Net.accountConfig(account))
		s.Access[account.Account] = intake.Access{Owners: account.Owners, Rules: account.Rules}
	}
	return s, nil
}

func (a *App) roster(cfg *config.Config) (*mindsets.Roster, error) {
	shared := append([]string{filepath.Join(a.Workspaces.Dir(), "skills")}, cfg.Skills.ExtraDirs...)
	r := &mindsets.Roster{Home: a.Workspaces, Library: &skills.Library{Shared: shared, Disabled: cfg.Skills.Disabled, Getenv: cfg.Getenv}}
	for _, m := range cfg.Mindsets {
		workspace, err := a.Workspaces.Workspace(string(m.ID), m.Dir)
		if err == nil {
			err = workspace.Seed(m.Name, "")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the workspace of %s: %w", config.File, m.ID, err)
		}
		m.Workspace = workspace
		r.Mindsets = append(r.Mindsets, m.Mindset)
		if m.Default {
			r.Default = m.ID
		}
	}
	r.Bindings = slices.Concat(cfg.ShortBindings, cfg.Bindings)
	return r, nil
}
