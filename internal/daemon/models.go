package daemon

import (
	"cmp"
	"context"
	"fmt"

	"justin/internal/config"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/providers"
)

func (n Network) Catalog(cfg *config.Config) *providers.Catalog {
	return providers.New(providers.Settings{Providers: cfg.Providers, Lookup: cfg.Getenv, Client: n.Client})
}

// Chooser returns what picks a turn's model: a person's choice, the mindset's,
// or the one that the keys suggest.
func Chooser(cfg *config.Config, catalog *providers.Catalog) func(context.Context, journal.MindsetID, model.Ref) (model.Model, error) {
	return func(ctx context.Context, id journal.MindsetID, chosen model.Ref) (_ model.Model, err error) {
		m := cfg.Mindset(id)
		primary := cmp.Or(chosen, m.Model)
		if primary == "" {
			if primary, err = catalog.Default(ctx); err != nil {
				return nil, err
			}
		}
		return catalog.Chain(primary, m.Fallbacks...)
	}
}

// checkModels fails before any login if a mindset has no model that it could call.
// With no chat account there is no login, and the board asks for a key instead.
func (a *App) checkModels(ctx context.Context) error {
	if len(a.Config().Accounts) == 0 {
		return nil
	}
	if err := a.lacksModel(ctx); err != nil {
		return SetupError{err}
	}
	return nil
}

func (a *App) lacksModel(ctx context.Context) error {
	s := a.Settings()
	for _, m := range s.Roster.Mindsets {
		if _, err := s.Model(ctx, m.ID, ""); err != nil {
			return fmt.Errorf("%s cannot think: %w", m.ID, err)
		}
	}
	return nil
}
