package daemon

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/feature/terminal"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/scheduler"
)

const (
	// deadCounted is how long a dead send is counted, and deadShown how many are listed.
	deadCounted = 7 * 24 * time.Hour
	deadShown   = 5
)

// StatusQuery asks what justin is doing.
var StatusQuery = Query[struct{}, StatusReport]{"status", (*App).reportStatus}

// StatusReport is the result of `justin status`.
type StatusReport struct {
	Home    string `json:"home"`
	Running bool   `json:"running"`
	PID     int    `json:"pid,omitempty"`
	Version string `json:"version"`
	// Board is the link that opens the local board, with its token.
	Board       string          `json:"board,omitempty"`
	Accounts    []AccountStatus `json:"accounts"`
	Turns       []TurnStatus    `json:"turns"`
	Commands    []string        `json:"commands"` // the watches and kept commands
	Tickets     forum.Tally     `json:"tickets"`  // the open ones
	Undelivered int             `json:"undelivered"`
	Dead        int             `json:"dead"`
	LatestDead  []DeadSend      `json:"latestDead"`
	Today       budget.Total    `json:"today"`
	DailyUSD    float64         `json:"dailyUsd,omitempty"`
	Problems    []chat.Finding  `json:"problems"`
}

// AccountStatus is one chat account's connection.
type AccountStatus struct {
	Account string `json:"account"`
	State   string `json:"state"` // online, offline or stopped
	Problem string `json:"problem,omitempty"`
}

// TurnStatus is a turn that has not ended.
type TurnStatus struct {
	Mindset journal.MindsetID `json:"mindset"`
	Where   string            `json:"where"`
	Steps   int               `json:"steps"`
	Paused  bool              `json:"paused"`
}

// DeadSend is a message that could not be delivered.
type DeadSend struct {
	At     time.Time `json:"at"`
	Where  string    `json:"where"`
	Reason string    `json:"reason"`
}

func (a *App) reportStatus(context.Context, struct{}) (StatusReport, error) {
	r := StatusReport{Home: a.Dir, Running: a.running, Version: a.Version, DailyUSD: a.Settings().Budget("").Whole.DailyUSD,
		Accounts: []AccountStatus{}, Turns: []TurnStatus{}, LatestDead: []DeadSend{},
		Commands: []string{}, Problems: []chat.Finding{}}
	for _, st := range a.Accounts.States() {
		account := AccountStatus{Account: st.Account.String(), State: st.Status()}
		if a.running && st.Problem != nil {
			account.Problem = a.Secrets.Redact(st.Problem.Error())
		}
		if !st.Local {
			r.Accounts = append(r.Accounts, account)
		}
	}
	if a.running {
		r.PID, r.Board = os.Getpid(), a.boardLink()
	}
	for _, f := range a.Features() {
		if f.Problems != nil {
			r.Problems = append(r.Problems, a.Masked(f.Problems())...)
		}
	}
	err := a.Journal.Read(func(tx *journal.Tx) { a.readStatus(tx, &r) })
	return r, err
}

func (a *App) readStatus(tx *journal.Tx, r *StatusReport) {
	for _, id := range tx.Unfinished() {
		c := tx.Conversation(id)
		r.Turns = append(r.Turns, TurnStatus{c.Mindset, whereabouts(tx, c), c.Progress.Steps, c.Progress.Paused})
	}
	r.Tickets = forum.CountOpen(tx, forum.Viewer{})
	for _, c := range scheduler.Commands(tx) {
		if tx.Conversation(c.Conversation).VisibleTo(journal.Owner) {
			r.Commands = append(r.Commands, fmt.Sprintf("%s, for %s: %s", c, c.Task.Mindset, clip.Line(c.Text+c.Key, 60)))
		}
	}
	r.Undelivered = len(tx.Undelivered())
	dead := tx.DeadOutputs(tx.Now().Add(-deadCounted))
	r.Dead = len(dead)
	for _, d := range dead[:min(len(dead), deadShown)] {
		r.LatestDead = append(r.LatestDead, DeadSend{d.At, whereabouts(tx, tx.Conversation(d.Conversation)), a.Secrets.Redact(d.Failure)})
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

// UsageQuery takes a number of days.
var UsageQuery = Query[int, budget.Report]{"usage", (*App).reportUsage}

func (a *App) reportUsage(_ context.Context, days int) (budget.Report, error) {
	return journal.View(a.Journal, func(tx *journal.Tx) budget.Report {
		return budget.Recent(tx, a.Settings().Zone, days, journal.Everyone)
	})
}
