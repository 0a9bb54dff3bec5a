package assistant

import (
	"context"
	"log/slog"

	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/scheduler"
)

// Feature is the one way to add to the assistant. Any field may be nil.
type Feature struct {
	// Tools returns what it offers to a turn, before the mindset's policy is applied.
	// A tool replaces an earlier one of its name.
	Tools func(ctx context.Context, scope *tools.Scope) []turn.Tool
	// Prompt adds to a mindset's prompt.
	Prompt   func(m mindsets.Mindset, prompt *mindsets.Prompt)
	Commands []intake.Command
	// Plan may change a turn's plan, as by giving it another model.
	Plan func(scope *tools.Scope, plan *turn.Plan)
	// Ending may change a turn's ending, in the commit that ends it.
	Ending func(tx *journal.Tx, t journal.Turn, end *journal.Ending)
	// Stop ends work that turns have left running, and reports whether there was any.
	Stop func(tx *journal.Tx, which WorkFilter) bool
	// Fire acts on a scheduled job's slot. Every feature is given every slot, and
	// returns false only to be given it again.
	Fire scheduler.Fire
	// Run works until ctx ends. An error stops the assistant.
	Run func(ctx context.Context) error

	// Prepare may add to the next settings, or refuse them. It changes nothing else:
	// that is for commit, which may be nil, and is called if no feature refuses.
	Prepare func(next *Settings) (commit func(), err error)
	// Reconcile updates the journal to match the settings: when the assistant
	// starts to run, and after each change. An error is logged.
	Reconcile func() error
	// Check examines the feature's set-up, for `justin doctor`.
	Check func(ctx context.Context) []chat.Finding
	// Problems returns what is known to be wrong, for `justin status`. It does not wait.
	Problems func() []chat.Finding
}

// WorkFilter selects the background work of a conversation or, if that is zero, of a person.
type WorkFilter struct {
	Conversation journal.ConversationID
	Person       journal.PersonID
	// Cancelled is set if the conversation's ticket is over, and not just interrupted.
	Cancelled bool
}

// Add adds features, before Run. Their hooks are called in this order.
func (a *Assistant) Add(features ...Feature) {
	for _, f := range features {
		a.features = append(a.features, f)
		a.Intake.Commands = append(a.Intake.Commands, f.Commands...)
	}
}

// Features returns those that were added.
func (a *Assistant) Features() []Feature { return a.features }

// Prepare has every feature prepare for the next settings. Nothing changes until
// commit is called, which may be while the assistant runs. A turn that is under way
// keeps its prompt, tools and model.
func (a *Assistant) Prepare(next *Settings) (commit func(), _ error) {
	var commits []func()
	for _, f := range a.features {
		if f.Prepare == nil {
			continue
		}
		commit, err := f.Prepare(next)
		if err != nil {
			return nil, err
		}
		if commit != nil {
			commits = append(commits, commit)
		}
	}
	return func() {
		for _, commit := range commits {
			commit()
		}
		a.settings.Store(next)
		a.Accounts.Set(next.Accounts)
		if a.running.Load() {
			a.reconcile()
		}
	}, nil
}

func (a *Assistant) reconcile() {
	for _, f := range a.features {
		if f.Reconcile == nil {
			continue
		}
		if err := f.Reconcile(); err != nil {
			slog.Error("the settings have not taken full effect", "reason", err)
		}
	}
}

// Stop ends background work in every feature, and reports whether there was any.
func (a *Assistant) Stop(tx *journal.Tx, which WorkFilter) (stopped bool) {
	for _, f := range a.features {
		if f.Stop != nil && f.Stop(tx, which) {
			stopped = true
		}
	}
	return stopped
}

func (a *Assistant) cancelled(tx *journal.Tx, id journal.ConversationID) {
	a.Scheduler.CancelWork(tx, id)
	a.Stop(tx, WorkFilter{Conversation: id, Cancelled: true})
}

func (a *Assistant) fire(tx *journal.Tx, key string, slot scheduler.Slot) (done bool) {
	for _, f := range a.features {
		if f.Fire != nil && !f.Fire(tx, key, slot) {
			return false
		}
	}
	return true
}
