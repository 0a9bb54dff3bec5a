package daemon

import (
	"context"
	"sync/atomic"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/approvals"
	"justin/internal/feature/proposals"
	"justin/internal/feature/search"
)

// part is a piece of the program beyond the main job. Any field may be nil.
type part struct {
	assistant.Feature
	// adjust adds to settings that are about to apply. An error keeps the old ones.
	adjust func(cfg *config.Config, s *assistant.Settings) error
	// applied is told of a configuration once it is in effect.
	applied func(cfg *config.Config)
	// check examines the part's set-up, for doctor.
	check func(ctx context.Context) []chat.Finding
	// status adds what is known of the part to `justin status`, without waiting for anything.
	status func(*StatusReport)
}

// assemble makes the parts, in the order in which they adjust the settings and
// offer their tools. None does any work before it is run or used.
func (a *App) assemble() []part {
	index := &search.Index{Journal: a.Journal}
	return []part{
		a.versioning(),
		{Feature: approvals.Feature()},
		a.shellPart(),
		a.grantsPart(),
		{Feature: proposals.Feature(a.Secrets)},
		{Feature: assistant.Feature{Tools: index.Tools}},
		a.webPart(),
		a.gitHubPart(),
		a.mcpPart(),
		a.backupPart(),
		a.teamPart(),
		a.boardPart(),
		a.reloadPart(),
		a.schedulesPart(),
		a.slashPart(),
		terminalPart(a.console),
	}
}

// derived is a value made from the configuration, which changes only once all
// of a new configuration has been accepted.
type derived[T any] struct {
	atomic.Pointer[T]
	next *T
}

// part returns a part that keeps the value current.
func (d *derived[T]) part(feature assistant.Feature, derive func(*config.Config) (*T, error)) part {
	return part{
		Feature: feature,
		adjust: func(cfg *config.Config, _ *assistant.Settings) (err error) {
			d.next, err = derive(cfg)
			return err
		},
		applied: func(*config.Config) { d.Store(d.next) },
	}
}
