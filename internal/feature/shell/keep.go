package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/scheduler"
)

func (s *session) remindTool() turn.Tool {
	tool := tools.Remind(s.scope)
	tool.NeedsRun = func(args json.RawMessage) bool {
		a, refusal := tools.Decode[tools.RemindArgs](turn.Call{Args: args})
		return refusal == nil && strings.TrimSpace(a.Command) != ""
	}
	tool.Trusted, tool.Prepare, tool.Run = false, s.prove, s.watch
	tool.Gate = tools.WithArgs(func(tx *journal.Tx, call turn.Call, a tools.RemindArgs) (bool, error) {
		if a.Change != 0 || a.Ticket != "" {
			return false, errors.New("command goes with neither change nor ticket; to replace a command, cancel its reminder and set another")
		}
		return s.gateRepeated(tx, call, a.Spec(), scheduler.Task{Command: a.Command})
	})
	return tool
}

// gateRepeated is the gate of a watch or a kept command.
func (s *session) gateRepeated(tx *journal.Tx, call turn.Call, spec scheduler.Spec, task scheduler.Task) (pause bool, _ error) {
	s.spec, s.spec.Task, s.spec.Task.Mindset = spec, task, s.scope.Mindset.ID
	if _, err := s.assistant.Scheduler.Draft(tx, call.Turn, s.spec); err != nil {
		return false, err // before anybody is asked, or anything runs
	}
	q := s.own.question(request{Command: task.Command})
	if q != nil {
		q.Action += ", **again and again until it is cancelled**, with whatever its files then hold"
		q.Always, s.spec.State.Approved = "", s.own.place()
	}
	return q.Admit(tx, call, s.assistant.Secrets)
}

// watch makes the first run, with which later ones are compared.
func (s *session) watch(ctx context.Context, call turn.Call) (turn.Result, error) {
	c, err := s.prepare(s.scope, s.spec.Task, s.spec.State)
	if err != nil {
		return turn.Result{}, err
	}
	if s.spec.State.Told = s.run(ctx, c); s.spec.State.Told == "" {
		return turn.Result{}, context.Cause(ctx)
	}
	return s.add(call, "when the result is no longer:\n"+s.spec.State.Told)
}

func (s *session) add(call turn.Call, wakes string) (result turn.Result, _ error) {
	err := s.assistant.Journal.Write(func(tx *journal.Tx) error {
		r, err := s.assistant.Scheduler.Add(tx, call.Turn, s.spec)
		result.Text = fmt.Sprintf("Set %s. It goes on in a done ticket, and wakes you %s", r, wakes)
		return err
	})
	return result, err
}
