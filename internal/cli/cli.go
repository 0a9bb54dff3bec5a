// Package cli has the commands, and prints their results.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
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
type cli struct {
	*daemon.Home
	answers *bufio.Reader // of standard input
}

// Main runs the command in the arguments, and returns its exit status.
func Main(version string, net daemon.Network) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c := &cli{&daemon.Home{Version: version, Net: net}, bufio.NewReader(os.Stdin)}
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
	heading := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			c.followUsage(cmd)
		}
		root.AddCommand(commands...)
	}
	heading("Set it up and run it:",
		c.initCommand(), c.importCommand(), c.runCommand(), c.serviceCommand(), c.doctorCommand())
	heading("Give it work, and follow it:",
		c.askCommand(), c.statusCommand(), c.ticketsCommand(), c.remindersCommand(), c.triggerCommand(), c.usageCommand())
	heading("Mindsets, and what they may use:",
		c.mindsetCommand(), c.routeCommand(), c.promptCommand(), c.grantCommand(), c.skillsCommand(), c.mailCommand(), c.calendarCommand(), c.mcpCommand(), c.runtimeCommand(), c.teamCommand())
	heading("What it has learned:",
		c.historyCommand(), c.undoCommand(), c.backupCommand(), c.restoreCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	return root
}

// action is what a command does with its arguments.
type action = func(cmd *cobra.Command, args []string) error

// command makes one that needs no help beyond its summary.
func command(use, short string, run action) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: run}
}

// group makes a command that only holds others. Without an action of its own it
// would take a mistyped command for a request for help, and succeed.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := command(use, short, func(cmd *cobra.Command, _ []string) error { return cmd.Help() })
	cmd.AddCommand(commands...)
	return cmd
}

// inHome runs a command on the open home, which must exist.
func (c *cli) inHome(do func(*daemon.App, *cobra.Command, []string) error) action {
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

// followUsage takes from the usage line of a command, and of each below it, which arguments
// it accepts and how they complete: [X] is optional, X... repeats, and a --flag is required.
func (c *cli) followUsage(cmd *cobra.Command) {
	for _, below := range cmd.Commands() {
		c.followUsage(below)
	}
	line, flag, _ := strings.Cut(cmd.Use, " --")
	if name, _, ok := strings.Cut(flag, " "); ok {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	most := strings.Count(line, " ")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) >= most-strings.Count(line, "[") && (len(args) <= most || strings.Contains(line, "...")):
			return nil
		case cmd.HasSubCommands():
			return fmt.Errorf("%q is not a command of `%s`; see `%[2]s --help`", args[0], cmd.CommandPath())
		}
		return fmt.Errorf("usage: %s; see `%s --help`", cmd.UseLine(), cmd.CommandPath())
	}
	switch {
	case strings.Contains(line, "MINDSET") || strings.Contains(line, "ID|all"):
		cmd.ValidArgsFunction = c.completeMindset
	case !strings.Contains(line, "DIR") && !strings.Contains(line, "SOURCE") && !strings.Contains(line, "URL"):
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	_ = cmd.RegisterFlagCompletionFunc("mindset", c.completeMindset) // it fails where there is no such flag
}
