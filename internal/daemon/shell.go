package daemon

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

func (a *App) shellFeature(s *shell.Shell) assistant.Feature {
	f := s.Feature()
	f.Check = func(ctx context.Context) []chat.Finding { return s.Check(ctx, a.Settings().Roster, a.testSandbox()) }
	return f
}

// shellSettings says how a mindset runs commands. A team member's agent gets the defaults, and no grants.
func (a *App) shellSettings(m mindsets.Mindset) shell.Settings {
	cfg, home := a.Config(), a.Workspaces.Dir()
	var own config.Mindset
	if m.Member == 0 {
		own = cfg.Mindset(m.ID)
	}
	state := filepath.Join(home, "state")
	s := own.Exec
	s.CanConfine = func() bool { return a.testSandbox() == nil }
	s.Cache, s.SSHKeys = a.commandHome(m.ID), cfg.Grants().SSHKeys(string(own.ID))
	// The home's own files are named too, since each may be a link to somewhere else.
	s.Hidden = []string{home, state, filepath.Join(home, config.File), filepath.Join(home, config.EnvFile)}
	if m.Member == 0 {
		s.Allowlist = allowlist{a, m.ID}
	}
	s.Network, s.Machine = cfg.Grants().Rule(string(own.ID)), own.Grants.Machine
	for _, name := range append([]string{"TZ"}, own.Grants.Env...) {
		if value := cfg.Getenv(name); value != "" {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	return s
}

// testSandbox works in state/, since a container may have no other folder that can be written.
func (a *App) testSandbox() *sandbox.Failure {
	return sandbox.SelfTest(filepath.Join(a.Workspaces.Dir(), "state"))
}

// confinedShell returns a turn's sandbox, or nil if its mindset has no exec or the machine no sandbox.
func (a *App) confinedShell(scope *tools.Scope) *sandbox.Spec {
	if !scope.Mindset.Tools.Allows(catalog.Exec) || a.testSandbox() != nil {
		return nil
	}
	spec, err := a.shellSettings(scope.Mindset).Confined(scope)
	if err != nil {
		slog.Error("reading a mindset's grants", "mindset", scope.Mindset.ID, "reason", err)
		return nil
	}
	return &spec
}

// allowlist is a mindset's exec.allow in justin.yaml.
type allowlist struct {
	app     *App
	mindset journal.MindsetID
}

func (l allowlist) Programs() []string { return l.app.Config().Mindset(l.mindset).Programs }

func (l allowlist) Add(program string) error {
	if err := l.app.Editor().AllowProgram(string(l.mindset), program); err != nil {
		return l.app.Redacted(err)
	}
	return l.app.Reload()
}

func (l allowlist) Writable() []string {
	folders := []string{l.app.Workspaces.Dir()}
	for _, m := range l.app.Config().Mindsets {
		folders = slices.Concat(folders, []string{m.Dir}, m.Grants.Folders)
	}
	return folders
}

// commandHome is the HOME of a mindset's commands.
func (a *App) commandHome(id journal.MindsetID) string {
	return filepath.Join(a.StateDir(), "homes", string(id))
}
