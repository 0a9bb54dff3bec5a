package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
)

func (c *cli) routeCommand() *cobra.Command {
	var q daemon.RouteQuestion
	cmd := &cobra.Command{
		Use:   "route [CHANNEL]",
		Short: "Say which mindset would answer somewhere, and why",
		Long: `Say which mindset would answer a message, and why, without sending one. CHANNEL is
a channel's name or ID, or the ID of a thread that justin has been in.

Only the running assistant knows which ID goes with which name. Without it, name
a channel as justin.yaml does.`,
		Example: `  justin route dev
  justin route --dm --account telegram --sender 4242
  justin route general --thread 1290000000000000000 --sender 1180000000000000000`,
		RunE: func(cmd *cobra.Command, args []string) error {
			q.Channel = strings.Join(args, "")
			if q.Direct == (q.Channel != "") {
				return errors.New("name either a channel, as in `justin route dev`, or --dm")
			}
			return show(c, cmd, daemon.RouteQuery, q, formatRoute)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&q.Direct, "dm", false, "a direct message, in place of a channel")
	flags.StringVar(&q.Thread, "thread", "", "the `ID` of a thread or topic in the channel")
	flags.StringVar(&q.Account, "account", "", "a `service`, an account, or both as discord/work (default: the first)")
	flags.StringVar(&q.Server, "server", "", "the `ID` of the server or workspace")
	flags.StringVar(&q.Sender, "sender", "", "the `ID` of who writes (default: the owner)")
	flags.StringSliceVar(&q.Roles, "role", nil, "the `ID` of a role that the sender has")
	return withJSON(cmd)
}

func formatRoute(r daemon.RouteAnswer) string {
	text := fmt.Sprintf("Nobody answers on %s: %s.", r.Account, r.Why)
	if r.Heard {
		text = fmt.Sprintf("%s answers on %s: %s.", r.Mindset, r.Account, r.Why)
	}
	if r.NeedsMention {
		text += "\nOnly a message that mentions the bot is answered there."
	}
	if r.OpensTicket {
		text += "\nA new post there is a ticket."
	}
	if !r.Resolved {
		text += "\nThe account is not connected, so the channel was matched only as justin.yaml writes it."
	}
	return text
}
