package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/daemon"
	"justin/internal/feature/team"
	"justin/internal/journal"
)

// founding is what `team init` needs to know.
type founding struct{ team, admin, service, sender string }

func (c *cli) teamInitCommand() *cobra.Command {
	var f founding
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Start a team, with yourself as its first admin",
		Long:  "Start a team, with yourself as its first admin. Without --team-name it asks for what it needs.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.With(func(a *daemon.App) error { return c.foundTeam(a, cmd, f) })
		},
	}
	cmd.Flags().StringVar(&f.team, "team-name", "", "the team's `name`")
	cmd.Flags().StringVar(&f.admin, "admin-name", "", "your `name`")
	cmd.Flags().StringVar(&f.service, "channel", "", "the `service` that you write from, such as telegram")
	cmd.Flags().StringVar(&f.sender, "sender-id", "", "your `ID` there")
	return cmd
}

func (c *cli) foundTeam(a *daemon.App, cmd *cobra.Command, f founding) error {
	known := a.Config().Team
	owner, err := journal.View(a.Journal, func(tx *journal.Tx) journal.Person { return tx.Person(journal.Owner) })
	switch {
	case err != nil:
		return err
	case known.ID != "" && owner.Handle != "":
		return fmt.Errorf("the team %s exists already: see `justin team status`, or change team.teamName in %s", known.Name, config.File)
	case f.team == "":
		f.team = known.Name
		if err := c.askFounder(cmd, &f); err != nil {
			return err
		}
	}
	identities, err := f.check()
	if err != nil {
		return err
	}
	if err := nameTeam(a, f.team); err != nil {
		return err
	}
	return changeTeam(a, cmd, func(tx *journal.Tx) (string, error) {
		owner, err := a.Team().Found(tx, f.admin, identities...)
		text := fmt.Sprintf("%s is the admin of the team %s. Make a code for each new member with `justin team invite`.", owner.Name, f.team)
		if len(tx.Identities(owner.ID)) == 0 {
			text += fmt.Sprintf("\nUnless you own the Discord application, say who you are with `justin team identity add %s SERVICE ID`.", owner.Handle)
		}
		if a.Config().Team.MembersOnly {
			text += "\nFrom now on, people in allowFrom must join too."
		}
		return text, err
	})
}

// nameTeam puts the team in the settings. One that has an ID keeps it.
func nameTeam(a *daemon.App, name string) error {
	if err := a.Editor().Set("team.teamName", env.Escape(name)); err != nil {
		return err
	}
	if a.Config().Team.ID == "" {
		if err := a.Editor().Set("team.teamId", cmp.Or(team.Slug(name), "team")); err != nil {
			return err
		}
	}
	return a.Reload()
}

// askFounder fills in what the flags have left open.
func (c *cli) askFounder(cmd *cobra.Command, f *founding) error {
	ask := func(value *string, question string) {
		if *value == "" && cmd.Context().Err() == nil {
			*value, _ = c.question(cmd.Context(), cmd.OutOrStdout(), question+": ", false) // a missing answer is an empty one
		}
	}
	ask(&f.team, "The team's name")
	ask(&f.admin, "Your name")
	ask(&f.service, "The service that you write from ("+serviceNames()+"), or nothing to skip")
	if f.service != "" {
		ask(&f.sender, "Your ID there")
	}
	return cmd.Context().Err()
}

func (f founding) check() ([]journal.Identity, error) {
	switch {
	case strings.TrimSpace(f.team) == "":
		return nil, errors.New("the team needs a name: pass --team-name")
	case f.service == "" && f.sender == "":
		return nil, nil
	case f.service == "" || f.sender == "":
		return nil, errors.New("--channel and --sender-id go together, as in --channel telegram --sender-id 123456789")
	}
	who, err := identityOn(f.service, f.sender)
	return []journal.Identity{who}, err
}
