package daemon

import (
	"log/slog"
	"path/filepath"

	"justin/internal/assistant"
	"justin/internal/config"
	"justin/internal/feature/shell"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

func (a *App) shellPart() part {
	return part{Feature: shell.New(a.Journal, a.Secrets, a.shellSettings).Feature(), adjust: a.hideGrants, check: a.checkSandbox}
}

// shellSettings says how a mindset runs commands. A team member's agent gets the defaults, and no grants.
func (a *App) shellSettings(m mindsets.Mindset) shell.Settings {
	cfg, home := a.Config(), a.Workspaces.Dir()
	var own config.Mindset
	if m.Member == 0 {
		own = Entry(cfg, m.ID)
	}
	state := filepath.Join(home, "state")
	s := shell.Settings{
		Mode: shell.Mode(own.Exec.Mode), Via: own.Exec.Via, Timeout: own.Exec.Timeout,
		CanConfine: func() bool { return a.proveSandbox() == nil },
		Quota:      sandbox.Quota{Memory: own.Exec.Memory, Disk: own.Exec.Disk, Processes: own.Exec.Processes},
		Cache:      filepath.Join(state, "homes", string(m.ID)), SSHKeys: cfg.Grants().SSHKeys(own.ID),
		// The home's own files are named too, since each may be a link to somewhere else.
		Hidden: []string{home, state, filepath.Join(home, config.File), filepath.Join(home, config.EnvFile)},
	}
	if m.Member == 0 {
		s.Allowlist = allowlist{a, m.ID}
	}
	s.Network = cfg.Grants().Rule(own.ID)
	for _, name := range own.Grants.Env {
		if value := cfg.Getenv(name); value != "" {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	return s
}

// proveSandbox works in state/, since a container may have no other folder that can be written.
func (a *App) proveSandbox() *sandbox.Failure {
	return sandbox.Prove(filepath.Join(a.Workspaces.Dir(), "state"))
}

// confinedShell returns a turn's sandbox, or nil if its mindset has no exec or the machine no sandbox.
func (a *App) confinedShell(scope *tools.Scope) *sandbox.Spec {
	if !scope.Mindset.Tools.Allows(catalog.Exec) || a.proveSandbox() != nil {
		return nil
	}
	spec, err := a.shellSettings(scope.Mindset).Confined(scope)
	if err != nil {
		slog.Error("reading a mindset's grants", "mindset", scope.Mindset.ID, "reason", err)
		return nil
	}
	return &spec
}

// hideGrants makes secrets of the granted variables, but for plain settings.
func (a *App) hideGrants(cfg *config.Config, _ *assistant.Settings) error {
	for _, m := range cfg.Mindsets {
		for _, name := range m.Grants.Env {
			if value := cfg.Getenv(name); config.IsSecret(name, value) {
				a.Secrets.Add(value)
			}
		}
	}
	return nil
}
