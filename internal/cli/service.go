package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/cli/service"
	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/daemon"
	"justin/internal/text/document"
)

func (c *cli) serviceCommand() *cobra.Command {
	cmd := group("service", "Keep the assistant running, under systemd or launchd",
		command("install", "Write the unit, and start the service or restart it", c.installService),
		command("uninstall", "Stop the service and remove its unit; the home stays", c.uninstallService),
		command("print", "Print the unit that install would write", c.printService),
		command("run", "Run the assistant, and exit with 0 in place of 78, for launchd and Docker", c.runSupervised))
	cmd.Long = `Keep the assistant running under systemd or launchd. The service is restarted after
a crash, and never after a fault that a restart cannot cure.`
	cmd.PersistentFlags().Bool("user", false, "a systemd user unit, even for root")
	return cmd
}

func (c *cli) runSupervised(cmd *cobra.Command, _ []string) error {
	err := c.Serve(cmd.Context())
	if daemon.NeedsOwner(err) {
		return exitError{0, err.Error() + "\nThe service stays stopped: mend this, and start it again."}
	}
	return err
}

func (c *cli) unit(cmd *cobra.Command, variables map[string]string) (service.Unit, error) {
	usual, _ := homeDir("")
	ofUser, _ := cmd.Flags().GetBool("user")
	return service.For(c.Dir, usual, ofUser, variables)
}

func (c *cli) printService(cmd *cobra.Command, _ []string) error {
	unit, carried, err := c.planService(cmd)
	if err != nil {
		return err
	}
	if len(carried.Secret) > 0 {
		cmd.PrintErrf("The service will need these in %s, where `justin service install` puts them: %s\n", c.EnvFile(), carried.SecretNames())
	}
	return printText(cmd.OutOrStdout(), unit.Text)
}

func (c *cli) installService(cmd *cobra.Command, _ []string) error {
	if program, _ := service.ProgramPath(); strings.Contains(program, "/go-build") {
		return errors.New("this is a temporary build from `go run`: install justin, as with `go install ./cmd/justin`, and run that")
	}
	if err := c.MustExist(); err != nil {
		return err
	}
	unit, carried, err := c.planService(cmd)
	if err != nil {
		return err
	}
	installed, err := unit.Installed()
	if err != nil {
		return err
	}
	if c.Running(cmd.Context()) && !installed {
		return fmt.Errorf("justin is running on %s already, which would keep the service from starting: stop it first", c.Dir)
	}
	for _, name := range slices.Sorted(maps.Keys(carried.Secret)) {
		if err := c.Editor().SetEnv(name, carried.Secret[name]); err != nil {
			return err
		}
	}
	if len(carried.Secret) > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Copied from this shell to %s: %s\n", c.EnvFile(), carried.SecretNames())
	}
	if err := unit.Install(cmd.Context()); err != nil {
		return err
	}
	lines := slices.Concat([]string{"Installed and started " + unit.File}, carried.Notes(), unit.Hints,
		[]string{"See how it is doing with `justin status`."})
	return printText(cmd.OutOrStdout(), strings.Join(lines, "\n"))
}

func (c *cli) uninstallService(cmd *cobra.Command, _ []string) error {
	unit, err := c.unit(cmd, nil)
	if err == nil {
		err = unit.Uninstall(cmd.Context())
	}
	return confirm(cmd, err, "Stopped and removed "+unit.File+". The home is untouched.")
}

func (c *cli) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Run the assistant",
		Long: `Run the assistant until it is interrupted. A first run creates the home, and the
channels and forums that the bindings name.

It exits with 78 after a fault that a restart cannot cure.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.Serve(cmd.Context()) },
	}
}

// planService returns the unit to install, and what it carries over from this shell.
func (c *cli) planService(cmd *cobra.Command) (unit service.Unit, carried service.Environment, err error) {
	if _, err := c.Load(); err != nil {
		return unit, carried, err
	}
	stored, unread := env.Read(c.Dir)
	settings, _ := document.ReadText(filepath.Join(c.Dir, config.File)) // it has just loaded, or is missing
	carried = service.Carry(os.Environ(), stored, settings)
	unit, err = c.unit(cmd, carried.Plain)
	return unit, carried, errors.Join(unread, err)
}
