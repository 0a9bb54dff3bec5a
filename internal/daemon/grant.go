package daemon

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"justin/internal/assistant"
	"justin/internal/board"
	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/feature/grants"
	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

// KeepValue adds a variable to .env, unless it is there. Its value is the given one, or else the environment's, or else what ask returns.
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
		_, err := a.prepare(cfg)
		return err
	}
	return editor.Grant(g.Mindset, g.Kind, g.What)
}

// give makes a grant in the running justin.
func (a *App) give(g grants.Grant) error {
	a.reloading.Lock() // a trial of the settings must not overlap a reload
	err := a.WriteGrant(g)
	a.reloading.Unlock()
	if err != nil {
		return err
	}
	return a.Reload()
}

// GiveSecret implements [board.Setup].
func (a *App) GiveSecret(g grants.Grant, value string) error {
	if err := a.KeepValue(g.Variable(), value, nil); err != nil {
		return err
	}
	return a.give(g)
}

func (a *App) grantsFeature(hasBrowser func() bool) assistant.Feature {
	return grants.Requests{Journal: a.Journal, Secrets: a.Secrets, Give: a.give, HasBrowser: hasBrowser,
		Config:  func() grants.Settings { return a.Config().Grants() },
		Folders: func(id journal.MindsetID) []workspaces.Grant { return a.Settings().Folders[id] },
		Roster:  func() *mindsets.Roster { return a.Settings().Roster },
		Connections: func(id journal.MindsetID) []string {
			return slices.Concat(a.Config().Mindset(id).MCP, a.Config().Mindset(id).Repos)
		},
		PageURL: func(id journal.ConversationID) string { return board.PageURL(a.Accounts, id) },
	}.Feature()
}
