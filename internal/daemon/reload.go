package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/journal"
)

// reloads lets one reload happen at a time.
type reloads struct {
	sync.Mutex
	// refused is the fault that the owner was last told of, until it is mended.
	refused string
}

// Reload puts justin.yaml and .env into effect as they are now. If they are
// wrong the old settings stay, and the owner is told once. It must not be called
// inside a transaction: use [journal.Tx.AfterCommit].
func (a *App) Reload() error {
	a.reloads.Lock()
	defer a.reloads.Unlock()
	cfg, err := a.Config().Reload(os.Environ())
	if err == nil {
		err = a.adopt(cfg)
	}
	return a.concludeReload(err)
}

// reloadSaved is reload for [config.Watch]. It passes over a save that is under
// way, and one that changes nothing.
func (a *App) reloadSaved(whole func() bool) {
	a.reloads.Lock()
	defer a.reloads.Unlock()
	cfg, err := a.Config().Reload(os.Environ())
	if !whole() {
		return
	}
	if err == nil && !cfg.Same(a.Config()) {
		err = a.adopt(cfg)
	}
	_ = a.concludeReload(err) // it tells the owner
}

// concludeReload tells the owner of a fault that is new, and returns it.
func (a *App) concludeReload(err error) error {
	if err == nil {
		a.reloads.refused = ""
		return nil
	}
	reason := a.Secrets.Redact(err.Error())
	if !a.running || reason == a.reloads.refused {
		return err
	}
	a.reloads.refused = reason
	slog.Error("the old settings stay in effect", "reason", reason)
	return errors.Join(err, a.Journal.Update(func(tx *journal.Tx) {
		tx.Notify(journal.Owner, journal.Output{Text: "I could not use the changed settings, and go on with the old ones. " +
			"Mend this and save again:\n```\n" + reason + "\n```"})
	}))
}

func (a *App) adopt(cfg *config.Config) error {
	a.Secrets.Add(cfg.Secrets...)
	if err := a.keepsModels(cfg); err != nil {
		return err
	}
	if err := a.apply(cfg); err != nil {
		return err
	}
	if a.running {
		a.log(cfg)
		slog.Info("settings reloaded")
	}
	return nil
}

// keepsModels refuses settings that take away a mindset's working model, as a start would.
func (a *App) keepsModels(cfg *config.Config) error {
	ctx, choose := context.Background(), Chooser(cfg, a.Net.Catalog(cfg))
	for _, m := range cfg.Mindsets {
		if _, err := choose(ctx, m.ID, ""); err != nil {
			if _, before := a.Settings().Model(ctx, m.ID, ""); before == nil {
				return fmt.Errorf("%s: %s could not think: %w", config.File, m.ID, err)
			}
		}
	}
	return nil
}

// reloadPart reloads the settings whenever they are saved.
func (a *App) reloadPart() part {
	return part{Feature: assistant.Feature{Run: func(ctx context.Context) error {
		if err := config.Watch(ctx, a.Dir, a.reloadSaved); err != nil {
			slog.Warn("changes to "+config.File+" will need a restart, as it cannot be watched", "reason", err)
		}
		return nil
	}}}
}
