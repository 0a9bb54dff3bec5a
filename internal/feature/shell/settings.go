package shell

import (
	"slices"
	"sync"
	"time"

	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/sandbox/network"
	"justin/internal/tools"
)

// Mode says how far a mindset's commands are trusted. If it is empty, they are
// sandboxed where that is possible, and asked about elsewhere.
type Mode string

// The modes.
const (
	Sandbox Mode = "sandbox" // confined; with Via, the other machine is the boundary
	Ask     Mode = "ask"     // unconfined, each after an approval
	Host    Mode = "host"    // unconfined and unasked
)

// Settings are how one mindset runs commands.
type Settings struct {
	Mode Mode
	// CanConfine proves that this machine has a sandbox, which is slow the first time. Nil means no.
	CanConfine func() bool
	Via        []string
	// Timeout, if not zero, is the longest that any command may run.
	Timeout time.Duration
	Quota   sandbox.Quota
	Env     []string // NAME=value
	// Allowlist is nil for a mindset that can have none.
	Allowlist Allowlist

	// The rest is as in [sandbox.Spec]. Every workspace is hidden without being listed.
	Cache   string
	Hidden  []string
	SSHKeys []string
	Network network.Rule
	Machine bool
}

// Effective returns the mode that applies on this machine.
func (s Settings) Effective() Mode {
	switch {
	case s.Mode == Ask || s.Mode == Host:
		return s.Mode
	case s.Mode == Sandbox && len(s.Via) > 0, s.CanConfine != nil && s.CanConfine():
		return Sandbox
	}
	return Ask
}

// pinned returns settings that keep one mode throughout. Only their first use waits for the self-test.
func (s Settings) pinned() Settings {
	mode := sync.OnceValue(s.Effective)
	s.CanConfine = func() bool { return mode() == Sandbox }
	return s
}

func (s Settings) remote(r request) bool { return len(s.Via) > 0 && !r.Outside }

// question returns what a request needs consent for, or nil.
func (s Settings) question(r request) *approvals.Question {
	mode := s.Effective()
	if mode == Sandbox && !r.Outside || mode == Host && (len(s.Via) == 0 || !r.Outside) {
		return nil
	}
	action := "run this outside the sandbox, with all your user's rights"
	if s.remote(r) {
		action = "run this through its `exec.via`"
	}
	if r.Background {
		action += ", in the background"
	}
	q := &approvals.Question{Action: action, Detail: r.Command, Format: "sh"}
	if program := s.allowable(r); program != "" {
		if slices.Contains(s.Allowlist.Programs(), program) {
			return nil
		}
		q.Always = alwaysMeans(program)
	}
	return q
}

// command prepares a request that has any approval that it needs.
func (s Settings) command(scope *tools.Scope, r request) (c command, err error) {
	c = command{scope: scope, spec: sandbox.Spec{Dir: scope.Mindset.Workspace.Dir(), Env: s.Env, Cache: s.Cache, Quota: s.Quota}}
	switch {
	case s.remote(r):
		c.spec.Via = s.Via
	case s.Effective() == Sandbox && !r.Outside:
		c.spec, err = s.Confined(scope)
	}
	c.spec.Command, c.spec.Timeout, c.spec.Log = r.Command, s.timeout(r), newLog(c.spec.Dir)
	if dir, _ := scope.StartDir(); dir != c.spec.Dir && !s.remote(r) { // the shell goes there once it is confined
		c.spec.Command = "cd " + sandbox.Quote(dir) + " || exit; " + r.Command
	}
	c.spec.Leftovers = "\n[What this left running, as with &, nohup or tmux, has been ended. " +
		"To keep a program running, use background or keep, and keep the program itself in the foreground: no &, -d or daemon mode]"
	return c, err
}

// Confined describes a turn's sandbox, whatever the mode. It lacks only a command.
func (s Settings) Confined(scope *tools.Scope) (sandbox.Spec, error) {
	spec := sandbox.Spec{Dir: scope.Mindset.Workspace.Dir(), Env: s.Env, Quota: s.Quota, Confined: true,
		Cache: s.Cache, Hidden: slices.Clone(s.Hidden), SSHKeys: s.SSHKeys, Network: s.Network, Machine: s.Machine}
	grants, err := journal.View(scope.Journal, scope.Grants)
	for _, skill := range slices.Concat(scope.Skills.Skills, scope.Skills.Manual) {
		if grant, shared := scope.SkillGrant(skill.Dir); shared {
			grants = append(grants, grant)
		}
	}
	for _, grant := range grants {
		if grant.Writable {
			spec.Writable = append(spec.Writable, grant.Path)
		} else {
			spec.ReadOnly = append(spec.ReadOnly, grant.Path)
		}
	}
	for _, m := range scope.Roster.Mindsets {
		// A workspace may be handed over, or granted, as a whole.
		if dir := m.Workspace.Dir(); !slices.Contains(spec.ReadOnly, dir) && !slices.Contains(spec.Writable, dir) {
			spec.Hidden = append(spec.Hidden, dir)
		}
	}
	return spec, err
}
