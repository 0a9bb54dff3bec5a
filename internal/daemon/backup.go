package daemon

import (
	"context"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/feature/backup"
	"justin/workspaces"
)

func (a *App) Backup() workspaces.Backup {
	return backup.For(a.Journal, func() string { return PublicGitHubToken(a.Config()) })
}

func (a *App) backupFeature() assistant.Feature {
	return assistant.Feature{
		Run:   func(ctx context.Context) error { return backup.Run(ctx, a.Workspaces, a.Journal, a.Backup()) },
		Check: a.checkRemote,
	}
}

func (a *App) checkRemote(ctx context.Context) (findings []chat.Finding) {
	if remote := a.Workspaces.Remote(); remote != "" {
		err := a.Workspaces.CheckRemote(ctx, a.Backup())
		findings = append(findings, chat.NewFinding("backup to "+remote, err, "mend the remote or its login, or choose another with: justin backup URL"))
	}
	return findings
}
