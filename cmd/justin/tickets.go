package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	// closedShown is how long a closed ticket stays in the list.
	closedShown = 7 * 24 * time.Hour
	// everyRow is SQLite's limit that limits nothing.
	everyRow = -1
)

var (
	ticketsQuery = query[ticketFilter, ticketList]{"tickets", (*app).listTickets}
	ticketQuery  = query[forum.Number, ticketDetails]{"ticket", (*app).describeTicket}
)

func (c *cli) ticketsCommand() *cobra.Command {
	var filter ticketFilter
	cmd := &cobra.Command{
		Use:   "tickets [NUMBER]",
		Short: "List the tickets, or show one",
		Long:  "List the open tickets and the week's closed ones, or show one with its brief, last reply and cost.",
		Example: `  justin tickets
  justin tickets --mindset sysadmin --all
  justin tickets 12 --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				list, err := ticketsQuery.put(cmd.Context(), c, filter)
				return present(cmd, list, err)
			}
			n, err := numberOf("ticket", args[0])
			if err != nil {
				return err
			}
			details, err := ticketQuery.put(cmd.Context(), c, forum.Number(n))
			return present(cmd, details, err)
		},
	}
	cmd.Flags().BoolVar(&filter.All, "all", false, "include those that were closed longer ago")
	cmd.Flags().StringVarP(&filter.Mindset, "mindset", "m", "", "only those of the mindset with this `ID`")
	_ = cmd.RegisterFlagCompletionFunc("mindset", c.completeMindset) // the flag exists
	return withJSON(cmd)
}

func numberOf(what, text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a %s's number: `justin %[2]ss` lists them", text, what)
	}
	return n, nil
}

type ticketFilter struct {
	Mindset string
	All     bool
}

type ticketRow struct {
	Number   forum.Number      `json:"number"`
	Title    string            `json:"title"`
	Status   chat.Status       `json:"status"`
	Mindset  journal.MindsetID `json:"mindset"`
	Created  time.Time         `json:"created"`
	Changed  time.Time         `json:"changed"`
	Note     string            `json:"note,omitempty"`
	WaitsFor []string          `json:"waitsFor,omitempty"`
	Link     string            `json:"link,omitempty"`
}

// ticketRow reports false for a ticket that is someone else's private one.
func (a *app) ticketRow(tx *journal.Tx, t forum.Ticket) (ticketRow, bool) {
	c := tx.Conversation(t.Conversation)
	return ticketRow{t.Number, t.Title, t.Status, t.Mindset, t.Created, t.Changed, t.Note, forum.WaitingOn(tx, t), a.Accounts.Link(c.Address)},
		t.Exists() && c.VisibleTo(journal.Owner)
}

type ticketList []ticketRow

func (a *app) listTickets(_ context.Context, f ticketFilter) (ticketList, error) {
	var filter forum.Filter
	if f.Mindset != "" {
		m, err := a.namedMindset(f.Mindset)
		if err != nil {
			return nil, err
		}
		filter.Mindset = m.ID
	}
	list := ticketList{}
	for _, status := range chat.Statuses {
		filter.Since = time.Time{}
		if status.Closed() && !f.All {
			filter.Since = time.Now().Add(-closedShown)
		}
		column, err := journal.View(a.Journal, func(tx *journal.Tx) []forum.Ticket {
			column, _ := forum.List(tx, status, filter, everyRow)
			return column
		})
		if err != nil {
			return nil, err
		}
		// In small reads, since replies wait for the journal meanwhile.
		for some := range slices.Chunk(column, 200) {
			if err := a.Journal.Read(func(tx *journal.Tx) {
				for _, t := range some {
					if row, visible := a.ticketRow(tx, t); visible {
						list = append(list, row)
					}
				}
			}); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

func (l ticketList) String() string {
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

type ticketDetails struct {
	ticketRow
	AskedBy   string         `json:"askedBy"`
	After     []forum.Number `json:"after,omitempty"`
	Files     []forum.File   `json:"files,omitempty"`
	Brief     string         `json:"brief"`
	LastReply string         `json:"lastReply,omitempty"`
	Usage     budget.Total   `json:"usage"`
}

func (a *app) describeTicket(_ context.Context, n forum.Number) (d ticketDetails, _ error) {
	var visible bool
	err := a.Journal.Read(func(tx *journal.Tx) {
		t := forum.Get(tx, n)
		d = ticketDetails{AskedBy: tx.Person(t.Person).Name, Files: forum.Files(tx, n), Brief: forum.Brief(tx, n),
			LastReply: forum.LastReply(tx, n), Usage: budget.OfConversation(tx, t.Conversation)}
		d.ticketRow, visible = a.ticketRow(tx, t)
		for _, first := range forum.Dependencies(tx, n) {
			d.After = append(d.After, first.Number)
		}
	})
	if err == nil && !visible {
		return ticketDetails{}, fmt.Errorf("there is no ticket %d", n)
	}
	return d, err
}

func (d ticketDetails) String() string {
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
