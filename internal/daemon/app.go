// Package daemon builds the running program from a configuration, reloads it, and
// answers the control socket. Only it knows every chat service and feature.
package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/google/renameio/v2"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/feature/github"
	"justin/internal/feature/search"
	"justin/internal/feature/terminal"
	"justin/internal/feature/triggers"
	"justin/internal/journal"
	"justin/internal/model/providers"
	"justin/internal/secret"
	"justin/workspaces"
)

// Home is a home folder that has not been opened yet. Every command starts from one.
type Home struct {
	Dir      string
	Version  string // of the program
	Net      Network
	Redactor secret.Redactor
	// running is set if this process runs the assistant, and does not just look at its home.
	running bool
}

// StateDir returns the folder of the journal, the lock and the control socket.
func (h *Home) StateDir() string { return filepath.Join(h.Dir, "state") }

// EnvFile returns the path of .env.
func (h *Home) EnvFile() string { return filepath.Join(h.Dir, config.EnvFile) }

// Load reads the configuration, and learns its secrets. It refuses a home that is half filled.
func (h *Home) Load() (*config.Config, error) {
	if _, err := h.ResumesFill(""); err != nil {
		return nil, err
	}
	cfg, err := config.Load(h.Dir, os.Environ())
	if err == nil {
		h.Redactor.Add(cfg.Secrets...)
	}
	return cfg, err
}

// Editor returns what changes justin.yaml and .env.
func (h *Home) Editor() config.Editor { return config.Editor{Home: h.Dir, Environ: os.Environ()} }

// App is an assistant on an open home. It is put together in the same way for
// every command, but only the daemon runs it.
type App struct {
	*Home
	*assistant.Assistant
	Workspaces    *workspaces.Home
	console       *terminal.Terminal
	index         *search.Index
	config        atomic.Pointer[config.Config]
	catalog       atomic.Pointer[providers.Catalog]
	gitHub        atomic.Pointer[github.Client]
	lastBoardLink atomic.Value
	triggers      *triggers.Service

	// reloading lets one configuration be prepared at a time, and guards the fields below.
	reloading sync.Mutex
	// next is the configuration that is being prepared. Only a feature's Prepare may read it.
	next *config.Config
	// refused is the fault that the owner was last told of, until it is mended.
	refused string
}

// Config returns the configuration that is in effect.
func (a *App) Config() *config.Config { return a.config.Load() }

// Open makes whatever the home lacks. It starts nothing and contacts nobody.
func (h *Home) Open(cfg *config.Config) (*App, error) {
	home, err := workspaces.Open(h.Dir, h.Redactor.Redact)
	if err != nil {
		return nil, SetupError{err}
	}
	j, err := journal.Open(h.StateDir())
	if err != nil {
		return nil, err
	}
	a := &App{Home: h, Assistant: assistant.New(j, &h.Redactor), Workspaces: home, console: terminal.New(j)}
	a.index = &search.Index{Journal: j, Embedder: a.embedder}
	a.config.Store(cfg)
	a.Add(a.features()...)
	if err := a.apply(cfg); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return a, nil
}

// With opens the home for one command, whether or not the daemon is running.
func (h *Home) With(do func(*App) error) error {
	cfg, err := h.Load()
	if err != nil {
		return err
	}
	a, err := h.Open(cfg)
	if err != nil {
		return err
	}
	return errors.Join(do(a), a.Journal.Close())
}

// WithExisting is With for a command that must not make a home of a mistyped path.
func (h *Home) WithExisting(do func(*App) error) error {
	if err := h.MustExist(); err != nil {
		return err
	}
	return h.With(do)
}

// MustExist keeps a mistyped path from becoming a home.
func (h *Home) MustExist() error {
	_, err := os.Stat(filepath.Join(h.Dir, config.File))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s in %s: check --home and $JUSTIN_HOME, or make a home with `justin init` or `justin run`", config.File, h.Dir)
	}
	return err
}

// unfinishedFile exists while a command fills the home in several steps, and holds that command.
func (h *Home) unfinishedFile() string { return filepath.Join(h.StateDir(), "unfinished") }

// BeginFill keeps every other command off the home until [Home.FinishFill], even if this process
// is killed. The command is what the owner must type to take up the rest.
func (h *Home) BeginFill(command string) error {
	if resumed, err := h.ResumesFill(command); resumed || err != nil {
		return err
	}
	if err := os.MkdirAll(h.StateDir(), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(h.unfinishedFile(), []byte(command), 0o600)
}

// FinishFill ends what [Home.BeginFill] began.
func (h *Home) FinishFill() error { return os.RemoveAll(h.unfinishedFile()) }

// ResumesFill reports whether this command was cut short here. It fails if another one was.
func (h *Home) ResumesFill(command string) (bool, error) {
	begun, err := os.ReadFile(h.unfinishedFile())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && string(begun) != command:
		err = fmt.Errorf("%s is only partly filled. To finish it, run: %s\nTo use it as it is, delete %s", h.Dir, begun, h.unfinishedFile())
	}
	if err != nil {
		return false, SetupError{err}
	}
	return true, nil
}
