package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

const rootExamples = `  justin init      ask for the keys, and check them
  justin run       start the assistant
  justin ask "Set up a blog at blog.example.com"`

// explainMistakes has wrong arguments and flags answered with what to type instead.
func explainMistakes(root *cobra.Command) {
	explainArguments(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
}

// explainArguments has each command below parent answer wrong arguments with its
// usage. Left alone, a group would take a mistyped command for a request for help, and succeed.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if !cmd.Runnable() {
			cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		check := cmd.Args
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			switch {
			case check == nil || check(cmd, args) == nil:
				return nil
			case cmd.HasSubCommands() && len(args) > 0:
				return fmt.Errorf("%q is not a command of `%s`; see `%[2]s --help`", args[0], cmd.CommandPath())
			}
			return fmt.Errorf("usage: %s; see `%s --help`", cmd.UseLine(), cmd.CommandPath())
		}
	}
}
