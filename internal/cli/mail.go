package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"justin/internal/feature/mail"
	"justin/internal/journal"
)

func (c *cli) mailCommand() *cobra.Command {
	a := mail.Account{Mindsets: []journal.MindsetID{""}}
	add := &cobra.Command{Use: "add ADDRESS", Short: "Find an account's servers, try its app password, and grant it", Args: cobra.ExactArgs(1)}
	add.Flags().StringVar(&a.IMAP, "imap", "", "the IMAP server's `host:port`")
	add.Flags().StringVar(&a.SMTP, "smtp", "", "the SMTP server's `host:port`")
	add.Flags().StringVar(&a.User, "user", "", "the login `name`, if it is not the address")
	add.Flags().StringVar((*string)(&a.Mindsets[0]), "for", "pa", "the `mindset` that gets the account")
	add.RunE = func(cmd *cobra.Command, args []string) (err error) {
		given := a.IMAP != "" && a.SMTP != ""
		a.Address = args[0]
		if err := cmp.Or(c.MustExist(), c.Net.Mail().Find(cmd.Context(), &a)); err != nil {
			return err
		} else if a.IMAP == "" || a.SMTP == "" || !given && !atKeyboard() { // a piped password would go before its servers were seen
			return fmt.Errorf("name the servers: --imap %s --smtp %s", cmp.Or(a.IMAP, "HOST:993"), cmp.Or(a.SMTP, "HOST:465"))
		}
		cmd.PrintErrf("The password will go to %s and %s. If those are not your provider's, press Ctrl-C.\n", a.IMAP, a.SMTP)
		if a.Password, err = askValue(cmd, "the app password"); err != nil {
			return err
		}
		return confirm(cmd, c.AddMail(cmd.Context(), a), fmt.Sprintf("%s now has %s.", a.Mindsets[0], a.Address))
	}
	group := &cobra.Command{Use: "mail", Short: "Connect a mail account"}
	group.AddCommand(add)
	return group
}
