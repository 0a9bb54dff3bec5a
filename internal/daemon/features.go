package daemon

import (
	"justin/internal/assistant"
	"justin/internal/feature/approvals"
	"justin/internal/feature/commands"
	"justin/internal/feature/history"
	"justin/internal/feature/proposals"
	"justin/internal/feature/schedules"
	"justin/internal/feature/search"
	"justin/internal/feature/team"
)

// features lists every feature, in the order in which they prepare the settings and
// offer their tools. None does any work before it is run or used.
func (a *App) features() []assistant.Feature {
	return []assistant.Feature{
		history.Feature(a.Workspaces, a.Journal, a.Secrets),
		approvals.Feature(),
		a.shellFeature(),
		a.grantsFeature(),
		proposals.Feature(a.Secrets),
		{Tools: (&search.Index{Journal: a.Journal}).Tools},
		{Tools: a.webTools},
		a.gitHubFeature(),
		a.mcpFeature(),
		a.backupFeature(),
		a.Team().Feature(func() team.Settings { return a.next.Team }),
		a.boardFeature(),
		schedules.New(a.Assistant, a.Journal, a.Tracker, a.Scheduler, a.Accounts).Feature(func() []schedules.Job { return a.next.Jobs }),
		commands.New(a.Assistant, a.Tracker, a.Scheduler, a.Intake, chatSetup{a}),
		a.console.Feature(),
		{Run: a.watchConfig},
	}
}

// Team returns the people who share the assistant.
func (a *App) Team() *team.Team {
	return &team.Team{Assistant: a.Assistant, Journal: a.Journal, Tracker: a.Tracker, Scheduler: a.Scheduler, Accounts: a.Accounts.States,
		Home: a.Workspaces, Settings: func() team.Settings { return a.Config().Team }}
}
