package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"justin/internal/feature/calendar"
	"justin/internal/journal"
)

func (c *cli) calendarCommand() *cobra.Command {
	at := calendar.Calendar{Mindsets: []journal.MindsetID{""}}
	add := &cobra.Command{Use: "add NAME", Short: "Try a CalDAV account or a secret iCalendar address, and grant it", Args: cobra.ExactArgs(1)}
	add.Flags().StringVar(&at.URL, "caldav", "", "the CalDAV server's `address`")
	add.Flags().StringVar(&at.User, "user", "", "the login `name` there")
	add.Flags().StringVar((*string)(&at.Mindsets[0]), "for", "pa", "the `mindset` that gets the calendars")
	add.MarkFlagsRequiredTogether("caldav", "user")
	add.RunE = func(cmd *cobra.Command, args []string) (err error) {
		what, secret := "the app password", &at.Password
		if at.Name = args[0]; at.User == "" {
			what, secret = "the iCalendar address", &at.URL
		}
		if *secret, err = askValue(cmd, what); cmp.Or(c.MustExist(), err) != nil {
			return cmp.Or(c.MustExist(), err)
		}
		found, err := calendar.Find(cmd.Context(), c.Net.Client, at)
		for i := 0; i < len(found) && err == nil; i++ {
			err = confirm(cmd, c.Editor().AddCalendar(found[i]), fmt.Sprintf("%s now has %s.", at.Mindsets[0], found[i].Name))
		}
		return err
	}
	group := &cobra.Command{Use: "calendar", Short: "Connect a calendar"}
	group.AddCommand(add)
	return group
}
