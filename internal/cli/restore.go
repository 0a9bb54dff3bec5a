package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/daemon"
	"justin/internal/feature/backup"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/workspaces"
)

func (c *cli) restoreCommand() *cobra.Command {
	var revision string
	cmd := &cobra.Command{
		Use:   "restore URL",
		Short: "Rebuild a home from its backup, on a new machine",
		Long: `Rebuild a home from its backup, with its open tickets, reminders and team, and go
on backing up there. The home may hold a .env, but no workspaces. Stop the old
justin first. If it is cut short, run it again.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.restore(cmd.Context(), cmd.OutOrStdout(), args[0], revision)
		},
	}
	cmd.Flags().StringVar(&revision, "snapshot", "", "take the tickets and reminders from this earlier `commit` of the branch justin-snapshot")
	return cmd
}

func (c *cli) restore(ctx context.Context, out io.Writer, address, revision string) error {
	lock, err := c.Lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	command := "justin restore " + address
	resumed, err := c.ResumesFill(command)
	if err != nil {
		return err
	}
	home, err := workspaces.Open(c.Dir, c.Redactor.Redact)
	if err != nil {
		return err
	}
	if !resumed {
		if err := home.CheckVacant(ctx); err != nil {
			return err
		}
	}
	cfg, err := c.loadUnfinished()
	if err != nil {
		return err
	}
	j, err := journal.Open(c.StateDir())
	if err != nil {
		return err
	}
	defer j.Close()
	if err := c.BeginFill(command); err != nil {
		return err
	}
	var imported backup.Imported
	source := backup.For(home.Store, j, c.Redactor.Redact, func() string { return daemon.PublicGitHubToken(cfg) })
	restored, err := source.Restore(ctx, address, revision, func(snapshot []byte) error {
		cfg, err := c.loadUnfinished() // now with the restored zone
		if err == nil {
			imported, err = backup.Import(j, snapshot, cfg.Zone)
		}
		if resumed && errors.Is(err, backup.ErrRestored) {
			return nil
		}
		return err
	})
	if err != nil && !restored.Begun && !resumed {
		return errors.Join(err, errors.New("nothing is restored"), c.FinishFill())
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "Restored %s. Tickets: %d. Reminders: %d.\n", c.Dir, imported.Tickets, imported.Reminders)
	for _, loss := range imported.Losses {
		fmt.Fprintln(out, loss)
	}
	for _, commit := range restored.Lost {
		fmt.Fprintf(out, "An earlier snapshot has what this one lacks. To take it instead, restore into a new home with --snapshot %s\n", commit)
	}
	if len(restored.Omissions) > 0 {
		fmt.Fprint(out, "Left out of the backup:\n", restored.Omissions)
	} else {
		fmt.Fprintln(out, "This backup has no list of what it left out. It holds no working files or attachments.")
	}
	members, err := journal.View(j, team.Members)
	if err != nil {
		return err
	}
	fmt.Fprint(out, restoredTeam(members))
	for _, id := range slices.Sorted(maps.Keys(restored.Outside)) {
		fmt.Fprintf(out, "The workspace of %s was outside the home. Move it back from %s.\n", id, restored.Outside[id])
	}
	fmt.Fprintf(out, "No backup holds %s, or a %s with a secret written out in it. Copy them over, then run: justin run\n",
		config.EnvFile, config.File)
	return c.FinishFill()
}

// loadUnfinished does without a justin.yaml that names secrets which have not been copied over yet.
func (c *cli) loadUnfinished() (*config.Config, error) {
	cfg, err := config.Load(c.Dir, os.Environ())
	if err != nil {
		var stored map[string]string
		if stored, err = env.Read(c.Dir); err == nil {
			cfg, err = config.Parse(c.Dir, "", stored, os.Environ())
		}
	}
	if err == nil {
		c.Redactor.Add(cfg.Secrets...)
	}
	return cfg, err
}

// restoredTeam names everyone whom the backup lets in, so that the owner can check it.
func restoredTeam(members []team.Member) string {
	if len(members) == 0 {
		return ""
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = fmt.Sprintf("%s (%s)", m.Name, team.RoleOf(m.Person))
	}
	return "The team: " + strings.Join(names, ", ") + ". Check their IDs with: justin team members\n" +
		"No backup holds their private notes: to keep those, copy team/*/members from the old home before you start.\n" +
		"Reminders in their DMs must be set again, and open invitations made again.\n"
}
