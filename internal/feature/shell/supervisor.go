package shell

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	"justin/internal/assistant"
	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/workers"
	"justin/mindsets"
	"justin/scheduler"
	"justin/workspaces"
)

const (
	watchSeconds  = 60 // that one run of a watch may take
	watchesAtOnce = 8
)

// Supervisor runs the watches and kept commands, which the scheduler holds. Each start is
// judged by the settings of that moment, so none outlives the right to make it.
type Supervisor struct {
	// Run runs a command. A simulation replaces it.
	Run func(context.Context, sandbox.Spec) (sandbox.Result, error)

	shell     *Shell
	scheduler *scheduler.Scheduler
	scope     func(journal.Turn) (*tools.Scope, mindsets.Prompt, error)
	pool      *workers.Pool[scheduler.ID]
	watching  chan struct{} // limits the watches that run at once
	running   sync.Map      // of scheduler.ID
}

// Supervisor returns the runner of an assistant's watches and kept commands.
func (s *Shell) Supervisor(timer *scheduler.Scheduler, scope func(journal.Turn) (*tools.Scope, mindsets.Prompt, error)) *Supervisor {
	sv := &Supervisor{Run: sandbox.Run, shell: s, scheduler: timer, scope: scope, watching: make(chan struct{}, watchesAtOnce)}
	sv.pool = workers.New(func() int { return math.MaxInt }, sv.work)
	timer.OnCommand = sv.pool.Wake
	return sv
}

// Feature plugs it in, after the shell's own.
func (sv *Supervisor) Feature() assistant.Feature {
	return assistant.Feature{Tools: sv.tools, Reconcile: sv.review, Run: sv.pool.Run}
}

// review starts what is due, and has what runs judged again, even if another process has removed it.
func (sv *Supervisor) review() error {
	for id := range sv.running.Range {
		sv.pool.Wake(id.(scheduler.ID))
	}
	all, err := journal.View(sv.shell.journal, scheduler.Commands)
	for _, r := range all {
		sv.pool.Wake(r.ID)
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

func (sv *Supervisor) due(id scheduler.ID) (s slot, _ error) {
	var t journal.Turn
	err := sv.shell.journal.Update(func(tx *journal.Tx) {
		if r := scheduler.Get(tx, id); r.ID != 0 && !r.Paused && !r.Next.After(tx.Now()) && !tx.Person(r.Person).Removed {
			s.Reminder, t.Person, t.Conversation = r, r.Person, tx.Conversation(r.Conversation)
		}
		if s.Key != "" { // a job has no thread in which to name the files that it changes
			t.Conversation.ID = tx.Notices(journal.Owner)
		}
	})
	if err != nil || s.ID == 0 {
		return slot{}, err
	}
	t.Conversation.Mindset = s.Task.Mindset // not the one that its ticket may have been moved to
	scope, _, refusal := sv.scope(t)
	if s.refusal = refusal; refusal == nil {
		scope.Change = workspaces.Change{Author: scope.Mindset.Title(), Subject: "From the command of " + s.Name()}
		s.command, s.refusal = sv.prepare(scope, s.Task, s.State)
	}
	return s, err
}

// prepare returns a task's command, if the mindset may run it with nobody to ask.
func (sv *Supervisor) prepare(scope *tools.Scope, task scheduler.Task, state scheduler.State) (command, error) {
	s, r := sv.shell.settings(scope.Mindset).pinned(), request{Command: task.Command, Timeout: watchSeconds}
	switch {
	case !scope.Mindset.Tools.Allows(catalog.Exec):
		return command{}, fmt.Errorf("`%s` may not run commands", task.Mindset)
	case s.question(r) != nil && state.Approved != s.place():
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

// work makes one run of a command, if one is due. It stops the command as soon
// as that is no longer so, or it would be started in another way.
func (sv *Supervisor) work(ctx context.Context, id scheduler.ID, woken <-chan struct{}) (more bool, _ error) {
	sv.running.Store(id, nil)
	defer sv.running.Delete(id)
	s, err := sv.due(id)
	if err != nil || s.ID == 0 {
		return false, err
	}
	if s.refusal != nil {
		return false, sv.shell.journal.Update(func(tx *journal.Tx) { sv.scheduler.Hold(tx, id, s.refusal.Error()) })
	}
	if !s.Task.Keep {
		sv.watching <- struct{}{}
		defer func() { <-sv.watching }()
		if len(woken) > 0 {
			return true, nil // it may have been changed while it waited
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	endTracking, ended := s.scope.TrackChanges(s.Name(), "Updated while the command of "+s.Name()+" ran"), make(chan string)
	go func() { ended <- sv.run(ctx, s.command) }()
	for {
		select {
		case <-woken:
			if now, _ := sv.due(id); !reflect.DeepEqual(now.spec, s.spec) { // the next commit meets a fault too
				stop()
			}
		case result := <-ended:
			nameChanges := endTracking()
			return true, sv.shell.journal.Update(func(tx *journal.Tx) {
				if nameChanges(tx); result != "" {
					sv.scheduler.Finish(tx, s.Reminder, result)
				}
			})
		}
	}
}

// run returns a command's output and status, or "" if it was stopped.
func (sv *Supervisor) run(ctx context.Context, c command) string {
	ended, err := sv.Run(ctx, c.spec)
	if ctx.Err() != nil {
		return ""
	}
	if err != nil {
		ended = sandbox.Result{Code: 126, Output: err.Error()}
	}
	return sv.shell.secrets.Redact(c.report(ended))
}
