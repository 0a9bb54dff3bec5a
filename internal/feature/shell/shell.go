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
	"math"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/internal/workers"
	"justin/mindsets"
	"justin/scheduler"
)

// Shell runs the commands of all mindsets.
type Shell struct {
	// Run runs a watch or a kept command. A simulation replaces it.
	Run func(context.Context, sandbox.Spec) (sandbox.Result, error)

	assistant *assistant.Assistant
	settings  func(mindsets.Mindset) Settings
	jobs      background

	// These are for the watches and kept commands, which the scheduler holds.
	pool     *workers.Pool[scheduler.ID]
	watching chan struct{} // limits the watches that run at once
	running  sync.Map      // of scheduler.ID
}

// New returns a shell that asks for a mindset's settings at each turn.
func New(a *assistant.Assistant, settings func(mindsets.Mindset) Settings) *Shell {
	sh := &Shell{Run: sandbox.Run, assistant: a, settings: settings, watching: make(chan struct{}, watchesAtOnce),
		jobs: background{journal: a.Journal, secrets: a.Secrets}}
	sh.jobs.life, sh.jobs.end = context.WithCancelCause(context.Background())
	sh.pool = workers.New(func() int { return math.MaxInt }, sh.work)
	a.Scheduler.OnCommand = sh.pool.Wake
	return sh
}

// Feature plugs the shell in. It needs the feature of package approvals beside it.
func (sh *Shell) Feature() assistant.Feature {
	return assistant.Feature{Tools: sh.tools, Stop: sh.jobs.stopAll, Ending: sh.jobs.ending, Reconcile: sh.review,
		Run: func(ctx context.Context) error {
			group, ctx := errgroup.WithContext(ctx)
			group.Go(func() error { return sh.jobs.run(ctx) })
			group.Go(func() error { return sh.pool.Run(ctx) })
			return group.Wait()
		}}
}

// request is the tool's arguments.
type request struct {
	Command    string `json:"command,omitempty"`
	Timeout    int    `json:"timeout,omitempty" jsonschema:"Seconds. Default: 600, or none in the background"`
	Outside    bool   `json:"outside,omitempty" jsonschema:"Leave the sandbox, if a person approves"`
	Background bool   `json:"background,omitempty" jsonschema:"Outlasts your turn, and its end wakes you. Don't detach it yourself"`
	Keep       bool   `json:"keep,omitempty" jsonschema:"For a server: restarted until cancelled in reminders"`
	Check      jobID  `json:"check,omitempty" jsonschema:"Number of a background command to read"`
	Stop       jobID  `json:"stop,omitempty" jsonschema:"Number of one to end"`
}

const (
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

// session is the shell as one turn uses it.
type session struct {
	*Shell
	scope *tools.Scope
	// own are the mindset's settings, whose mode stays the one that a gate went by.
	own    Settings
	strict bool // a command's failure is an error
	// spec is the one that the gate has just seen: a turn's calls run one at a time, each straight after its gate.
	spec scheduler.Spec
}

// tools offers exec, and replaces remind with one that takes a command.
func (sh *Shell) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !scope.Mindset.Tools.Allows(catalog.Exec) {
		return nil
	}
	s := &session{Shell: sh, scope: scope, own: sh.settings(scope.Mindset).pinned()}
	return []turn.Tool{s.remindTool(), s.execTool()}
}

// Strict returns the exec tool, but with a command's failure as an error.
func (sh *Shell) Strict(scope *tools.Scope) turn.Tool {
	return (&session{Shell: sh, scope: scope, own: sh.settings(scope.Mindset).pinned(), strict: true}).execTool()
}

func (s *session) execTool() turn.Tool {
	tool := tools.External(catalog.Exec, s.own.describe(), s.exec)
	tool.Prepare = s.prove
	tool.Gate = tools.WithArgs(func(tx *journal.Tx, call turn.Call, r request) (pause bool, _ error) {
		switch err := r.validate(); {
		case err != nil || r.Check != 0 || r.Stop != 0:
			return false, err
		case r.Keep:
			return s.gateRepeated(tx, call, scheduler.Spec{Text: r.Command}, scheduler.Task{Command: r.Command, Keep: true})
		}
		return s.own.question(r).Admit(tx, call, s.assistant.Secrets)
	})
	return tool
}

// prove settles the mode, which may take a while, before a gate needs it in a transaction.
func (s *session) prove(context.Context, turn.Call) { s.own.Effective() }

func (s *session) exec(ctx context.Context, call turn.Call, r request) (turn.Result, error) {
	switch {
	case r.Check != 0:
		return s.jobs.check(call.Turn, r.Check)
	case r.Stop != 0:
		return tools.Text(s.jobs.stop(call.Turn, r.Stop))
	case r.Keep:
		return s.add(call, "only if it keeps failing. It starts now, and reminders pauses or cancels it. "+
			"To read its output, have it write to a file.")
	}
	if err := s.own.keepAllowed(s.scope.Journal, call, r); err != nil {
		return turn.Result{}, err
	}
	now := s.settings(s.scope.Mindset) // a grant applies at once
	s.own.Env, s.own.SSHKeys, s.own.Network, s.own.Machine = now.Env, now.SSHKeys, now.Network, now.Machine
	c, err := s.own.command(s.scope, r)
	switch {
	case err != nil:
		return turn.Result{}, err
	case r.Background:
		return tools.Text(s.jobs.start(call.Turn, r.Command, c))
	}
	result, err := sandbox.Run(ctx, c.spec)
	if result.Stopped {
		err = context.Cause(ctx) // so that the turn reports it as interrupted
	}
	if err != nil {
		return turn.Result{}, err
	}
	report := c.report(result)
	if s.strict && (result.Code != 0 || result.TimedOut || result.Exceeded != "") {
		err = errors.New(report)
	}
	return tools.Text(report, err)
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
