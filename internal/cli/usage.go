package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"justin/internal/assistant/budget"
	"justin/internal/daemon"
)

const maxUsageDays = 3660

func (c *cli) usageCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Show what was spent, by day, mindset, model and person",
		Example: "  justin usage --days 30",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if days < 1 || days > maxUsageDays {
				return fmt.Errorf("--days must be from 1, which is today, to %d", maxUsageDays)
			}
			return show(c, cmd, daemon.UsageQuery, days, formatUsage)
		},
	}
	cmd.Flags().IntVar(&days, "days", 7, "how many days, today included")
	return withJSON(cmd)
}

func formatUsage(r budget.Report) string {
	since := "since " + r.Days[0].Name
	if r.Total.Calls == 0 {
		return "No model has been called " + since + "."
	}
	var p page
	table := func(heading string, lines []budget.Line) {
		p.WriteString("\t\t\t\t\t\n") // empty cells keep the tables in line
		p.row(heading, "COST", "CALLS", "INPUT", "CACHED", "OUTPUT")
		for _, l := range lines {
			cost := budget.Dollars.Format(l.USD)
			if l.Unpriced > 0 {
				cost += "*"
			}
			if l.Calls > 0 {
				p.row(l.Name, cost, count(l.Calls), count(l.Input+l.CacheWrite), count(l.CacheRead), count(l.Output))
			}
		}
	}
	table("DAY", r.Days)
	table("MINDSET", r.Mindsets)
	table("MODEL", r.Models)
	if len(r.People) > 1 {
		table("PERSON", r.People)
	}
	text := fmt.Sprintf("In all, %s: %s\n%s", since, r.Total, p.columns())
	if r.Total.Unpriced > 0 {
		text += "\n* leaves out models whose price is not known"
	}
	return text
}
