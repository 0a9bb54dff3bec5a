package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/internal/sandbox"
)

func (c *cli) mindsetCommand() *cobra.Command {
	list := command("list", "List the mindsets", c.inHome(func(a *daemon.App, cmd *cobra.Command, _ []string) error {
		return present(cmd, a.ListMindsets(), nil, formatMindsets)
	}))
	return group("mindset", "Add and list mindsets", c.mindsetAddCommand(), withJSON(list))
}

func (c *cli) mindsetAddCommand() *cobra.Command {
	var name, role string
	cmd := &cobra.Command{
		Use:   "add ID --role ROLE",
		Short: "Add a mindset, with its workspace and forum",
		Long: `Add a mindset: its workspace from a template, its entry in justin.yaml, and a
forum named after it. A running justin takes it up without a restart.`,
		Example: `  justin mindset add legal --role "Contracts, licences and compliance"`,
		RunE: c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
			id, err := a.AddMindset(args[0], name, role)
			return confirm(cmd, err, fmt.Sprintf("Added %[1]s. justin makes its forum #%[1]s as soon as it is running.\n"+
				"To shape it, edit %[2]s/workspaces/%[1]s/SOUL.md.", id, c.Dir))
		}),
	}
	cmd.Flags().StringVar(&role, "role", "", "what it does, in one line; the other mindsets choose it by this")
	cmd.Flags().StringVar(&name, "name", "", "what it is called, if not after its ID")
	return cmd
}

func formatMindsets(list []daemon.MindsetRow) string {
	var p page
	p.row("ID", "MODEL", "BOUND TO", "ROLE")
	for _, m := range list {
		p.row(string(m.ID), cmp.Or(m.Model, "(found at start)"), strings.Join(m.Bindings, ", "), m.Role)
	}
	return p.columns()
}

func (c *cli) runtimeCommand() *cobra.Command {
	setUp := c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
		return a.Runtimes().SetUp(cmd.Context(), args[0], cmd.Name() == "login", sandbox.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	})
	return group("runtime", "Set up the coding agent that runs a mindset",
		command("install MINDSET", "Install the agent into the mindset's HOME", setUp),
		command("login MINDSET", "Run the agent's own login", setUp))
}

// completeMindset offers the mindsets' IDs for a flag or a first argument.
func (c *cli) completeMindset(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	c.Dir, _ = homeDir(c.Dir) // --home is read only now
	if cfg, err := c.Load(); err == nil {
		for _, m := range cfg.Mindsets {
			ids = append(ids, cobra.CompletionWithDesc(string(m.ID), m.Name))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
