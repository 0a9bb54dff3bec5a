package daemon

import (
	"context"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/feature/backup"
	remote "justin/workspaces/backup"
)

// Backup returns what goes into the backup besides the files.
func (a *App) Backup() remote.Backup {
	return backup.For(a.Workspaces.Store, a.Journal, a.Redactor.Redact, func() string { return PublicGitHubToken(a.Config()) })
}

func (a *App) backupFeature() assistant.Feature {
	return assistant.Feature{
		Run:   func(ctx context.Context) error { return backup.Run(ctx, a.Journal, a.Backup()) },
		Check: a.checkRemote,
	}
}

func (a *App) checkRemote(ctx context.Context) (findings []chat.Finding) {
	if address := a.Backup().Remote(); address != "" {
		err := a.Backup().Check(ctx)
		findings = append(findings, chat.NewFinding("backup to "+address, err, "mend the remote or its login, or choose another with: justin backup URL"))
	}
	return findings
}
