package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/daemon"
	"justin/internal/feature/team"
	"justin/internal/journal"
)

func (c *cli) teamCommand() *cobra.Command {
	identity := group("identity", "Change the IDs under which a member writes",
		c.memberCommand("add MEMBER SERVICE ID", "Recognise a member on one more service", addIdentity),
		c.memberCommand("remove MEMBER SERVICE ID", "Stop recognising a member by an ID", removeIdentity),
	)
	return group("team", "Share justin with a team", c.teamInitCommand(), c.teamInviteCommand(), identity,
		withJSON(c.teamSubcommand("members", "List the members and their IDs", listMembers)),
		c.teamSubcommand("status", "Show the team", func(a *daemon.App, cmd *cobra.Command, _ []string) error {
			status, err := journal.View(a.Journal, a.Team().Status)
			return confirm(cmd, err, status)
		}),
		c.memberCommand("remove MEMBER", "End a member's access and reminders, and keep their files", removeMember),
		c.memberCommand("role MEMBER admin|member", "Change a member's role", setRole),
		c.teamSubcommand("apply-config", "Check the team; changes apply by themselves", reportOnTeam),
	)
}

// teamSubcommand makes a command that needs a team.
func (c *cli) teamSubcommand(use, short string, run func(*daemon.App, *cobra.Command, []string) error) *cobra.Command {
	return command(use, short, c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
		if a.Config().Team.ID == "" {
			return errors.New("there is no team yet: start one with `justin team init`")
		}
		return run(a, cmd, args)
	}))
}

// memberChange changes a member, given the arguments after their name, and says what it did.
type memberChange func(t *team.Team, tx *journal.Tx, member journal.Person, args []string) (string, error)

// memberCommand makes a command that changes the member whom its first argument names.
func (c *cli) memberCommand(use, short string, change memberChange) *cobra.Command {
	return c.teamSubcommand(use, short, func(a *daemon.App, cmd *cobra.Command, args []string) error {
		return changeTeam(a, cmd, func(tx *journal.Tx) (string, error) {
			member, err := team.Find(tx, args[0])
			if err != nil {
				return "", err
			}
			return change(a.Team(), tx, member, args[1:])
		})
	})
}

// changeTeam commits a change, says what it was, and has a running justin act on it.
func changeTeam(a *daemon.App, cmd *cobra.Command, change func(*journal.Tx) (string, error)) error {
	var done string
	err := a.Journal.Write(func(tx *journal.Tx) (err error) {
		done, err = change(tx)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(printText(cmd.OutOrStdout(), done), a.ReloadDaemon(cmd.Context()))
}

func (c *cli) teamInviteCommand() *cobra.Command {
	var role string
	cmd := c.teamSubcommand("invite", "Make a code that lets one person join within a day", func(a *daemon.App, cmd *cobra.Command, _ []string) error {
		return changeTeam(a, cmd, func(tx *journal.Tx) (string, error) { return a.Team().Invite(tx, journal.Owner, role) })
	})
	cmd.Flags().StringVar(&role, "role", "", "admin or member (default: team.defaultRole)")
	return cmd
}

// listedMember is a member in `team members --json`.
type listedMember struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	Role       journal.Role `json:"role"`
	Owner      bool         `json:"owner"`
	Identities []string     `json:"identities"`
}

func formatMembers(list []listedMember) string {
	var p page
	p.row("ID", "NAME", "ROLE", "WRITES AS")
	for _, m := range list {
		p.row(m.ID, m.Name, string(m.Role), strings.Join(m.Identities, " "))
	}
	return p.columns()
}

func listMembers(a *daemon.App, cmd *cobra.Command, _ []string) error {
	members, err := journal.View(a.Journal, team.Members)
	list := make([]listedMember, len(members))
	for i, m := range members {
		list[i] = listedMember{m.Handle, m.Name, team.RoleOf(m.Person), m.ID == journal.Owner, []string{}}
		for _, who := range m.Identities {
			list[i].Identities = append(list[i].Identities, fmt.Sprintf("%s:%s", who.Service, who.User))
		}
	}
	return present(cmd, list, err, formatMembers)
}

func removeMember(t *team.Team, tx *journal.Tx, member journal.Person, _ []string) (string, error) {
	return member.Name + " is removed. Their files are kept, and a new invitation brings them back.", t.Remove(tx, member)
}

func setRole(_ *team.Team, tx *journal.Tx, member journal.Person, args []string) (string, error) {
	role, err := team.ParseRole(args[0])
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s is now: %s.", member.Name, role), team.SetRole(tx, member, role)
}

func addIdentity(_ *team.Team, tx *journal.Tx, member journal.Person, args []string) (string, error) {
	who, err := identityOn(args[0], args[1])
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s on %s is now %s.", who.User, who.Service, member.Name), team.Link(tx, member, who)
}

func removeIdentity(_ *team.Team, tx *journal.Tx, member journal.Person, args []string) (string, error) {
	who, err := identityOn(args[0], args[1])
	if err == nil && !tx.Unlink(who, member.ID) {
		err = fmt.Errorf("%s on %s is not %s: see `justin team members`", who.User, who.Service, member.Name)
	}
	return fmt.Sprintf("%s on %s is no longer %s.", who.User, who.Service, member.Name), err
}

func reportOnTeam(a *daemon.App, cmd *cobra.Command, _ []string) error {
	var problems []error
	for _, finding := range a.Team().Check() {
		if finding.Problem != "" {
			problems = append(problems, fmt.Errorf("%s: %s", finding.Problem, finding.Fix))
		}
	}
	return confirm(cmd, errors.Join(problems...), "The team is in order. There is nothing to apply or restart.")
}

// identityOn reads a sender's ID, with or without a prefix such as "tg:".
func identityOn(serviceName, id string) (journal.Identity, error) {
	service := chat.Service(strings.ToLower(serviceName))
	if !slices.Contains(config.Services, service) {
		return journal.Identity{}, fmt.Errorf("%q is not a service: use %s", serviceName, serviceNames())
	}
	senders := config.SendersOn(service, []string{id})
	if len(senders) == 0 {
		return journal.Identity{}, fmt.Errorf("%q is not a person's ID on %s; a name will not do, as it can be changed", id, service)
	}
	return journal.Identity{Service: service, User: senders[0]}, nil
}

func serviceNames() string {
	names := make([]string, len(config.Services))
	for i, service := range config.Services {
		names[i] = string(service)
	}
	return strings.Join(names, ", ")
}
