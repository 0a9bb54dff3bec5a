package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/cli/service"
	"justin/internal/daemon"
)

func (c *cli) serviceCommand() *cobra.Command {
	var ofUser bool
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Keep the assistant running, under systemd or launchd",
		Long: `Keep the assistant running under systemd or launchd. The service is restarted after
a crash, and never after a fault that a restart cannot cure.`,
	}
	cmd.PersistentFlags().BoolVar(&ofUser, "user", false, "a systemd user unit, even for root")
	add := func(use, short string, do func(*cobra.Command, bool) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return do(cmd, ofUser) }})
	}
	add("install", "Write the unit, and start the service or restart it", c.installService)
	add("uninstall", "Stop the service and remove its unit; the home stays", c.uninstallService)
	add("print", "Print the unit that install would write", c.printService)
	cmd.AddCommand(&cobra.Command{
		Use:   "run",
		Short: "Run the assistant, and exit with 0 in place of 78, for launchd and Docker",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return c.runSupervised(cmd.Context()) },
	})
	return cmd
}

func (c *cli) runSupervised(ctx context.Context) error {
	err := c.Serve(ctx)
	if daemon.NeedsOwner(err) {
		return exitError{0, err.Error() + "\nThe service stays stopped: mend this, and start it again."}
	}
	return err
}

// programPath returns this program as it was called. A link is kept, since an upgrade may point it elsewhere.
func programPath() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return os.Executable()
	}
	return filepath.Abs(path)
}

func (c *cli) unit(ofUser bool, env map[string]string) (service.Unit, error) {
	program, err := programPath()
	if err != nil {
		return service.Unit{}, err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return service.Unit{}, err
	}
	spec := service.Spec{Name: "justin", Program: program, Home: c.Dir, Env: env}
	if usual, _ := homeDir(""); c.Dir != usual {
		sum := sha256.Sum256([]byte(c.Dir))
		spec.Name = fmt.Sprintf("justin-%x", sum[:4])
	}
	switch {
	case runtime.GOOS == "darwin":
		return service.Launchd(spec, user, os.Getuid())
	case os.Geteuid() == 0 && !ofUser:
		return service.SystemdSystem(spec)
	}
	return service.SystemdUser(spec, cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")))
}

func (c *cli) printService(cmd *cobra.Command, ofUser bool) error {
	carried, err := c.carryEnvironment()
	if err != nil {
		return err
	}
	unit, err := c.unit(ofUser, carried.plain)
	if err != nil {
		return err
	}
	if len(carried.secret) > 0 {
		cmd.PrintErrf("The service will need these in %s, where `justin service install` puts them: %s\n", c.EnvFile(), carried.secretNames())
	}
	return printText(cmd.OutOrStdout(), unit.Text)
}

func (c *cli) installService(cmd *cobra.Command, ofUser bool) error {
	if program, _ := programPath(); strings.Contains(program, "/go-build") {
		return errors.New("this is a temporary build from `go run`: install justin, as with `go install ./cmd/justin`, and run that")
	}
	if err := c.MustExist(); err != nil {
		return err
	}
	carried, err := c.carryEnvironment()
	if err != nil {
		return err
	}
	unit, err := c.unit(ofUser, carried.plain)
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
	for _, name := range slices.Sorted(maps.Keys(carried.secret)) {
		if err := c.Editor().SetEnv(name, carried.secret[name]); err != nil {
			return err
		}
	}
	if len(carried.secret) > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Copied from this shell to %s: %s\n", c.EnvFile(), carried.secretNames())
	}
	if err := unit.Install(cmd.Context()); err != nil {
		return err
	}
	lines := slices.Concat([]string{"Installed and started " + unit.File}, carried.notes(), unit.Hints,
		[]string{"See how it is doing with `justin status`."})
	return printText(cmd.OutOrStdout(), strings.Join(lines, "\n"))
}

func (c *cli) uninstallService(cmd *cobra.Command, ofUser bool) error {
	unit, err := c.unit(ofUser, nil)
	if err == nil {
		err = unit.Uninstall(cmd.Context())
	}
	if err != nil {
		return err
	}
	return printText(cmd.OutOrStdout(), "Stopped and removed "+unit.File+". The home is untouched.")
}
