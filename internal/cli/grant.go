package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/daemon"
	"justin/internal/feature/grants"
)

// grantFlags are the flags of `justin grant`, each with what its grant means.
var grantFlags = []struct {
	name, help string
	kind       grants.Kind
	meaning    string
}{
	{"env", "a variable for its commands, as `NAME` or NAME=VALUE", grants.Env,
		"Its value is in " + config.EnvFile + ", and its commands can use it and send it anywhere."},
	{"folder", "a `folder` that it may read and write", grants.Folder, "All that is in it can be read and changed."},
	{"read-only", "a `folder` that it may read", grants.ReadOnly, "All that is in it can be read."},
	{"net", "a private `place` that it may connect to: HOST, HOST:PORT, a range, or lan", grants.Net,
		"Its commands and web_fetch can connect there."},
	{"ssh-key", "a private key `file` for ssh, git and rsync", grants.SSHKey, "Its commands can read the key, which must have no passphrase."},
	{"machine", "a read-only view of this machine's processes, ports, disks, units and logs", grants.Machine, "It can change nothing by it."},
}

func (c *cli) grantCommand() *cobra.Command {
	given := make([][]string, len(grantFlags))
	var site string
	cmd := &cobra.Command{
		Use:   "grant ID|all",
		Short: "Give a mindset a variable, a folder, an address, an SSH key or a view of this machine",
		Long: `Give one mindset, or all, more than its workspace and the public internet. A running
justin applies it at once. To take a grant back, remove it from justin.yaml.

A variable's value is kept in .env. If it has none yet, it is taken from the
environment, asked for without being shown, or read from standard input.`,
		Example: `  justin grant sysadmin --env DEPLOY_TOKEN
  justin grant design-engineer --folder ~/code/blog
  justin grant sysadmin --net localhost:5432 --net lan
  justin grant sysadmin --ssh-key ~/.ssh/deploy`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.MustExist(); err != nil {
				return err
			}
			var failures error
			for i, flag := range grantFlags {
				for _, what := range given[i] {
					if flag.kind == grants.Env && cmd.Flags().Changed("site") {
						flag.kind, flag.meaning = grants.Login, "Its browser can type it on that site, and its commands do not get it."
					}
					g, err := c.grant(cmd, grants.Grant{Mindset: args[0], Kind: flag.kind, What: what}, site)
					if err == nil {
						_, err = fmt.Fprintf(cmd.OutOrStdout(), "Granted %s to %s. %s\n", g.What, g.Mindset, flag.meaning)
					}
					failures = errors.Join(failures, err)
				}
			}
			return errors.Join(failures, c.ReloadDaemon(cmd.Context()))
		},
	}
	var names []string
	for i, flag := range grantFlags {
		cmd.Flags().StringArrayVar(&given[i], flag.name, nil, flag.help)
		names = append(names, flag.name)
	}
	cmd.Flags().StringVar(&site, "site", "", "with --env: make it a password that only the browser types, on this `host`")
	cmd.Flags().Lookup("machine").NoOptDefVal = "true"
	cmd.MarkFlagsOneRequired(names...)
	return cmd
}

// grant makes a grant as it was typed, and returns it as it was written.
func (c *cli) grant(cmd *cobra.Command, g grants.Grant, site string) (_ grants.Grant, err error) {
	if g.Kind == grants.Machine && g.What != "true" {
		return g, errors.New("--machine takes no value; to take it back, remove it from justin.yaml")
	}
	if g.Kind == grants.Env || g.Kind == grants.Login {
		var value string
		if g.What, value, _ = strings.Cut(g.What, "="); g.Kind == grants.Login {
			g.What += "@" + site
		}
		if _, err := g.Vet(nil); err != nil {
			return g, err
		}
		if err := c.KeepValue(g.Variable(), value, func() (string, error) { return askValue(cmd, g.Variable()) }); err != nil {
			return g, err
		}
	}
	err = c.With(func(a *daemon.App) error {
		if g, err = g.Vet(a.Workspaces); err != nil {
			return err
		}
		return a.WriteGrant(g)
	})
	return g, err
}

func askValue(cmd *cobra.Command, name string) (_ string, err error) {
	var typed []byte
	if atKeyboard() {
		cmd.PrintErrf("Value of %s (not shown): ", name)
		typed, err = readHidden(cmd.Context())
		cmd.PrintErrln()
	} else {
		typed, err = readPiped(os.Stdin, grants.ValueLimit)
	}
	switch value := strings.TrimSpace(string(typed)); {
	case err != nil:
		return "", err
	case len(typed) > grants.ValueLimit:
		return "", fmt.Errorf("the value of %s is over %d KiB: put it in a file, and grant its folder", name, grants.ValueLimit>>10)
	case value == "":
		return "", fmt.Errorf("%s has no value: type one when asked, pipe one in, or write --env %[1]s=VALUE", name)
	default:
		return value, nil
	}
}
