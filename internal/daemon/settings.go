package daemon

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/mindsets"
	"justin/skills"
	"justin/workspaces"
)

// settings turns a configuration into what the assistant needs. The workspaces are in the mindsets' order.
func (a *App) settings(cfg *config.Config, catalog *providers.Catalog, opened []*workspaces.Workspace) (*assistant.Settings, error) {
	folders, err := cfg.Grants().Folders(a.Workspaces)
	if err != nil {
		return nil, err
	}
	s := new(cfg.Assistant)
	s.Policy = intake.Policy{Roster: a.roster(cfg, opened), Access: map[chat.Account]intake.Access{}}
	s.Model, s.Folders = Chooser(cfg, catalog), folders
	if cfg.Transcribes {
		s.Transcribe = catalog.Transcriber()
	}
	for _, account := range cfg.Accounts {
		s.Accounts = append(s.Accounts, a.Net.accountConfig(account))
		s.Access[account.Account] = intake.Access{Owners: account.Owners, Rules: account.Rules,
			Ownerless: account.Service != config.Discord, PlacesKey: config.PlacesKey(account.Service)}
	}
	return s, nil
}

func (a *App) roster(cfg *config.Config, opened []*workspaces.Workspace) *mindsets.Roster {
	shared := append([]string{filepath.Join(a.Workspaces.Dir(), "skills")}, cfg.Skills.ExtraDirs...)
	r := &mindsets.Roster{Home: a.Workspaces, Library: &skills.Library{Shared: shared, Disabled: cfg.Skills.Disabled}}
	for i, m := range cfg.Mindsets {
		m.Workspace = opened[i]
		m.BinDir = filepath.Join(a.commandHome(m.ID), ".local", "bin")
		m.Variables = slices.DeleteFunc(slices.Clone(m.Grants.Env), func(name string) bool { return cfg.Getenv(name) == "" })
		r.Mindsets = append(r.Mindsets, m.Mindset)
		if m.Default {
			r.Default = m.ID
		}
	}
	r.Bindings = slices.Concat(cfg.ShortBindings, cfg.Bindings)
	return r
}

// Catalog returns the configured models.
func (n Network) Catalog(cfg *config.Config) *providers.Catalog {
	return providers.New(providers.Settings{Providers: cfg.Providers, Lookup: cfg.Getenv, Client: n.Client})
}

// Chooser returns what picks a turn's model: a person's choice, the mindset's,
// or the one that the keys suggest.
func Chooser(cfg *config.Config, catalog *providers.Catalog) func(context.Context, journal.MindsetID, model.Ref) (model.Model, error) {
	return func(ctx context.Context, id journal.MindsetID, chosen model.Ref) (_ model.Model, err error) {
		m := cfg.Mindset(id)
		if chosen == "" && m.Runtime.Name != "" {
			return nil, nil
		}
		primary := cmp.Or(chosen, m.Model)
		if primary == "" {
			if primary, err = catalog.Default(ctx); err != nil {
				return nil, err
			}
		}
		return catalog.Chain(primary, m.Fallbacks...)
	}
}

// LacksModel fails if a mindset has no model that it could call.
func (a *App) LacksModel(ctx context.Context) error {
	s := a.Settings()
	for _, m := range s.Roster.Mindsets {
		if _, err := s.Model(ctx, m.ID, ""); err != nil {
			return SetupError{fmt.Errorf("%s cannot think: %w", m.ID, err)}
		}
	}
	return nil
}
