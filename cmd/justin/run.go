package main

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
	"github.com/spf13/cobra"

	"justin/internal/assistant"
	"justin/internal/config"
)

func (c *cli) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the assistant",
		Long: `Run the assistant until it is interrupted. A first run creates the home, and the
channels and forums that the bindings name.

It exits with 78 after a fault that a restart cannot cure.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
}

func (c *cli) run(ctx context.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	c.log(cfg)
	if len(cfg.Accounts) > 0 {
		// The first login would otherwise wait for this, which takes as long as opening the home.
		go x509.SystemCertPool() //nolint:errcheck // the login reports it
	}
	lock, err := c.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	c.daemon = true
	if err := c.writeStarter(); err != nil {
		return setupError{err}
	}
	a, err := c.open(cfg)
	if err != nil {
		return err
	}
	if err = a.checkModels(ctx); err == nil {
		a.listenForCommands()
		err = a.Run(ctx)
	}
	return errors.Join(err, a.Journal.Close())
}

func (c *cli) log(cfg *config.Config) {
	options := &slog.HandlerOptions{Level: cfg.Logging.Level}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if cfg.Logging.JSON {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(c.secrets.Handler(handler)))
	for _, warning := range cfg.Warnings {
		slog.Warn(warning.String())
	}
}

// lock makes this the only daemon on its home.
func (c *cli) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(c.stateDir(), 0o700); err != nil {
		return nil, setupError{err}
	}
	lock := flock.New(filepath.Join(c.stateDir(), "lock"))
	switch held, err := lock.TryLock(); {
	case err != nil:
		return nil, setupError{err}
	case !held:
		return nil, setupError{fmt.Errorf("another justin is running on %s: stop it, or give this one its own --home", c.dir)}
	}
	return lock, nil
}

func (c *cli) writeStarter() error {
	file := filepath.Join(c.dir, config.File)
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return renameio.WriteFile(file, []byte(config.Starter), 0o600)
}

// versioning commits the home's markdown.
func (a *app) versioning() part {
	a.home.OnCommit = a.tellOfCommits
	return part{status: a.commitStatus, Feature: assistant.Feature{Run: func(ctx context.Context) error {
		a.home.Run(ctx)
		return nil
	}}}
}
