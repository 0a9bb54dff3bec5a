package shell

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"

	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/scheduler"
	"justin/workspaces"
)

const (
	watchSeconds  = 60 // that one run of a watch may take
	watchesAtOnce = 8
)

// review starts what is due, and has what runs judged again, even if another process has removed it.
func (sh *Shell) review() error {
	for id := range sh.running.Range {
		sh.pool.Wake(id.(scheduler.ID))
	}
	all, err := journal.View(sh.assistant.Journal, scheduler.Commands)
	for _, r := range all {
		sh.pool.Wake(r.ID)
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

func (sh *Shell) due(id scheduler.ID) (s slot, _ error) {
	var t journal.Turn
	err := sh.assistant.Journal.Update(func(tx *journal.Tx) {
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
	scope, _, refusal := sh.assistant.Scope(t)
	if s.refusal = refusal; refusal == nil {
		scope.Change = workspaces.Change{Author: scope.Mindset.Title(), Subject: "From the command of " + s.Name()}
		s.command, s.refusal = sh.prepare(scope, s.Task, s.State)
	}
	return s, err
}

// prepare returns a task's command, if the mindset may run it with nobody to ask. Each
// start is judged by the settings of that moment, so none outlives the right to make it.
func (sh *Shell) prepare(scope *tools.Scope, task scheduler.Task, state scheduler.State) (command, error) {
	s, r := sh.settings(scope.Mindset).pinned(), request{Command: task.Command, Timeout: watchSeconds}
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
func (sh *Shell) work(ctx context.Context, id scheduler.ID, woken <-chan struct{}) (more bool, _ error) {
	sh.running.Store(id, nil)
	defer sh.running.Delete(id)
	s, err := sh.due(id)
	if err != nil || s.ID == 0 {
		return false, err
	}
	if s.refusal != nil {
		return false, sh.assistant.Journal.Update(func(tx *journal.Tx) { sh.assistant.Scheduler.Hold(tx, id, s.refusal.Error()) })
	}
	if !s.Task.Keep {
		sh.watching <- struct{}{}
		defer func() { <-sh.watching }()
		if len(woken) > 0 {
			return true, nil // it may have been changed while it waited
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	endWatch, ended := s.scope.Watch(s.Name(), "Updated while the command of "+s.Name()+" ran"), make(chan string)
	go func() { ended <- sh.run(ctx, s.command) }()
	for {
		select {
		case <-woken:
			if now, _ := sh.due(id); !reflect.DeepEqual(now.spec, s.spec) { // the next commit meets a fault too
				stop()
			}
		case result := <-ended:
			nameChanges := endWatch()
			return true, sh.assistant.Journal.Update(func(tx *journal.Tx) {
				if nameChanges(tx); result != "" {
					sh.assistant.Scheduler.Finish(tx, s.Reminder, result)
				}
			})
		}
	}
}

// run returns a command's output and status, or "" if it was stopped.
func (sh *Shell) run(ctx context.Context, c command) string {
	ended, err := sh.Run(ctx, c.spec)
	if ctx.Err() != nil {
		return ""
	}
	if err != nil {
		ended = sandbox.Result{Code: 126, Output: err.Error()}
	}
	return sh.assistant.Secrets.Redact(c.report(ended))
}
