// Package service has systemd or launchd keep justin running.
//
// A unit restarts justin after a crash, and never after a fault that a restart
// cannot cure. Paths are quoted so that they stay paths. No secret goes into a
// unit, and a file that this package did not write is never replaced or removed.
package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"justin/internal/retry"
)

// signature marks a unit as ours.
const signature = "Written by `justin service install`, which replaces it when run again."

// Spec says what to run.
type Spec struct {
	Name    string // of the service
	Program string // an absolute path
	Home    string
	Env     map[string]string // anyone on the machine may read it
}

// Unit is a service's file, and how its manager is told of it.
type Unit struct {
	File, Text string
	// Hints tell the owner how to look after it.
	Hints []string
	// start and stop are command lines. unload comes before start, and may fail.
	unload      []string
	start, stop [][]string
}

func (s Spec) check() error {
	for _, text := range slices.AppendSeq([]string{s.Program, s.Home}, maps.Values(s.Env)) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a service cannot be given %q: rename it, so that it is plain text on one line", text)
		}
	}
	return nil
}

// Installed reports whether the unit's file exists. It fails if that is someone
// else's, or if the service manager is missing.
func (u Unit) Installed() (bool, error) {
	if _, err := exec.LookPath(u.start[0][0]); err != nil {
		return false, fmt.Errorf("there is no %s here: have your own supervisor start `justin run`, and not restart it after exit status 78",
			u.start[0][0])
	}
	text, err := os.ReadFile(u.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && !bytes.Contains(text, []byte(signature)):
		return true, fmt.Errorf("%s was not written by justin, so it is left alone: move it aside first", u.File)
	}
	return true, err
}

// Install writes the unit, and starts or restarts the service.
func (u Unit) Install(ctx context.Context) error {
	if _, err := u.Installed(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(u.File), 0o755); err != nil {
		return err
	}
	if err := renameio.WriteFile(u.File, []byte(u.Text), 0o644); err != nil {
		return err
	}
	stopping := u.unload != nil && run(ctx, u.unload) == nil // it is not loaded the first time
	err := run(ctx, u.start...)
	// launchd unloads in its own time, of up to 20 seconds, and refuses to load meanwhile.
	for tries := 0; err != nil && stopping && tries < 50 && retry.Sleep(ctx, time.Second/2) == nil; tries++ {
		err = run(ctx, u.start...)
	}
	if err != nil {
		return fmt.Errorf("%s is written, but the service was not started: %w", u.File, err)
	}
	return nil
}

// Uninstall stops the service and removes its unit.
func (u Unit) Uninstall(ctx context.Context) error {
	if installed, err := u.Installed(); err != nil {
		return err
	} else if !installed {
		return fmt.Errorf("no service is installed for this home: there is no %s", u.File)
	}
	stopping := run(ctx, u.stop...)
	if err := os.Remove(u.File); err != nil {
		return errors.Join(stopping, err)
	}
	if stopping != nil {
		return fmt.Errorf("%s is removed, but the service could not be stopped: %w", u.File, stopping)
	}
	return nil
}

func run(ctx context.Context, commands ...[]string) error {
	for _, words := range commands {
		if printed, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", strings.Join(words, " "), err, bytes.TrimSpace(printed))
		}
	}
	return nil
}

// ProgramPath returns this program as it was called. A link is kept, since an upgrade may point it elsewhere.
func ProgramPath() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return os.Executable()
	}
	return filepath.Abs(path)
}

// For returns the unit for a home on this system. A home other than the usual one gets a name of its own.
func For(home, usual string, ofUser bool, env map[string]string) (Unit, error) {
	program, err := ProgramPath()
	if err != nil {
		return Unit{}, err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Unit{}, err
	}
	spec := Spec{Name: "justin", Program: program, Home: home, Env: env}
	if home != usual {
		sum := sha256.Sum256([]byte(home))
		spec.Name = fmt.Sprintf("justin-%x", sum[:4])
	}
	switch {
	case runtime.GOOS == "darwin":
		return Launchd(spec, user, os.Getuid())
	case os.Geteuid() == 0 && !ofUser:
		return Systemd(spec, "")
	}
	return Systemd(spec, cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")))
}
