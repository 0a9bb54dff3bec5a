package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/backup"
	"justin/internal/feature/github"
	"justin/workspaces"
)

func (a *app) backup() workspaces.Backup {
	return backup.For(a.Journal, func() string { return publicGitHubToken(a.config.Load()) })
}

func (a *app) backupPart() part {
	return part{
		Feature: assistant.Feature{Run: func(ctx context.Context) error { return backup.Run(ctx, a.home, a.Journal, a.backup()) }},
		check:   a.checkGit,
	}
}

func (a *app) checkGit(ctx context.Context) []chat.Finding {
	if _, err := exec.LookPath("git"); err != nil {
		return []chat.Finding{{Subject: "git", Problem: "it is not installed, so memory has no history and no backup", Fix: "install git"}}
	}
	findings := []chat.Finding{finding("git", a.redacted(a.home.Flush(ctx)), "see what is wrong with: git -C "+a.dir+" status")}
	if remote := a.home.Remote(); remote != "" {
		err := a.redacted(a.home.CheckRemote(ctx, a.backup()))
		findings = append(findings, finding("backup to "+remote, err, "mend the remote or its login, or choose another with: justin backup URL"))
	}
	return findings
}

func (c *cli) backupCommand() *cobra.Command {
	var (
		name string
		off  bool
	)
	cmd := &cobra.Command{
		Use:   "backup [URL]",
		Short: "Back up memory, skills, open tickets and reminders to a private git remote",
		Long: `Back up memory, skills, open tickets and reminders to a private git remote, now
and from now on. With no URL it syncs with the remote that is set up or, the
first time, creates a private repository with GITHUB_TOKEN.`,
		Example: "  justin backup\n  justin backup git@example.com:me/justin-home.git",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (off || cmd.Flags().Changed("create")) && len(args) > 0 {
				return errors.New("give either a URL or a flag")
			}
			return c.withHome(func(a *app) (err error) {
				ctx, out, b := cmd.Context(), cmd.OutOrStdout(), a.backup()
				switch {
				case off:
					if err = a.home.SetRemote(ctx, "", b); err == nil {
						fmt.Fprintln(out, "The backup is off. What was pushed stays where it is.")
					}
					return err
				case len(args) > 0 && strings.TrimSpace(args[0]) == "":
					err = errors.New("the URL is empty")
				case len(args) > 0:
					err = a.backUpTo(ctx, args[0])
				case a.home.Remote() == "" || cmd.Flags().Changed("create"):
					err = a.createBackup(ctx, out, name)
				default:
					err = a.home.Sync(ctx, b)
				}
				if err == nil {
					fmt.Fprintf(out, "Backed up to %s. While justin runs, changes follow by themselves.\n", a.home.Remote())
					fmt.Fprint(out, "Left out:\n", a.home.Omissions())
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&name, "create", "justin-home", "the GitHub repository to create, as `name` or owner/name")
	cmd.Flags().BoolVar(&off, "off", false, "stop backing up")
	cmd.MarkFlagsMutuallyExclusive("create", "off")
	return cmd
}

// backUpTo also refuses a GitHub repository that a whole enterprise can read,
// which looks private from outside.
func (a *app) backUpTo(ctx context.Context, address string) error {
	cfg := a.config.Load()
	if repo, err := github.ParseRepo(address); err == nil && strings.Contains(address, "github.com") && publicGitHubToken(cfg) != "" {
		client, err := a.gitHub(cfg)
		if err != nil {
			return err
		}
		// A token that cannot see it is no objection: git may have another login.
		if private, err := client.IsPrivate(ctx, repo); err == nil && !private {
			return workspaces.ErrPublic
		}
	}
	return a.home.SetRemote(ctx, address, a.backup())
}

func (a *app) createBackup(ctx context.Context, out io.Writer, name string) error {
	cfg := a.config.Load()
	if cfg.GitHub.Token == "" {
		return fmt.Errorf("to have a private repository created, put GITHUB_TOKEN in %s; or make one anywhere and run: justin backup URL",
			config.EnvFile)
	}
	client, err := a.gitHub(cfg)
	if err != nil {
		return err
	}
	repo := github.Repo{Name: name}
	if strings.Contains(name, "/") {
		if repo, err = github.ParseRepo(name); err != nil {
			return err
		}
	}
	if repo, err = client.CreatePrivateRepo(ctx, repo); err != nil {
		return fmt.Errorf("%w\nChoose another name with --create, or use a repository that exists with: justin backup URL", err)
	}
	address := client.RemoteURL(repo)
	fmt.Fprintf(out, "Created the private repository %s.\n", repo)
	if err := a.home.SetRemote(ctx, address, a.backup()); err != nil {
		return fmt.Errorf("%w\nTry again with: justin backup %s", err, address)
	}
	return nil
}
