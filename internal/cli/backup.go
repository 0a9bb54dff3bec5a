package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/daemon"
	"justin/internal/feature/github"
	"justin/workspaces/backup"
)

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
		RunE: c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) (err error) {
			ctx, out, b, create := cmd.Context(), cmd.OutOrStdout(), a.Backup(), cmd.Flags().Changed("create")
			switch {
			case (off || create) && len(args) > 0:
				return errors.New("give either a URL or a flag")
			case off:
				return confirm(cmd, b.SetRemote(ctx, ""), "The backup is off. What was pushed stays where it is.")
			case len(args) > 0 && strings.TrimSpace(args[0]) == "":
				return errors.New("the URL is empty")
			case len(args) > 0:
				err = backUpTo(ctx, a, args[0])
			case b.Remote() == "" || create:
				err = createBackup(ctx, a, out, name)
			default:
				err = b.Sync(ctx)
			}
			return confirm(cmd, err, fmt.Sprintf("Backed up to %s. While justin runs, changes follow by themselves.\nLeft out:\n%s", b.Remote(), b.Omissions()))
		}),
	}
	cmd.Flags().StringVar(&name, "create", "justin-home", "the GitHub repository to create, as `name` or owner/name")
	cmd.Flags().BoolVar(&off, "off", false, "stop backing up")
	cmd.MarkFlagsMutuallyExclusive("create", "off")
	return cmd
}

// backUpTo also refuses a GitHub repository that a whole enterprise can read,
// which looks private from outside.
func backUpTo(ctx context.Context, a *daemon.App, address string) error {
	if repo, err := github.ParseRepo(address); err == nil && strings.Contains(address, "github.com") && daemon.PublicGitHubToken(a.Config()) != "" {
		// A token that cannot see it is no objection: git may have another login.
		if private, err := a.GitHub().IsPrivate(ctx, repo); err == nil && !private {
			return backup.ErrPublic
		}
	}
	return a.Backup().SetRemote(ctx, address)
}

func createBackup(ctx context.Context, a *daemon.App, out io.Writer, name string) (err error) {
	if a.Config().GitHub.Token == "" {
		return fmt.Errorf("to have a private repository created, put GITHUB_TOKEN in %s; or make one anywhere and run: justin backup URL",
			config.EnvFile)
	}
	client, repo := a.GitHub(), github.Repo{Name: name}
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
	if err := a.Backup().SetRemote(ctx, address); err != nil {
		return fmt.Errorf("%w\nTry again with: justin backup %s", err, address)
	}
	return nil
}
