package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/team"
	"justin/internal/journal"
)

func (a *App) Team() *team.Team {
	return &team.Team{Assistant: a.Assistant, Home: a.Workspaces, Settings: func() team.Settings { return a.Config().Team }}
}

func (a *App) teamPart() part {
	t := a.Team()
	return part{
		Feature: t.Feature(),
		adjust:  func(cfg *config.Config, s *assistant.Settings) error { return t.Adjust(cfg.Team, s) },
		applied: func(cfg *config.Config) {
			if !a.running || cfg.Team.ID == "" {
				return
			}
			// The command line may have changed the team, of which the backup must hear too.
			err := a.Journal.Update(func(tx *journal.Tx) {
				t.StopRemoved(tx)
				tx.Announce(journal.Changed, 0)
			})
			if err != nil {
				slog.Error("stopping the turns of removed members", "reason", err)
			}
		},
		check: func(context.Context) []chat.Finding { return a.CheckTeam() },
	}
}

// CheckTeam finds the members who cannot reach justin.
func (a *App) CheckTeam() (findings []chat.Finding) {
	cfg := a.Config()
	if cfg.Team.ID == "" {
		return nil
	}
	subject := "team " + cfg.Team.Name
	members, err := journal.View(a.Journal, team.Members)
	if err != nil {
		return []chat.Finding{{Subject: subject, Problem: err.Error()}}
	}
	if len(members) == 0 || members[0].ID != journal.Owner {
		findings = append(findings, chat.Finding{Subject: subject, Problem: "the owner is not a member yet", Fix: "run `justin team init`"})
	}
	for _, m := range members {
		reachable := slices.ContainsFunc(m.Identities, func(who journal.Identity) bool { return cfg.Connects(who.Service) })
		if m.ID != journal.Owner && !reachable {
			findings = append(findings, chat.Finding{Subject: subject, Problem: m.Name + " has no ID on a service that is set up",
				Fix: fmt.Sprintf("set their service up, or run `justin team identity add %s SERVICE ID`", m.Handle)})
		}
	}
	return chat.OrPassed(findings, subject)
}
