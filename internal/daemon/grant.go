package daemon

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/feature/grants"
)

// KeepValue sees that .env has a variable: with the given value, the one that it has, or else the one that ask returns.
func (h *Home) KeepValue(name, value string, ask func() (string, error)) error {
	stored, err := env.Read(h.Dir)
	if err != nil {
		return err
	}
	// Replacing a value could take justin's own key away, or another mindset's.
	known := cmp.Or(os.Getenv(name), stored[name])
	if value != "" && known != "" && value != known {
		return fmt.Errorf("%s has another value already: grant that one with --env %[1]s, or change it in the environment or in %s",
			name, h.EnvFile())
	}
	if value = cmp.Or(value, known); value == "" {
		value, err = ask()
	}
	if err != nil || stored[name] != "" {
		return err
	}
	return h.Editor().SetEnv(name, value)
}

// WriteGrant adds a vetted grant to justin.yaml, unless justin would not start with it.
func (a *App) WriteGrant(g grants.Grant) error {
	editor := a.Editor()
	editor.Prepare = func(cfg *config.Config) error {
		if !slices.ContainsFunc(cfg.Mindsets, func(m config.Mindset) bool { return slices.Contains(m.Grants.Of(g.Kind), g.What) }) {
			return fmt.Errorf("%q would be read back from %s as something else", g.What, config.File)
		}
		settings, err := a.settings(cfg, a.catalog.Load())
		if err != nil {
			return err
		}
		return a.Team().Adjust(cfg.Team, settings)
	}
	return editor.Grant(g.Mindset, g.Kind, g.What)
}

// give makes a grant in the running justin.
func (a *App) give(g grants.Grant) error {
	a.reloads.Lock() // a trial of the settings must not overlap a reload
	err := a.WriteGrant(g)
	a.reloads.Unlock()
	if err != nil {
		return err
	}
	return a.Reload()
}

func (a *App) giveSecret(g grants.Grant, value string) error {
	if err := a.KeepValue(g.What, value, nil); err != nil {
		return err
	}
	return a.give(g)
}

func (a *App) grantsPart() part {
	requests := grants.Requests{Assistant: a.Assistant, Config: func() grants.Settings { return a.config.Load().Grants() }, Give: a.give}
	return part{Feature: requests.Feature(), applied: func(*config.Config) {
		if !a.running {
			return
		}
		if err := requests.WakeGranted(); err != nil {
			slog.Error("waking the turns that waited for a grant", "reason", err)
		}
	}}
}
