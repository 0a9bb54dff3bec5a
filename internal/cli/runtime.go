package cli

import (
	"os"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/internal/sandbox"
)

func (c *cli) runtimeCommand() *cobra.Command {
	setUp := func(cmd *cobra.Command, args []string) error {
		return c.WithExisting(func(a *daemon.App) error {
			return a.Runtimes().SetUp(cmd.Context(), args[0], cmd.Name() == "login", sandbox.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
		})
	}
	group := &cobra.Command{Use: "runtime", Short: "Set up the coding agent that runs a mindset"}
	group.AddCommand(
		&cobra.Command{Use: "install MINDSET", Short: "Install the agent into the mindset's HOME", Args: cobra.ExactArgs(1), RunE: setUp},
		&cobra.Command{Use: "login MINDSET", Short: "Run the agent's own login", Args: cobra.ExactArgs(1), RunE: setUp})
	return group
}
