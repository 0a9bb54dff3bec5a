// Package shell gives mindsets the exec tool.
//
// A command runs in the sandbox, on the machine that the owner named, or with a
// person's approval. It runs unconfined and unasked only where the owner chose
// [Host], or put a program that only looks on the [Allowlist].
package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"justin/internal/assistant"
	"justin/internal/background"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
)

// Shell runs the commands of all mindsets.
type Shell struct {
	journal  *journal.Journal
	secrets  *secret.Redactor
	settings func(mindsets.Mindset) Settings
	jobs     *background.Jobs
}

// New returns a shell that asks for a mindset's settings at each turn.
func New(j *journal.Journal, secrets *secret.Redactor, settings func(mindsets.Mindset) Settings) *Shell {
	return &Shell{j, secrets, settings, background.New(j, secrets)}
}

// Feature plugs the shell in. It needs [approvals.Feature] beside it.
func (s *Shell) Feature() assistant.Feature {
	b := s.jobs
	return assistant.Feature{Tools: s.tools, Run: b.Run, Stop: b.StopAll, Ending: b.Ending}
}

// request is the tool's arguments.
type request struct {
	Command    string            `json:"command,omitempty"`
	Timeout    int               `json:"timeout,omitempty" jsonschema:"Seconds. Default: 600, or none in the background"`
	Outside    bool              `json:"outside,omitempty" jsonschema:"Leave the sandbox, if a person approves"`
	Background bool              `json:"background,omitempty" jsonschema:"Outlasts your turn, and its end wakes you. Don't detach it yourself"`
	Keep       bool              `json:"keep,omitempty" jsonschema:"For a server: restarted until cancelled in reminders"`
	Check      background.Number `json:"check,omitempty" jsonschema:"Number of a background command to read"`
	Stop       background.Number `json:"stop,omitempty" jsonschema:"Number of one to end"`
}

const (
	jobKind = "command"
	// commandLimit is far above any script that a model writes in one answer.
	commandLimit = 1 << 20
	// timeoutLimit is a year in seconds, which keeps a duration from overflowing.
	timeoutLimit = 365 * 24 * 60 * 60
)

func (r request) validate() error {
	switch hasCommand := strings.TrimSpace(r.Command) != ""; {
	case hasCommand == (r.Check != 0 || r.Stop != 0), r.Check != 0 && r.Stop != 0:
		return errors.New("give exactly one of command, check and stop")
	case r.Keep && !hasCommand:
		return errors.New("a kept command is a reminder: list or cancel it with reminders")
	case r.Keep && r.Outside:
		return errors.New("keep stays in the sandbox; outside it, set up a service, as with systemd")
	case len(r.Command) > commandLimit:
		return fmt.Errorf("the command is over %d MiB: put it in files", commandLimit>>20)
	case r.Timeout < 0 || r.Timeout > timeoutLimit:
		return errors.New("timeout is a number of seconds, up to a year")
	}
	return nil
}

func (s *Shell) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !scope.Mindset.Tools.Allows(catalog.Exec) {
		return nil
	}
	return []turn.Tool{s.exec(scope, s.settings(scope.Mindset).pinned(), false)}
}

// Strict returns the exec tool, but with a command's failure as an error.
func (s *Shell) Strict(scope *tools.Scope) turn.Tool {
	return s.exec(scope, s.settings(scope.Mindset).pinned(), true)
}

func (s *Shell) exec(scope *tools.Scope, settings Settings, strict bool) turn.Tool {
	tool := tools.External(catalog.Exec, settings.describe(), func(ctx context.Context, call turn.Call, r request) (turn.Result, error) {
		switch {
		case r.Check != 0:
			return s.jobs.Check(call.Turn, jobKind, r.Check)
		case r.Stop != 0:
			return tools.Text(s.jobs.Stop(call.Turn, jobKind, r.Stop))
		}
		if err := settings.keepAllowed(scope.Journal, call, r); err != nil {
			return turn.Result{}, err
		}
		// A grant applies at once, but the mode stays the one that the gate went by.
		now := s.settings(scope.Mindset)
		settings.Env, settings.SSHKeys, settings.Network, settings.Machine = now.Env, now.SSHKeys, now.Network, now.Machine
		c, err := settings.command(scope, r)
		switch {
		case err != nil:
			return turn.Result{}, err
		case r.Background:
			return tools.Text(s.jobs.Start(call.Turn, jobKind, r.Command, c.start))
		}
		result, err := sandbox.Run(ctx, c.spec)
		if result.Stopped {
			err = context.Cause(ctx) // so that the turn reports it as interrupted
		}
		if err != nil {
			return turn.Result{}, err
		}
		report := c.report(result)
		if strict && (result.Code != 0 || result.TimedOut || result.Exceeded != "") {
			err = errors.New(report)
		}
		return tools.Text(report, err)
	})
	tool.Prepare = func(context.Context, turn.Call) { settings.Effective() }
	tool.Gate = approvals.Gate(s.secrets, tools.WithArgs(func(_ *journal.Tx, _ turn.Call, r request) (*approvals.Question, error) {
		if err := r.validate(); err != nil || r.Check != 0 || r.Stop != 0 {
			return nil, err
		}
		return settings.question(r), nil
	}))
	return tool
}

func (s Settings) describe() string {
	if len(s.Via) > 0 {
		return "Shell on another machine, without your files."
	}
	return "Shell in your workspace. cd and variables last one call."
}

// timeout returns how long a request may run, or zero for no limit.
func (s Settings) timeout(r request) time.Duration {
	const usual = 10 * time.Minute
	switch asked := time.Duration(r.Timeout) * time.Second; {
	case s.Timeout > 0 && (asked == 0 || asked > s.Timeout):
		return s.Timeout
	case asked == 0 && !r.Background:
		return usual
	default:
		return asked
	}
}
