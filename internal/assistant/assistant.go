// Package assistant joins the parts into the spine:
//
//	chat service ─▶ inbox ─▶ one worker per conversation ─▶ outbox ─▶ chat service
//	                  ▲         model ⇄ tools, each step journalled
//	     scheduler ───┤
//	     tickets ─────┘
//
// It is handed its adapters and models, and names no service or provider. What
// is not needed for the main job plugs in as a [Feature].
package assistant

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/delivery"
	"justin/internal/feature/consent"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/scheduler"
	"justin/workspaces"
)

// Settings are the owner's choices at one moment. They do not change once they are in use.
type Settings struct {
	intake.Policy
	Accounts []accounts.Config
	// Member returns a team member's own agent. It is nil if there is no team.
	Member func(person journal.Person) (mindsets.Mindset, error)
	// Model returns a mindset's model, or the one that a person has chosen in its place.
	Model func(ctx context.Context, mindset journal.MindsetID, chosen model.Ref) (model.Model, error)
	// Transcribe is nil if no provider can.
	Transcribe func(ctx context.Context, name string, audio []byte) (string, model.Usage, error)
	Folders    map[journal.MindsetID][]workspaces.Grant
	Pace       func(chat.Service) turn.Pace
	Budget     func(journal.MindsetID) budget.Limits

	Tickets       forum.Settings
	Zone          *time.Location
	MaxConcurrent int
	MaxSteps      int
	MaxReminders  int // the work reminders that one request can set
	TurnTimeout   time.Duration
}

// Feature adds to the assistant. Any part may be nil.
type Feature struct {
	// Tools returns what it offers to a turn, before the mindset's policy is applied.
	Tools func(ctx context.Context, scope *tools.Scope) []turn.Tool
	// Prompt adds to a mindset's prompt.
	Prompt   func(m mindsets.Mindset, prompt *mindsets.Prompt)
	Commands []intake.Command
	// Ending may change a turn's ending, in the commit that ends it.
	Ending func(tx *journal.Tx, turn journal.Turn, end *journal.Ending)
	// Halt ends what runs for a conversation between turns, and reports whether there was any.
	Halt func(tx *journal.Tx, id journal.ConversationID) bool
	// Cancelled is told of each ticket that is cancelled, in that commit.
	Cancelled func(tx *journal.Tx, id journal.ConversationID)
	// Dismissed is told to end what runs for a person, perhaps more than once.
	Dismissed func(tx *journal.Tx, person journal.PersonID)
	// Fire acts on the slots of the standing jobs. At most one feature has it.
	Fire scheduler.Fire
	// Run works until ctx ends. An error stops the assistant.
	Run func(ctx context.Context) error
}

// Assistant is one justin.
type Assistant struct {
	Journal   *journal.Journal
	Secrets   *secret.Redactor
	Tracker   *forum.Tracker
	Scheduler *scheduler.Scheduler
	Accounts  *accounts.Manager
	Intake    *intake.Receiver

	settings atomic.Pointer[Settings]
	features []Feature
	budget   *budget.Budget
	runner   *turn.Runner
}

// New returns an assistant. Add its features, configure it, and then run it.
func New(j *journal.Journal, secrets *secret.Redactor) *Assistant {
	a := &Assistant{Journal: j, Secrets: secrets}
	a.runner = turn.NewRunner(j, host{a}, secrets, func() int { return a.Settings().MaxConcurrent })
	a.Tracker = &forum.Tracker{Settings: func() forum.Settings { return a.Settings().Tickets }, OnCancel: a.cancelled, WorkersBusy: a.runner.Crowded}
	a.Intake = &intake.Receiver{Journal: j, Tracker: a.Tracker, Secrets: secrets, Policy: func() *intake.Policy { return &a.Settings().Policy }}
	a.Intake.Commands = consent.Commands(func() *workspaces.Home { return a.Settings().Roster.Home })
	a.Accounts = accounts.New(a.Intake.Sink)
	a.Intake.Accounts = a.Accounts
	a.budget = budget.New(func(id journal.MindsetID) budget.Limits { return a.Settings().Budget(id) })
	a.Scheduler = scheduler.New(j, func() scheduler.Settings {
		return scheduler.Settings{Zone: a.Settings().Zone, WorkPerRequest: a.Settings().MaxReminders}
	}, a.fire)
	return a
}

// Add adds features, before Run.
func (a *Assistant) Add(features ...Feature) {
	for _, f := range features {
		a.features = append(a.features, f)
		a.Intake.Commands = append(a.Intake.Commands, f.Commands...)
	}
}

// Configure applies settings, also while the assistant runs. A turn that is
// under way keeps its prompt, tools and model.
func (a *Assistant) Configure(s *Settings) {
	a.settings.Store(s)
	a.Accounts.Set(s.Accounts)
}

// Settings returns the current settings.
func (a *Assistant) Settings() *Settings { return a.settings.Load() }

// Run works until ctx ends, the journal fails, or every account is refused.
func (a *Assistant) Run(ctx context.Context) error {
	if err := tools.ReportInterruptedChanges(a.Journal, a.findMindset); err != nil {
		return err
	}
	consent.ReviewRoles(a.Journal, a.Settings().Roster.Mindsets, journal.Turn{})
	courier := delivery.New(a.Journal, directory{a.Accounts, a}, a.Tracker)
	group, ctx := errgroup.WithContext(ctx)
	parts := []func(context.Context) error{a.Accounts.Run, courier.Run, a.runner.Run, a.Scheduler.Run, a.Journal.Tidy, a.watchJournal}
	for _, f := range a.features {
		if f.Run != nil {
			parts = append(parts, f.Run)
		}
	}
	for _, run := range parts {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

func (a *Assistant) watchJournal(ctx context.Context) error {
	select {
	case err := <-a.Journal.Broken():
		return err
	case <-ctx.Done():
		return nil
	}
}

func (a *Assistant) cancelled(tx *journal.Tx, id journal.ConversationID) {
	a.Scheduler.CancelWork(tx, id)
	for _, f := range a.features {
		if f.Cancelled != nil {
			f.Cancelled(tx, id)
		}
	}
}

// HaltBackground ends what a conversation's turns have left running, and reports whether there was any.
func (a *Assistant) HaltBackground(tx *journal.Tx, id journal.ConversationID) (halted bool) {
	for _, f := range a.features {
		if f.Halt != nil && f.Halt(tx, id) {
			halted = true
		}
	}
	if halted {
		a.Tracker.ReviewIfIdle(tx, id)
	}
	return halted
}

// Dismiss ends a person's turns, and whatever those have left running.
func (a *Assistant) Dismiss(tx *journal.Tx, person journal.PersonID) {
	tx.StopFor(person)
	for _, f := range a.features {
		if f.Dismissed != nil {
			f.Dismissed(tx, person)
		}
	}
}

func (a *Assistant) fire(tx *journal.Tx, key string, slot scheduler.Slot) bool {
	for _, f := range a.features {
		if f.Fire != nil {
			return f.Fire(tx, key, slot)
		}
	}
	return true
}
