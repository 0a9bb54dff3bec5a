package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/workers"
	"justin/scheduler"
	"justin/workspaces"
)

const (
	watchSeconds  = 60 // that one run of a watch may take
	watchesAtOnce = 8
	keptAtOnce    = 1000 // more than the scheduler lets any team have
)

// Process is a command that has been started.
type Process interface {
	Done() <-chan struct{}
	Wait() sandbox.Result
	Output() string
}

// Standing runs the watches and kept commands, which the scheduler holds. Each start is
// judged by the settings of that moment, so none outlives the right to make it.
type Standing struct {
	// Start starts a command. A simulation replaces it.
	Start func(context.Context, sandbox.Spec) (Process, error)

	shell         *Shell
	assistant     *assistant.Assistant
	watches, kept *workers.Pool[scheduler.ID]
	latest        sync.Map // of scheduler.ID to a kept command's last Process
}

// Standing returns the runner of an assistant's watches and kept commands.
func (s *Shell) Standing(a *assistant.Assistant) *Standing {
	st := &Standing{shell: s, assistant: a, Start: func(ctx context.Context, spec sandbox.Spec) (Process, error) { return sandbox.Start(ctx, spec) }}
	st.watches = workers.New(func() int { return watchesAtOnce }, st.work)
	st.kept = workers.New(func() int { return keptAtOnce }, st.work)
	a.Scheduler.OnCommand = st.wake
	return st
}

// Feature plugs it in, after the shell's own.
func (st *Standing) Feature() assistant.Feature {
	return assistant.Feature{Tools: st.tools, Reconcile: st.review, Run: func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return st.watches.Run(ctx) })
		group.Go(func() error { return st.kept.Run(ctx) })
		return group.Wait()
	}}
}

func (st *Standing) wake(r scheduler.Reminder) {
	if r.Task.Keep {
		st.kept.Wake(r.ID)
	} else {
		st.watches.Wake(r.ID)
	}
}

// review starts what is due, and has what runs judged again. That includes
// what another process has removed from the journal.
func (st *Standing) review() error {
	for id := range st.latest.Range {
		st.kept.Wake(id.(scheduler.ID))
	}
	all, err := journal.View(st.shell.journal, scheduler.Commands)
	for _, r := range all {
		st.wake(r)
	}
	return err
}

// slot is a command that is due, or the zero value.
type slot struct {
	scheduler.Reminder
	command
	// refusal says why it may not run.
	refusal error
}

func (s slot) name() string { return cmp.Or(s.Key, fmt.Sprint("reminder ", s.ID)) }

func (st *Standing) due(id scheduler.ID) (s slot, _ error) {
	var t journal.Turn
	err := st.shell.journal.Read(func(tx *journal.Tx) {
		r := scheduler.Get(tx, id)
		if r.ID == 0 {
			st.latest.Delete(id)
		} else if !r.Paused && !r.Next.After(tx.Now()) {
			s.Reminder, t = r, journal.Turn{Conversation: tx.Conversation(r.Conversation), Person: r.Person}
		}
		if tx.Person(r.Person).Removed {
			s.refusal = errors.New("whoever set it has been removed")
		}
	})
	if err != nil || s.ID == 0 || s.refusal != nil {
		return s, err
	}
	if t.Conversation.ID == 0 {
		// A configured job has no thread in which to name the files that it changes.
		err = st.shell.journal.Update(func(tx *journal.Tx) { t.Conversation.ID = tx.Notices(journal.Owner) })
	}
	t.Conversation.Mindset = s.Task.Mindset // not the one that its ticket may have been moved to
	scope, _, refusal := st.assistant.Scope(t)
	if s.refusal = refusal; refusal == nil {
		scope.Change = workspaces.Change{Author: scope.Mindset.Title(), Subject: "From the command of " + s.name()}
		s.command, s.refusal = st.prepare(scope, s.Task)
	}
	return s, err
}

// prepare returns a task's command, if the mindset may run it with nobody to ask.
func (st *Standing) prepare(scope *tools.Scope, task scheduler.Task) (command, error) {
	s, r := st.shell.settings(scope.Mindset).pinned(), request{Command: task.Command, Keep: task.Keep}
	if !task.Keep {
		r.Timeout = watchSeconds
	}
	switch {
	case !scope.Mindset.Tools.Allows(catalog.Exec):
		return command{}, fmt.Errorf("`%s` may not run commands", task.Mindset)
	case s.question(r) != nil && task.Approved != s.place():
		return command{}, fmt.Errorf("`%s` would need an approval to run it now, so have it set again from chat", task.Mindset)
	}
	c, err := s.command(scope, r)
	c.spec.Log = "" // its name, which is new each time, would be part of the output
	if task.Keep {
		c.spec.Timeout = 0
	}
	return c, err
}

// place names where commands run, so that an approval holds for no other.
func (s Settings) place() string { return cmp.Or(strings.Join(s.Via, " "), "this machine") }

// work makes one run of a command, if one is due.
func (st *Standing) work(ctx context.Context, id scheduler.ID, woken <-chan struct{}) (more bool, _ error) {
	s, err := st.due(id)
	if err != nil || s.ID == 0 {
		return false, err
	}
	clock, j := st.assistant.Scheduler, st.shell.journal
	if s.refusal != nil {
		return false, j.Update(func(tx *journal.Tx) { clock.Hold(tx, id, s.refusal.Error()) })
	}
	endWatch := s.scope.Watch(fmt.Sprint("reminder/", id), "Updated while the command of "+s.name()+" ran")
	ended, err := st.run(ctx, s, woken)
	nameChanges := endWatch()
	return ended.Stopped, errors.Join(err, j.Update(func(tx *journal.Tx) {
		if nameChanges(tx); !ended.Stopped {
			clock.Finish(tx, s.Reminder, st.result(s.command, ended))
		}
	}))
}

// run stops the command as soon as it is no longer due, or would be started in another way.
func (st *Standing) run(ctx context.Context, s slot, woken <-chan struct{}) (_ sandbox.Result, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	process, failure := st.Start(ctx, s.spec)
	if failure != nil {
		return sandbox.Result{Code: 126, Output: failure.Error(), Stopped: ctx.Err() != nil}, nil //nolint:nilerr // it is the command's result
	}
	var recovered <-chan time.Time
	if s.Task.Keep {
		st.latest.Store(s.ID, process)
		recovered = time.After(scheduler.Recovered)
	}
	for err == nil {
		select {
		case <-process.Done():
			return process.Wait(), nil
		case <-recovered:
			err = st.shell.journal.Update(func(tx *journal.Tx) { scheduler.SetRecovered(tx, s.ID) })
		case <-woken:
			var now slot
			if now, err = st.due(s.ID); !reflect.DeepEqual(now.spec, s.spec) {
				stop()
			}
		}
	}
	stop()
	return process.Wait(), err
}

func (st *Standing) result(c command, ended sandbox.Result) scheduler.Result {
	return scheduler.Result{Report: st.shell.secrets.Redact(c.report(ended)), Failed: ended.Code != 0}
}
