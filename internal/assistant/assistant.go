// Package assistant joins the packages that carry a message to its answer:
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
	"justin/internal/consent"
	"justin/internal/delivery"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/turn"
	"justin/internal/wake"
	"justin/internal/workers"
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
	// It returns none if a [Feature.Plan] will supply it.
	Model func(ctx context.Context, mindset journal.MindsetID, chosen model.Ref) (model.Model, error)
	// Transcribe is nil if no provider can.
	Transcribe func(ctx context.Context, name string, audio []byte) (string, model.Usage, error)
	Folders    map[journal.MindsetID][]workspaces.Grant
	Pace       func(chat.Service) turn.Pace
	Budget     func(journal.MindsetID) budget.Limits

	Tickets          forum.Settings
	Zone             *time.Location
	MaxConcurrent    int
	MaxSteps         int
	MaxReminders     int  // the work reminders that one request can set
	OnlyAdminsRepeat bool // nobody else can set work that repeats
	TurnTimeout      time.Duration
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
	running  atomic.Bool
	features []Feature
	runner   *turn.Runner
	spent    budget.Tally
}

// New returns an assistant. Add its features, prepare and commit its settings, and then run it.
func New(j *journal.Journal, secrets *secret.Redactor) *Assistant {
	a := &Assistant{Journal: j, Secrets: secrets}
	a.Tracker = &forum.Tracker{Settings: func() forum.Settings { return a.Settings().Tickets }, OnCancel: a.cancelled, Replanned: wake.NewSignal()}
	a.runner = turn.NewRunner(j, host{a}, a.Tracker, secrets, func() int { return a.Settings().MaxConcurrent })
	a.Tracker.WorkersBusy = a.runner.Crowded
	a.Intake = &intake.Receiver{Journal: j, Tracker: a.Tracker, Secrets: secrets, Policy: func() *intake.Policy { return &a.Settings().Policy }}
	a.Intake.Commands = consent.Commands(func() *workspaces.Home { return a.Settings().Roster.Home })
	a.Accounts = accounts.New(a.Intake.Sink)
	a.Intake.Accounts = a.Accounts
	a.Scheduler = scheduler.New(j, func() scheduler.Settings {
		return scheduler.Settings{Zone: a.Settings().Zone, WorkPerRequest: a.Settings().MaxReminders, OnlyAdmins: a.Settings().OnlyAdminsRepeat}
	}, a.fire)
	a.Tracker.OnMove = a.Scheduler.Follow
	return a
}

// Settings returns the current settings.
func (a *Assistant) Settings() *Settings { return a.settings.Load() }

// Run works until ctx ends, the journal fails, or every account is refused.
func (a *Assistant) Run(ctx context.Context) error {
	if err := tools.ReportInterruptedChanges(a.Journal, a.findMindset); err != nil {
		return err
	}
	consent.ReviewRoles(a.Journal, a.Settings().Roster.Mindsets, journal.Turn{})
	sender := delivery.New(a.Journal, directory{a.Accounts, a}, a.Tracker)
	a.running.Store(true)
	a.reconcile()
	group, ctx := errgroup.WithContext(ctx)
	loops := []func(context.Context) error{a.Accounts.Run, sender.Run, a.runner.Run, a.Scheduler.Run, a.Journal.Tidy, a.watchJournal}
	for _, f := range a.features {
		if f.Run != nil {
			loops = append(loops, f.Run)
		}
	}
	group.Go(func() error { return a.Tracker.Run(ctx, a.Journal) })
	for _, run := range loops {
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

// Workload says how many turns run and wait, and whether a conversation's is among those that wait.
func (a *Assistant) Workload(id journal.ConversationID) workers.Load { return a.runner.Workload(id) }
