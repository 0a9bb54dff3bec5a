// Package cli has the commands, and prints their results.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
)

const (
	// exitConfig tells a service manager that a restart will not help (EX_CONFIG).
	exitConfig = 78
	// exitInterrupted is what a shell reports after Ctrl-C.
	exitInterrupted = 130
)

// cli is what every command starts from.
type cli struct{ *daemon.Home }

// Main runs the command in the arguments, and returns its exit status.
func Main(version string, net daemon.Network) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c := &cli{&daemon.Home{Version: version, Net: net}}
	err := c.root().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit, chosen := errors.AsType[exitError](err)
	switch {
	case chosen:
	case daemon.NeedsOwner(err):
		exit = exitError{exitConfig, err.Error()}
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		exit = exitError{code: exitInterrupted}
	default:
		exit = exitError{1, err.Error()}
	}
	if exit.why != "" {
		fmt.Fprintln(os.Stderr, "justin:", c.Redactor.Redact(exit.why))
	}
	return exit.code
}

// exitError ends the program with a status of its own. Why is empty if all has been said.
type exitError struct {
	code int
	why  string
}

func (e exitError) Error() string { return e.why }

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "justin",
		Short:         "One assistant with several mindsets, and a ticket board",
		Example:       rootExamples,
		Version:       c.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			c.Dir, err = homeDir(c.Dir)
			return err
		},
	}
	root.PersistentFlags().StringVar(&c.Dir, "home", os.Getenv("JUSTIN_HOME"), "the home `folder` ($JUSTIN_HOME, or else ~/.justin)")
	_ = root.MarkPersistentFlagDirname("home") // the flag exists
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Set it up and run it:",
		c.initCommand(), c.importCommand(), c.runCommand(), c.serviceCommand(), c.doctorCommand())
	group("Give it work, and follow it:",
		c.askCommand(), c.statusCommand(), c.ticketsCommand(), c.remindersCommand(), c.triggerCommand(), c.usageCommand())
	group("Mindsets, and what they may use:",
		c.mindsetCommand(), c.routeCommand(), c.promptCommand(), c.grantCommand(), c.skillsCommand(), c.mailCommand(), c.calendarCommand(), c.mcpCommand(), c.runtimeCommand(), c.teamCommand())
	group("What it has learned:",
		c.historyCommand(), c.undoCommand(), c.backupCommand(), c.restoreCommand())
	explainArguments(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	return root
}

// inHome runs a command on the open home, which must exist.
func (c *cli) inHome(do func(*daemon.App, *cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return c.WithExisting(func(a *daemon.App) error { return do(a, cmd, args) })
	}
}

func homeDir(chosen string) (string, error) {
	if chosen != "" {
		return filepath.Abs(chosen)
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", daemon.SetupError{Err: fmt.Errorf("%w: set JUSTIN_HOME, or pass --home", err)}
	}
	return filepath.Join(user, ".justin"), nil
}

const rootExamples = `  justin init      ask for the keys, and check them
  justin run       start the assistant
  justin ask "Set up a blog at blog.example.com"`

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
