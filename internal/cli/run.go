package cli

import "github.com/spf13/cobra"

func (c *cli) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the assistant",
		Long: `Run the assistant until it is interrupted. A first run creates the home, and the
channels and forums that the bindings name.

It exits with 78 after a fault that a restart cannot cure.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.Serve(cmd.Context()) },
	}
}
