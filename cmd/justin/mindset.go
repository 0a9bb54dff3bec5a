package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/chat/accounts"
	"justin/internal/config"
	"justin/internal/journal"
	"justin/mindsets"
)

func (c *cli) mindsetCommand() *cobra.Command {
	group := &cobra.Command{Use: "mindset", Short: "Add and list mindsets"}
	group.AddCommand(c.mindsetAddCommand(), c.mindsetListCommand())
	return group
}

func (c *cli) mindsetAddCommand() *cobra.Command {
	var name, role string
	cmd := &cobra.Command{
		Use:   "add ID --role ROLE",
		Short: "Add a mindset, with its workspace and forum",
		Long: `Add a mindset: its workspace from a template, its entry in justin.yaml, and a
forum named after it. A running justin takes it up without a restart.`,
		Example: `  justin mindset add legal --role "Contracts, licences and compliance"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.withHome(func(a *app) error {
				id, err := a.addMindset(args[0], name, role)
				if err != nil {
					return err
				}
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Added %[1]s. justin makes its forum #%[1]s as soon as it is running.\n"+
					"To shape it, edit %[2]s/workspaces/%[1]s/SOUL.md.\n", id, c.dir)
				return err
			})
		},
	}
	cmd.Flags().StringVar(&role, "role", "", "what it does, in one line; the other mindsets choose it by this")
	cmd.Flags().StringVar(&name, "name", "", "what it is called, if not after its ID")
	cobra.CheckErr(cmd.MarkFlagRequired("role"))
	return cmd
}

// addMindset writes a mindset's workspace and then its entry, since a reload
// would give an entry without a workspace one that lacks the role.
func (a *app) addMindset(id, name, role string) (journal.MindsetID, error) {
	id = strings.ToLower(id)
	editor := a.editor()
	editor.Prepare = func(cfg *config.Config) error {
		workspace, err := a.home.Workspace(id, entry(cfg, journal.MindsetID(id)).Workspace)
		if err != nil {
			return err
		}
		return workspace.Seed(name, role)
	}
	return journal.MindsetID(id), editor.AddMindset(id, name, []string{"channel:" + id + "-forum"})
}

// listedMindset is a row of `mindset list`.
type listedMindset struct {
	ID        journal.MindsetID `json:"id"`
	Name      string            `json:"name"`
	Role      string            `json:"role"`
	Default   bool              `json:"default"`
	Separate  bool              `json:"separate"`
	Model     string            `json:"model"`
	Bindings  []string          `json:"bindings"`
	Workspace string            `json:"workspace"`
}

type mindsetList []listedMindset

func (list mindsetList) String() string {
	var p page
	p.row("ID", "MODEL", "BOUND TO", "ROLE")
	for _, m := range list {
		p.row(string(m.ID), cmp.Or(m.Model, "(found at start)"), strings.Join(m.Bindings, ", "), m.Role)
	}
	return p.columns()
}

func (c *cli) mindsetListCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "list",
		Short: "List the mindsets",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return c.withHome(func(a *app) error { return present(cmd, a.listMindsets(), nil) })
		},
	})
}

func (a *app) listMindsets() (list mindsetList) {
	roster := a.Settings().Roster
	for _, m := range roster.Mindsets {
		_, role := m.Workspace.Identity()
		row := listedMindset{ID: m.ID, Name: m.Title(), Role: role, Default: m.ID == roster.Default, Separate: m.Separate,
			Model: string(chatSetup{a}.ModelOf(m.ID)), Bindings: []string{}, Workspace: m.Workspace.Dir()}
		for _, b := range roster.Bindings {
			builtIn := slices.ContainsFunc(a.Settings().Accounts, func(l accounts.Config) bool { return l.Local && b.Covers(l.Account) })
			if b.Mindset == m.ID && !builtIn {
				given := strings.Fields(fmt.Sprintln(b.Service, b.Account, b.Space, b.Chat, b.Thread, b.User))
				row.Bindings = append(row.Bindings, strings.Join(given, "/"))
			}
		}
		list = append(list, row)
	}
	return list
}

// namedMindset returns a configured mindset, and for no name the default one.
func (a *app) namedMindset(name string) (mindsets.Mindset, error) {
	roster := a.Settings().Roster
	m, ok := roster.Find(cmp.Or(name, string(roster.Default)))
	if !ok {
		return m, fmt.Errorf("there is no mindset %q: choose one of %s", name, roster.Choices())
	}
	return m, nil
}

// completeMindset offers the mindsets' IDs for a flag or a first argument.
func (c *cli) completeMindset(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	c.dir, _ = homeDir(c.dir) // --home is read only now
	if cfg, err := c.load(); err == nil {
		for _, m := range cfg.Mindsets {
			ids = append(ids, cobra.CompletionWithDesc(m.ID, m.Name))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
