package daemon

import (
	"fmt"
	"log/slog"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/schedules"
	"justin/internal/journal"
	"justin/scheduler"
)

// schedulesPart runs the heartbeats, the standing jobs and the digest.
func (a *App) schedulesPart() part {
	jobs := schedules.New(a.Assistant)
	return part{
		Feature: jobs.Feature(),
		adjust: func(cfg *config.Config, s *assistant.Settings) error {
			s.Destinations = map[chat.Account][]string{}
			for _, job := range standingJobs(cfg) {
				s.Destinations[job.To.Account] = append(s.Destinations[job.To.Account], job.To.Chat)
			}
			return nil
		},
		applied: func(cfg *config.Config) {
			if !a.running {
				return
			}
			if err := jobs.Declare(standingJobs(cfg)); err != nil {
				slog.Error("the schedules were not changed", "reason", err)
			}
		},
	}
}

func standingJobs(cfg *config.Config) (jobs []schedules.Job) {
	for _, m := range cfg.Mindsets {
		id := journal.MindsetID(m.ID)
		if beat := m.Heartbeat; beat != nil {
			hours := scheduler.Hours{Start: int(beat.Start), End: int(beat.End)}
			jobs = append(jobs, schedules.Job{Name: "heartbeat of " + m.ID, Mindset: id, Action: schedules.Heartbeat,
				Text: beat.Prompt, To: schedules.Destination(beat.To), Silent: beat.Silent,
				Rule: scheduler.Rule{Every: beat.Every, Zone: beat.Zone.String(), Hours: hours}})
		}
		if d := cfg.Digest; d != nil && m.Default {
			jobs = append(jobs, schedules.Job{Name: "digest", Mindset: id, Action: schedules.Digest, To: schedules.Destination(d.To),
				Rule: scheduler.Rule{Cron: fmt.Sprintf("%d %d * * *", d.At%60, d.At/60), Zone: d.Zone.String()}})
		}
	}
	for _, job := range cfg.Jobs {
		jobs = append(jobs, schedules.Job{Name: "job " + job.ID, Mindset: journal.MindsetID(job.Mindset), Action: schedules.Action(job.Action),
			Title: job.Title, Text: job.Text, To: schedules.Destination(job.To),
			Rule: scheduler.Rule{Cron: job.Cron, Every: job.Every, At: job.At, Zone: job.Zone.String()}})
	}
	return jobs
}
