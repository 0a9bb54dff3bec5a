package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"justin/internal/config"
	"justin/internal/daemon"
	"justin/internal/feature/calendar"
	"justin/internal/feature/mail"
	"justin/internal/journal"
)

func (c *cli) triggerCommand() *cobra.Command {
	var mindset string
	add := command("add NAME --mindset ID", "Add a URL at which a POST opens a ticket", c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
		added, err := a.Editor().AddTrigger(a.Config(), args[0], mindset)
		if err == nil {
			err = c.ReloadDaemon(cmd.Context())
		}
		return present(cmd, added, err, func(t config.NewTrigger) string { return fmt.Sprintf("url:    %s\nsecret: %s", t.URL, t.Secret) })
	}))
	add.Flags().StringVar(&mindset, "mindset", "", "who gets its tickets")
	return group("trigger", "Let alerts and webhooks open tickets", withJSON(add))
}

func (c *cli) mailCommand() *cobra.Command {
	a := mail.Account{Mindsets: []journal.MindsetID{""}}
	add := command("add ADDRESS", "Find an account's servers, try its app password, and grant it", func(cmd *cobra.Command, args []string) (err error) {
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
	})
	add.Flags().StringVar(&a.IMAP, "imap", "", "the IMAP server's `host:port`")
	add.Flags().StringVar(&a.SMTP, "smtp", "", "the SMTP server's `host:port`")
	add.Flags().StringVar(&a.User, "user", "", "the login `name`, if it is not the address")
	add.Flags().StringVar((*string)(&a.Mindsets[0]), "for", "pa", "the `mindset` that gets the account")
	return group("mail", "Connect a mail account", add)
}

func (c *cli) calendarCommand() *cobra.Command {
	at := calendar.Calendar{Mindsets: []journal.MindsetID{""}}
	add := command("add NAME", "Try a CalDAV account or a secret iCalendar address, and grant it", func(cmd *cobra.Command, args []string) (err error) {
		if err := c.MustExist(); err != nil {
			return err
		}
		what, secret := "the app password", &at.Password
		if at.Name = args[0]; at.User == "" {
			what, secret = "the iCalendar address", &at.URL
		}
		if *secret, err = askValue(cmd, what); err != nil {
			return err
		}
		found, err := calendar.Find(cmd.Context(), c.Net.Client, at)
		for i := 0; i < len(found) && err == nil; i++ {
			err = confirm(cmd, c.Editor().AddCalendar(found[i]), fmt.Sprintf("%s now has %s.", at.Mindsets[0], found[i].Name))
		}
		return err
	})
	add.Flags().StringVar(&at.URL, "caldav", "", "the CalDAV server's `address`")
	add.Flags().StringVar(&at.User, "user", "", "the login `name` there")
	add.Flags().StringVar((*string)(&at.Mindsets[0]), "for", "pa", "the `mindset` that gets the calendars")
	add.MarkFlagsRequiredTogether("caldav", "user")
	return group("calendar", "Connect a calendar", add)
}
