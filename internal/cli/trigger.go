package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/daemon"
)

func (c *cli) triggerCommand() *cobra.Command {
	var mindset string
	add := withJSON(&cobra.Command{
		Use: "add NAME --mindset ID", Short: "Add a URL at which a POST opens a ticket", Args: cobra.ExactArgs(1),
		RunE: c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
			added, err := a.Editor().AddTrigger(a.Config(), args[0], mindset)
			if err == nil {
				err = c.ReloadDaemon(cmd.Context())
			}
			return present(cmd, added, err, func(t config.NewTrigger) string { return fmt.Sprintf("url:    %s\nsecret: %s", t.URL, t.Secret) })
		}),
	})
	add.Flags().StringVar(&mindset, "mindset", "", "who gets its tickets")
	cobra.CheckErr(add.MarkFlagRequired("mindset"))
	group := &cobra.Command{Use: "trigger", Short: "Let alerts and webhooks open tickets"}
	group.AddCommand(add)
	return group
}
