package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/feature/terminal"
	"justin/internal/journal"
	"justin/internal/model/providers"
	"justin/internal/secret"
	"justin/workspaces"
)

// cli is what every command starts from.
type cli struct {
	dir     string // the home
	net     network
	secrets secret.Redactor
	// daemon is set if this process runs the assistant, and does not just look at its home.
	daemon bool
}

func (c *cli) stateDir() string { return filepath.Join(c.dir, "state") }

func (c *cli) envFile() string { return filepath.Join(c.dir, config.EnvFile) }

// load reads the configuration, and learns its secrets. It refuses a home that is half filled.
func (c *cli) load() (*config.Config, error) {
	if _, err := c.resumes(""); err != nil {
		return nil, err
	}
	cfg, err := config.Load(c.dir, os.Environ())
	if err == nil {
		c.secrets.Add(cfg.Secrets...)
	}
	return cfg, err
}

// loadWith reads the configuration as it would be with one more variable.
func (c *cli) loadWith(variable, value string) (*config.Config, error) {
	return config.Load(c.dir, append(os.Environ(), variable+"="+value))
}

func (c *cli) editor() config.Editor { return config.Editor{Home: c.dir, Environ: os.Environ()} }

// app is an assistant on an open home. It is put together in the same way for
// every command, but only the daemon runs it.
type app struct {
	*cli
	*assistant.Assistant
	home    *workspaces.Home
	console *terminal.Terminal
	parts   []part
	config  atomic.Pointer[config.Config]
	catalog atomic.Pointer[providers.Catalog]
	reloads reloads
}

// open makes whatever the home lacks. It starts nothing and contacts nobody.
func (c *cli) open(cfg *config.Config) (*app, error) {
	home, err := workspaces.Open(c.dir, c.secrets.Redact)
	if err != nil {
		return nil, setupError{err}
	}
	j, err := journal.Open(c.stateDir())
	if err != nil {
		return nil, err
	}
	a := &app{cli: c, Assistant: assistant.New(j, &c.secrets), home: home, console: terminal.New(j)}
	a.config.Store(cfg)
	a.parts = a.assemble()
	for _, p := range a.parts {
		a.Add(p.Feature)
	}
	if err := a.apply(cfg); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return a, nil
}

// with opens the home for one command, whether or not the daemon is running.
func (c *cli) with(do func(*app) error) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	a, err := c.open(cfg)
	if err != nil {
		return err
	}
	return errors.Join(do(a), a.Journal.Close())
}

// withHome is with for a command that must not make a home of a mistyped path.
func (c *cli) withHome(do func(*app) error) error {
	if err := c.needHome(); err != nil {
		return err
	}
	return c.with(do)
}

// needHome keeps a mistyped path from becoming a home.
func (c *cli) needHome() error {
	_, err := os.Stat(filepath.Join(c.dir, config.File))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s in %s: check --home and $JUSTIN_HOME, or make a home with `justin init` or `justin run`", config.File, c.dir)
	}
	return err
}

// apply puts a configuration into effect, or leaves the last one as it is.
func (a *app) apply(cfg *config.Config) error {
	catalog := a.net.catalog(cfg)
	settings, err := a.settings(cfg, catalog)
	if err != nil {
		return setupError{err}
	}
	for _, p := range a.parts {
		if p.adjust == nil {
			continue
		}
		if err := p.adjust(cfg, settings); err != nil {
			return setupError{err}
		}
	}
	a.config.Store(cfg)
	a.catalog.Store(catalog)
	a.Configure(settings)
	for _, p := range a.parts {
		if p.applied != nil {
			p.applied(cfg)
		}
	}
	return nil
}
