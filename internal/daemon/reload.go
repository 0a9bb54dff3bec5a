package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/journal"
	"justin/mindsets"
	"justin/workspaces"
)

// Reload puts justin.yaml and .env into effect as they are now. If they are
// wrong the old settings stay, and the owner is told once. It must not be called
// inside a transaction: use [journal.Tx.AfterCommit].
func (a *App) Reload() error { return a.reload(nil) }

// reload takes whole from [config.Watch], or nil. With it, a save that is under
// way is passed over, and so is one that changes nothing.
func (a *App) reload(whole func() bool) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	cfg, err := a.Config().Reload(os.Environ())
	if whole != nil && !whole() {
		return nil
	}
	if err == nil && (whole == nil || !cfg.Same(a.Config())) {
		if err = a.apply(cfg); err == nil && a.running {
			a.log(cfg)
			slog.Info("settings reloaded")
		}
	}
	return a.reportRefusal(err)
}

// reportRefusal tells the owner of a fault that is new, and returns it.
func (a *App) reportRefusal(err error) error {
	if err == nil {
		a.refused = ""
		return nil
	}
	reason := a.Secrets.Redact(err.Error())
	if !a.running || reason == a.refused {
		return err
	}
	a.refused = reason
	slog.Error("the old settings stay in effect", "reason", reason)
	return errors.Join(err, a.Journal.Update(func(tx *journal.Tx) {
		tx.Notify(journal.Owner, journal.Output{Text: "I could not use the changed settings, and go on with the old ones. " +
			"Mend this and save again:\n```\n" + reason + "\n```"})
	}))
}

// prepare does all that can refuse a configuration, and changes nothing. Commit
// puts it into effect, unless a workspace's folder cannot be made.
func (a *App) prepare(cfg *config.Config) (commit func() error, _ error) {
	a.next = cfg
	a.Secrets.Add(cfg.Secrets...) // even refused ones must stay out of the log
	specs := make([]workspaces.Spec, len(cfg.Mindsets))
	for i, m := range cfg.Mindsets {
		specs[i] = workspaces.Spec{ID: string(m.ID), Dir: m.Dir}
	}
	opened, commitWorkspaces, err := a.Workspaces.Prepare(specs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.File, err)
	}
	catalog := a.Net.Catalog(cfg)
	settings, err := a.settings(cfg, catalog, opened)
	if err != nil {
		return nil, err
	}
	if err := a.keepsModels(settings); err != nil {
		return nil, err
	}
	commitFeatures, err := a.Prepare(settings)
	if err != nil {
		return nil, err
	}
	return func() error {
		if err := a.makeFolders(settings.Roster); err != nil {
			return err
		}
		commitWorkspaces()
		for _, m := range settings.Roster.Mindsets {
			if err := m.Workspace.Seed(m.Name, ""); err != nil {
				slog.Warn("a workspace has no starter files", "mindset", m.ID, "reason", err)
			}
		}
		a.config.Store(cfg)
		a.catalog.Store(catalog)
		commitFeatures()
		return nil
	}, nil
}

func (a *App) makeFolders(roster *mindsets.Roster) error {
	if err := a.Workspaces.Seed(); err != nil { // first, as it spares a home that has a workspaces folder
		return err
	}
	for _, m := range roster.Mindsets {
		if err := os.MkdirAll(m.Workspace.Dir(), 0o700); err != nil {
			return fmt.Errorf("%s: the workspace of %s: %w", config.File, m.ID, err)
		}
	}
	return nil
}

// apply puts a configuration into effect, or leaves the last one as it is.
func (a *App) apply(cfg *config.Config) error {
	commit, err := a.prepare(cfg)
	if err == nil {
		err = commit()
	}
	if err != nil {
		return SetupError{err}
	}
	return nil
}

// keepsModels refuses settings that take away a mindset's working model, as a start would.
func (a *App) keepsModels(next *assistant.Settings) error {
	ctx, now := context.Background(), a.Settings()
	if now == nil {
		return nil
	}
	for _, m := range next.Roster.Mindsets {
		if _, err := next.Model(ctx, m.ID, ""); err != nil {
			if _, before := now.Model(ctx, m.ID, ""); before == nil {
				return fmt.Errorf("%s: %s could not think: %w", config.File, m.ID, err)
			}
		}
	}
	return nil
}

// watchConfig reloads the configuration whenever it is saved.
func (a *App) watchConfig(ctx context.Context) error {
	saved := func(whole func() bool) { _ = a.reload(whole) } // it tells the owner of a fault
	if err := config.Watch(ctx, a.Dir, saved); err != nil {
		slog.Warn("changes to "+config.File+" will need a restart, as it cannot be watched", "reason", err)
	}
	return nil
}
