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
	*Standing
	scope    *tools.Scope
	settings Settings
	// task is the one that the gate has just seen: a turn's calls run one at a time, each straight after its gate.
	task scheduler.Task
}

// tools replaces remind with one that takes a command, and exec with one that can keep.
func (st *Standing) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !scope.Mindset.Tools.Allows(catalog.Exec) {
		return nil
	}
	s := &setter{Standing: st, scope: scope, settings: st.shell.settings(scope.Mindset).pinned()}
	return []turn.Tool{s.remindTool(), s.execTool(st.shell.exec(scope, s.settings, false))}
}

func (s *setter) remindTool() turn.Tool {
	tool := tools.Remind(s.scope, s.assistant.Scheduler, s.assistant.Tracker)
	tool.NeedsRun = func(args json.RawMessage) bool {
		a, refusal := tools.Decode[tools.RemindArgs](turn.Call{Args: args})
		return refusal == nil && strings.TrimSpace(a.Command) != ""
	}
	tool.Trusted, tool.Prepare, tool.Run = false, func() { s.settings.Effective() }, tools.WithArgs(s.watch)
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
		if !r.Keep || r.validate() != nil || r.Check != 0 || r.Stop != 0 {
			return plain.Gate(tx, call)
		}
		return s.gate(tx, call, scheduler.Spec{Text: r.Command}, scheduler.Task{Command: r.Command, Keep: true})
	})
	tool.Run = tools.WithArgs(func(ctx context.Context, call turn.Call, r request) (turn.Result, error) {
		if !r.Keep {
			return plain.Run(ctx, call)
		}
		return tools.Text(s.keep(call.Turn, r))
	})
	return tool
}

var errTrial = errors.New("only a trial")

// gate refuses what the scheduler would, before anybody is asked or anything is run.
func (s *setter) gate(tx *journal.Tx, call turn.Call, spec scheduler.Spec, task scheduler.Task) (pause bool, _ error) {
	task.Mindset = s.scope.Mindset.ID
	err := tx.Try(func() error {
		if _, err := s.assistant.Scheduler.AddTask(tx, call.Turn, spec, task); err != nil {
			return err
		}
		return errTrial
	})
	if !errors.Is(err, errTrial) {
		return false, err
	}
	q := s.settings.question(request{Command: task.Command})
	if q != nil {
		q.Action += ", **again and again until it is cancelled**, with whatever its files then hold"
		q.Always, task.Approved = "", s.settings.place()
	}
	s.task = task
	return approvals.Gate(s.shell.secrets, func(*journal.Tx, turn.Call) (*approvals.Question, error) { return q, nil })(tx, call)
}

// watch makes the first run, with which later ones are compared.
func (s *setter) watch(ctx context.Context, call turn.Call, a tools.RemindArgs) (turn.Result, error) {
	c, err := s.prepare(s.scope, s.task)
	if err != nil {
		return turn.Result{}, err
	}
	ended, _ := s.run(ctx, slot{command: c}, nil) // only a kept or woken command uses the journal
	if ended.Stopped {
		return turn.Result{}, context.Cause(ctx)
	}
	var r scheduler.Reminder
	first := s.result(c, ended)
	err = s.shell.journal.Write(func(tx *journal.Tx) (err error) {
		if r, err = s.assistant.Scheduler.AddTask(tx, call.Turn, a.Spec(), s.task); err == nil {
			scheduler.SetShown(tx, r, first)
		}
		return err
	})
	return tools.Text(fmt.Sprintf("%s. It goes on in a done ticket, and wakes you when the result is no longer:\n%s", r, first.Report), err)
}

// keep starts, reads or stops a kept command.
func (s *setter) keep(t journal.Turn, asked request) (text string, err error) {
	id := scheduler.ID(max(asked.Check, asked.Stop))
	err = s.shell.journal.Write(func(tx *journal.Tx) error {
		switch r := scheduler.Get(tx, id); {
		case id == 0:
			r, err := s.assistant.Scheduler.AddTask(tx, t, scheduler.Spec{Text: asked.Command}, s.task)
			text = fmt.Sprintf("Kept as reminder %d. It starts now, in a done ticket too, and wakes you only if it keeps failing. "+
				"To read or end it, give check or stop %[1]d with keep.", r.ID)
			return err
		case !r.Task.Keep || r.Task.Mindset != s.scope.Mindset.ID || !tx.Conversation(r.Conversation).VisibleTo(t.Conversation.Audience):
			return fmt.Errorf("you have no kept command %d", id)
		case asked.Stop != 0:
			text = "stopped"
			_, err := s.assistant.Scheduler.Cancel(tx, t.Conversation.Audience, t.Person, id)
			return err
		default:
			text = "[" + r.String() + "]"
			return nil
		}
	})
	if process, started := s.latest.Load(id); started && asked.Check != 0 {
		text = s.shell.secrets.RedactPartial(process.(Process).Output()) + "\n" + text
	}
	return text, err
}
