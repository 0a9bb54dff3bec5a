package daemon

import (
	"context"
	"os/exec"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/feature/backup"
	"justin/workspaces"
)

func (a *App) Backup() workspaces.Backup {
	return backup.For(a.Journal, func() string { return PublicGitHubToken(a.Config()) })
}

func (a *App) backupPart() part {
	return part{
		Feature: assistant.Feature{Run: func(ctx context.Context) error { return backup.Run(ctx, a.Workspaces, a.Journal, a.Backup()) }},
		check:   a.checkGit,
	}
}

func (a *App) checkGit(ctx context.Context) []chat.Finding {
	if _, err := exec.LookPath("git"); err != nil {
		return []chat.Finding{{Subject: "git", Problem: "it is not installed, so memory has no history and no backup", Fix: "install git"}}
	}
	findings := []chat.Finding{chat.NewFinding("git", a.Redacted(a.Workspaces.Flush(ctx)), "see what is wrong with: git -C "+a.Dir+" status")}
	if remote := a.Workspaces.Remote(); remote != "" {
		err := a.Redacted(a.Workspaces.CheckRemote(ctx, a.Backup()))
		findings = append(findings, chat.NewFinding("backup to "+remote, err, "mend the remote or its login, or choose another with: justin backup URL"))
	}
	return findings
}
