package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"justin/forum"
	"justin/internal/daemon"
	"justin/internal/text/clip"
)

func (c *cli) ticketsCommand() *cobra.Command {
	var filter daemon.TicketFilter
	cmd := &cobra.Command{
		Use:   "tickets [NUMBER]",
		Short: "List the tickets, or show one",
		Long:  "List the open tickets and the week's closed ones, or show one with its brief, last reply and cost.",
		Example: `  justin tickets
  justin tickets --mindset sysadmin --all
  justin tickets 12 --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return show(c, cmd, daemon.TicketsQuery, filter, formatTickets)
			}
			n, err := numberOf("ticket", args[0])
			if err != nil {
				return err
			}
			return show(c, cmd, daemon.TicketQuery, forum.Number(n), formatTicket)
		},
	}
	cmd.Flags().BoolVar(&filter.All, "all", false, "include those that were closed longer ago")
	cmd.Flags().StringVarP(&filter.Mindset, "mindset", "m", "", "only those of the mindset with this `ID`")
	return withJSON(cmd)
}

func numberOf(what, text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a %s's number: `justin %[2]ss` lists them", text, what)
	}
	return n, nil
}

func formatTickets(l []daemon.TicketRow) string {
	if len(l) == 0 {
		return "There are no tickets."
	}
	var p page
	p.row("#", "STATUS", "MINDSET", "CHANGED", "TITLE")
	for _, t := range l {
		title := clip.Line(t.Title, 80)
		if len(t.WaitsFor) > 0 {
			title += " (waits for " + strings.Join(t.WaitsFor, ", ") + ")"
		}
		p.row(fmt.Sprint(t.Number), string(t.Status), string(t.Mindset), humanize.Time(t.Changed), title)
	}
	return p.columns()
}

func formatTicket(d daemon.TicketDetails) string {
	var p page
	p.row(fmt.Sprint("Ticket ", d.Number), d.Title)
	p.row("Status", fmt.Sprintf("%s, since %s", d.Status, humanize.Time(d.Changed)))
	p.row("Mindset", string(d.Mindset))
	p.row("Asked by", d.AskedBy+", "+humanize.Time(d.Created))
	p.row("Spent", d.Usage.String())
	for _, what := range d.WaitsFor {
		p.row("Waits for", what)
	}
	for _, file := range d.Files {
		p.row("File", string(file))
	}
	if d.Link != "" {
		p.row("Link", d.Link)
	}
	sections := []string{strings.TrimSpace(p.columns())}
	for _, part := range [][2]string{{"Brief", d.Brief}, {"Note", d.Note}, {"Last reply", d.LastReply}} {
		if part[1] != "" {
			sections = append(sections, part[0]+":\n"+part[1])
		}
	}
	return strings.Join(sections, "\n\n")
}
