package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/scheduler"
)

// setter sets one turn's watches and kept commands.
type setter struct {
	*Supervisor
	scope    *tools.Scope
	settings Settings
	// spec is the one that the gate has just seen: a turn's calls run one at a time, each straight after its gate.
	spec scheduler.Spec
}

// tools replaces remind with one that takes a command, and exec with one that can keep.
func (sv *Supervisor) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !scope.Mindset.Tools.Allows(catalog.Exec) {
		return nil
	}
	s := &setter{Supervisor: sv, scope: scope, settings: sv.shell.settings(scope.Mindset).pinned()}
	return []turn.Tool{s.remindTool(), s.execTool(sv.shell.exec(scope, s.settings, false))}
}

func (s *setter) remindTool() turn.Tool {
	tool := tools.Remind(s.scope)
	tool.NeedsRun = func(args json.RawMessage) bool {
		a, refusal := tools.Decode[tools.RemindArgs](turn.Call{Args: args})
		return refusal == nil && strings.TrimSpace(a.Command) != ""
	}
	tool.Trusted, tool.Prepare, tool.Run = false, func(context.Context, turn.Call) { s.settings.Effective() }, s.watch
	tool.Gate = tools.WithArgs(func(tx *journal.Tx, call turn.Call, a tools.RemindArgs) (bool, error) {
		if a.Change != 0 || a.Ticket != "" {
			return false, errors.New("command goes with neither change nor ticket; to replace a command, cancel its reminder and set another")
		}
		return s.gate(tx, call, a.Spec(), scheduler.Task{Command: a.Command})
	})
	return tool
}

func (s *setter) execTool(plain turn.Tool) turn.Tool {
	tool := plain
	tool.Gate = tools.WithArgs(func(tx *journal.Tx, call turn.Call, r request) (bool, error) {
		if !r.Keep || r.validate() != nil {
			return plain.Gate(tx, call)
		}
		return s.gate(tx, call, scheduler.Spec{Text: r.Command}, scheduler.Task{Command: r.Command, Keep: true})
	})
	tool.Run = tools.WithArgs(func(ctx context.Context, call turn.Call, r request) (turn.Result, error) {
		if !r.Keep {
			return plain.Run(ctx, call)
		}
		return s.add(call, "only if it keeps failing. It starts now, and reminders pauses or cancels it. "+
			"To read its output, have it write to a file.")
	})
	return tool
}

func (s *setter) gate(tx *journal.Tx, call turn.Call, spec scheduler.Spec, task scheduler.Task) (pause bool, _ error) {
	s.spec, s.spec.Task, s.spec.Task.Mindset = spec, task, s.scope.Mindset.ID
	if _, err := s.scheduler.Draft(tx, call.Turn, s.spec); err != nil {
		return false, err // before anybody is asked, or anything runs
	}
	q := s.settings.question(request{Command: task.Command})
	if q != nil {
		q.Action += ", **again and again until it is cancelled**, with whatever its files then hold"
		q.Always, s.spec.State.Approved = "", s.settings.place()
	}
	return approvals.Gate(s.shell.secrets, func(*journal.Tx, turn.Call) (*approvals.Question, error) { return q, nil })(tx, call)
}

// watch makes the first run, with which later ones are compared.
func (s *setter) watch(ctx context.Context, call turn.Call) (turn.Result, error) {
	c, err := s.prepare(s.scope, s.spec.Task, s.spec.State)
	if err != nil {
		return turn.Result{}, err
	}
	if s.spec.State.Told = s.run(ctx, c); s.spec.State.Told == "" {
		return turn.Result{}, context.Cause(ctx)
	}
	return s.add(call, "when the result is no longer:\n"+s.spec.State.Told)
}

func (s *setter) add(call turn.Call, wakes string) (result turn.Result, _ error) {
	err := s.shell.journal.Write(func(tx *journal.Tx) error {
		r, err := s.scheduler.Add(tx, call.Turn, s.spec)
		result.Text = fmt.Sprintf("Set %s. It goes on in a done ticket, and wakes you %s", r, wakes)
		return err
	})
	return result, err
}
