package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"justin/internal/assistant/budget"
	"justin/internal/daemon"
)

func (c *cli) statusCommand() *cobra.Command {
	return withJSON(command("status", "Show whether it is running, and what it is doing", func(cmd *cobra.Command, _ []string) error {
		return show(c, cmd, daemon.StatusQuery, struct{}{}, formatStatus)
	}))
}

func formatStatus(r daemon.StatusReport) string {
	var p page
	doing := "Unfinished"
	if r.Running {
		doing = "Working"
		p.row("justin", fmt.Sprintf("running as process %d, version %s", r.PID, r.Version))
	} else {
		p.row("justin", "not running: start it with `justin run`")
	}
	p.row("Home", r.Home)
	if r.Board != "" {
		p.row("Board", r.Board)
	}
	for _, a := range r.Accounts {
		p.row(a.Account, strings.TrimSuffix(a.State+": "+a.Problem, ": "))
	}
	for _, t := range r.Turns {
		progress := fmt.Sprint("step ", t.Steps+1)
		if t.Paused {
			progress = "waiting for an approval"
		}
		p.row(doing, fmt.Sprintf("%s in %s, %s", t.Mindset, t.Where, progress))
	}
	for _, c := range r.Commands {
		p.row("Command", c)
	}
	p.row("Tickets", cmp.Or(r.Tickets.String(), "none open"))
	p.row("Sends", fmt.Sprintf("%d undelivered, %d dead in the last week", r.Undelivered, r.Dead))
	for _, d := range r.LatestDead {
		p.row("", fmt.Sprintf("%s, to %s: %s", humanize.Time(d.At), d.Where, d.Reason))
	}
	today := r.Today.String()
	if r.DailyUSD > 0 {
		today += "; the limit is " + budget.Dollars.Format(r.DailyUSD)
	}
	p.row("Today", today)
	for _, f := range r.Problems {
		p.row("Problem", strings.TrimSuffix(f.Subject+": "+f.Problem+"; "+f.Fix, "; "))
	}
	return p.columns()
}

const maxUsageDays = 3660

func (c *cli) usageCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Show what was spent, by day, mindset, model and person",
		Example: "  justin usage --days 30",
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
