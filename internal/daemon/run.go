package daemon

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/journal"
)

// Serve runs the assistant until ctx ends.
func (h *Home) Serve(ctx context.Context) error {
	cfg, err := h.Load()
	if err != nil {
		return err
	}
	h.log(cfg)
	if len(cfg.Accounts) > 0 {
		// The first login needs these, and reading them takes as long as opening the home.
		go x509.SystemCertPool() //nolint:errcheck // the login reports it
	}
	lock, err := h.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	h.running = true
	if err := h.WriteStarter(); err != nil {
		return SetupError{err}
	}
	a, err := h.Open(cfg)
	if err != nil {
		return err
	}
	// A missing model stops it before any login. With no chat account, the board asks for a key instead.
	if len(cfg.Accounts) > 0 {
		err = a.LacksModel(ctx)
	}
	if err == nil {
		a.listenForCommands()
		err = a.Run(ctx)
	}
	return errors.Join(err, a.Journal.Close())
}

func (h *Home) log(cfg *config.Config) {
	options := &slog.HandlerOptions{Level: cfg.Logging.Level, ReplaceAttr: h.Redactor.RedactAttr}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if cfg.Logging.JSON {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
	for _, warning := range cfg.Warnings {
		slog.Warn(warning.String())
	}
}

// Lock makes this the only daemon on its home.
func (h *Home) Lock() (*flock.Flock, error) {
	if err := os.MkdirAll(h.StateDir(), 0o700); err != nil {
		return nil, SetupError{err}
	}
	lock := flock.New(filepath.Join(h.StateDir(), "lock"))
	switch held, err := lock.TryLock(); {
	case err != nil:
		return nil, SetupError{err}
	case !held:
		return nil, SetupError{fmt.Errorf("another justin is running on %s: stop it, or give this one its own --home", h.Dir)}
	}
	return lock, nil
}

// WriteStarter writes a first justin.yaml, unless there is one.
func (h *Home) WriteStarter() error {
	file := filepath.Join(h.Dir, config.File)
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return renameio.WriteFile(file, []byte(config.Starter), 0o600)
}

// SetupError is a fault that the owner must mend.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }

func (e SetupError) Unwrap() error { return e.Err }

// NeedsOwner reports whether a fault would still be there after a restart.
func NeedsOwner(err error) bool {
	_, badConfig := errors.AsType[*config.Error](err)
	_, badSetup := errors.AsType[SetupError](err)
	badJournal := errors.Is(err, journal.ErrNewer) || errors.Is(err, journal.ErrDamaged)
	return badConfig || badSetup || badJournal || errors.Is(err, chat.ErrRefused)
}
