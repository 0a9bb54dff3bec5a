package daemon

import (
	"log/slog"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/schedules"
)

// schedulesPart runs the heartbeats, the standing jobs and the digest.
func (a *App) schedulesPart() part {
	jobs := schedules.New(a.Assistant)
	return part{
		Feature: jobs.Feature(),
		adjust: func(cfg *config.Config, s *assistant.Settings) error {
			s.Destinations = map[chat.Account][]string{}
			for _, job := range cfg.Jobs {
				s.Destinations[job.To.Account] = append(s.Destinations[job.To.Account], job.To.Chat)
			}
			return nil
		},
		applied: func(cfg *config.Config) {
			if !a.running {
				return
			}
			if err := jobs.Declare(cfg.Jobs); err != nil {
				slog.Error("the schedules were not changed", "reason", err)
			}
		},
	}
}
