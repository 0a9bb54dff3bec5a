package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/feature/terminal"
	"justin/internal/journal"
)

const (
	// deadCounted is how long a dead send is counted, and deadShown how many are listed.
	deadCounted = 7 * 24 * time.Hour
	deadShown   = 5
)

var statusQuery = query[struct{}, statusReport]{"status", (*app).reportStatus}

func (c *cli) statusCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "status",
		Short: "Show whether it is running, and what it is doing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := statusQuery.put(cmd.Context(), c, struct{}{})
			return present(cmd, report, err)
		},
	})
}

type statusReport struct {
	Home    string `json:"home"`
	Running bool   `json:"running"`
	PID     int    `json:"pid,omitempty"`
	Version string `json:"version"`
	// Board is the link that opens the local board, with its token.
	Board       string              `json:"board,omitempty"`
	Accounts    []accountStatus     `json:"accounts"`
	Turns       []turnStatus        `json:"turns"`
	Tickets     map[chat.Status]int `json:"tickets"` // the open ones
	Undelivered int                 `json:"undelivered"`
	Dead        int                 `json:"dead"`
	LatestDead  []deadSend          `json:"latestDead"`
	Today       budget.Total        `json:"today"`
	DailyUSD    float64             `json:"dailyUsd,omitempty"`
	Problems    []chat.Finding      `json:"problems"`
}

type accountStatus struct {
	Account string `json:"account"`
	State   string `json:"state"` // online, offline or stopped
	Problem string `json:"problem,omitempty"`
}

type turnStatus struct {
	Mindset journal.MindsetID `json:"mindset"`
	Where   string            `json:"where"`
	Steps   int               `json:"steps"`
	Paused  bool              `json:"paused"`
}

type deadSend struct {
	At     time.Time `json:"at"`
	Where  string    `json:"where"`
	Reason string    `json:"reason"`
}

func (a *app) reportStatus(context.Context, struct{}) (statusReport, error) {
	r := statusReport{Home: a.dir, Running: a.daemon, Version: version(), DailyUSD: a.config.Load().Budget.DailyUSD,
		Accounts: []accountStatus{}, Turns: []turnStatus{}, Tickets: map[chat.Status]int{}, LatestDead: []deadSend{}, Problems: []chat.Finding{}}
	for _, st := range a.Accounts.States() {
		if !st.Local {
			r.Accounts = append(r.Accounts, a.accountStatus(st))
		}
	}
	if a.daemon {
		r.PID = os.Getpid()
	}
	for _, p := range a.parts {
		if p.status != nil {
			p.status(&r)
		}
	}
	for i := range r.Problems {
		r.Problems[i].Problem = a.secrets.Redact(r.Problems[i].Problem)
	}
	err := a.Journal.Read(func(tx *journal.Tx) { a.readStatus(tx, &r) })
	return r, err
}

func (a *app) accountStatus(st accounts.State) accountStatus {
	status := accountStatus{Account: st.Account.String(), State: "offline"}
	switch {
	case st.Online:
		status.State = "online"
	case st.Ended:
		status.State = "stopped"
	}
	if a.daemon && st.Problem != nil {
		status.Problem = a.secrets.Redact(st.Problem.Error())
	}
	return status
}

func (a *app) readStatus(tx *journal.Tx, r *statusReport) {
	for _, id := range tx.Unfinished() {
		c := tx.Conversation(id)
		r.Turns = append(r.Turns, turnStatus{c.Mindset, whereabouts(tx, c), c.Progress.Steps, c.Progress.Paused})
	}
	for _, status := range chat.Statuses {
		if !status.Closed() {
			_, r.Tickets[status] = forum.List(tx, status, forum.Filter{}, 0)
		}
	}
	r.Undelivered = len(tx.Undelivered())
	dead := tx.DeadOutputs(tx.Now().Add(-deadCounted))
	r.Dead = len(dead)
	for _, d := range dead[:min(len(dead), deadShown)] {
		r.LatestDead = append(r.LatestDead, deadSend{d.At, whereabouts(tx, tx.Conversation(d.Conversation)), a.secrets.Redact(d.Reason)})
	}
	r.Today = budget.Recent(tx, a.Settings().Zone, 1, journal.Everyone).Total
}

// whereabouts names a conversation for the owner, who learns nothing of a member's private one.
func whereabouts(tx *journal.Tx, c journal.Conversation) string {
	switch t := forum.Of(tx, c.ID); {
	case !c.VisibleTo(journal.Owner):
		return "a private conversation"
	case t.Exists():
		return fmt.Sprint("ticket ", t.Number)
	case c.Kind == chat.Direct:
		return "your direct messages"
	case c.Address.Account == terminal.Account:
		return "the terminal"
	}
	return "#" + cmp.Or(c.Name, string(c.Address.Chat))
}

func (r statusReport) String() string {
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
	var open []string
	for _, status := range chat.Statuses {
		if n := r.Tickets[status]; n > 0 {
			open = append(open, fmt.Sprint(n, " ", status))
		}
	}
	p.row("Tickets", cmp.Or(strings.Join(open, ", "), "none open"))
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
