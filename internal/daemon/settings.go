package daemon

import (
	"fmt"
	"path/filepath"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/model/providers"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/skills"
)

// settings turns a configuration into what the assistant needs, and gives new
// mindsets their workspaces.
func (a *App) settings(cfg *config.Config, catalog *providers.Catalog) (*assistant.Settings, error) {
	roster, err := a.roster(cfg)
	if err != nil {
		return nil, err
	}
	folders, err := cfg.Grants().Folders(a.Workspaces)
	if err != nil {
		return nil, err
	}
	s := &assistant.Settings{
		Policy:  intake.Policy{Roster: roster, Access: map[chat.Account]intake.Access{}},
		Model:   Chooser(cfg, catalog),
		Folders: folders,
		Pace: func(service chat.Service) turn.Pace {
			pace, own := cfg.PaceByService[service]
			if !own {
				pace = cfg.Pace
			}
			return turn.Pace{Mode: turn.Mode(pace.Queue), Window: pace.Debounce}
		},
		Budget: func(id journal.MindsetID) budget.Limits {
			return budget.Limits{Zone: cfg.Zone, Whole: budget.Limit(cfg.Budget),
				Mindset: budget.Limit(Entry(cfg, id).Budget), Member: budget.Limit(cfg.MemberBudget)}
		},
		Tickets:       forum.Settings{Tickets: cfg.Limits.Tickets, Depth: cfg.Limits.Depth, Turns: cfg.Limits.Turns, LockDone: cfg.LockDone},
		Zone:          cfg.Zone,
		MaxConcurrent: cfg.MaxConcurrent,
		MaxSteps:      cfg.Limits.Steps,
		MaxReminders:  cfg.Limits.Reminders,
		TurnTimeout:   cfg.TurnTimeout,
	}
	if catalog.CanTranscribe() {
		s.Transcribe = catalog.Transcribe
	}
	for _, account := range cfg.Accounts {
		s.Accounts = append(s.Accounts, a.Net.accountConfig(account, cfg.Gateway.Host))
		s.Access[account.Account] = intake.Access{Owners: account.Owners, Rules: account.Rules}
	}
	return s, nil
}

// Entry returns a mindset's configuration. A team member's agent has no entry,
// and gets only the default mindset's model and budget.
func Entry(cfg *config.Config, id journal.MindsetID) (found config.Mindset) {
	for _, m := range cfg.Mindsets {
		switch {
		case m.ID == string(id):
			return m
		case m.Default:
			found = config.Mindset{ID: string(id), Model: m.Model, Fallbacks: m.Fallbacks, Budget: m.Budget}
		}
	}
	return found
}

func (a *App) roster(cfg *config.Config) (*mindsets.Roster, error) {
	shared := append([]string{filepath.Join(a.Workspaces.Dir(), "skills")}, cfg.Skills.ExtraDirs...)
	r := &mindsets.Roster{Home: a.Workspaces, Library: &skills.Library{Shared: shared, Disabled: cfg.Skills.Disabled, Getenv: cfg.Getenv}}
	for _, m := range cfg.Mindsets {
		id := journal.MindsetID(m.ID)
		workspace, err := a.Workspaces.Workspace(m.ID, m.Workspace)
		if err == nil {
			err = workspace.Seed(m.Name, "")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the workspace of %s: %w", config.File, m.ID, err)
		}
		r.Mindsets = append(r.Mindsets, mindsets.Mindset{ID: id, Name: m.Name, Workspace: workspace,
			Separate: m.Separate, Tools: m.Tools, Skills: m.Skills})
		if m.Default {
			r.Default = id
		}
		for _, channel := range m.Channels {
			r.Bindings = append(r.Bindings, mindsets.Binding{Mindset: id, Service: config.Discord, Account: cfg.BotOf(m),
				Chat: channel, Makes: true})
		}
	}
	for _, b := range cfg.Bindings {
		r.Bindings = append(r.Bindings, mindsets.Binding{Mindset: journal.MindsetID(b.Mindset), Service: b.Service, Account: b.Account,
			Space: b.Space, Roles: b.Roles, Chat: b.Chat, Thread: b.Thread, User: b.User, Makes: b.Service == config.Discord && b.Chat != ""})
	}
	return r, nil
}
