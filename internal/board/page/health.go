package page

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"justin/internal/chat/accounts"
	"justin/internal/journal"
	"justin/scheduler"
)

// ChatAccounts returns the accounts on chat services, with their problems redacted.
func (s Services) ChatAccounts() []accounts.State {
	states := slices.DeleteFunc(s.Accounts.States(), func(st accounts.State) bool { return st.Local })
	for i, st := range states {
		if st.Problem != nil {
			states[i].Problem = errors.New(s.Secrets.Redact(st.Problem.Error()))
		}
	}
	return states
}

// MemoryBytes is what the Go runtime holds.
func MemoryBytes() uint64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.Sys - memory.HeapReleased
}

// Health shows how justin is doing.
func Health(v *View, tx *journal.Tx) (g.Node, error) {
	stats, states := tx.Stats(), v.ChatAccounts()
	row := func(name string, value g.Node) g.Node { return h.Li(h.Div(g.Text(name)), dim(value)) }
	noAccounts := h.Li(h.Div(h.Class("dim"), h.P(g.Text("No chat service is connected. "), link(v.Root+"/setup", "Add Discord"))))
	models := g.Text("Every mindset has one")
	if v.NoModel {
		models = link(v.Root+"/setup", "Not set up")
	}
	return g.Group{titleBar("Health"), sheet(
		tiles(
			tally("Turns running", stats.Running),
			tally("Waiting for a turn", stats.Waiting),
			tally("Waiting for delivery", stats.Undelivered),
			tally("Scheduled", scheduler.Count(tx))),
		heading("Accounts"),
		rows(g.Map(states, accountRow), g.If(len(states) == 0, noAccounts)),
		heading("This process"),
		rows(
			row("Models", models),
			row("Started", g.Text(v.date(v.Started))),
			row("Memory", g.Text(humanize.Bytes(MemoryBytes()))),
			row("Journal", g.Text(humanize.Bytes(uint64(stats.Bytes))))),
		remark(link(v.Root+"/setup", "Set-up"), g.Text(" also checks keys, permissions, the sandbox and git.")))}, nil
}

func accountRow(a accounts.State) g.Node {
	dot, state := "dot bad", "Trying again"
	switch {
	case a.Online:
		dot, state = "dot good", "Online"
	case a.Ended:
		state = "Stopped"
	}
	return h.Li(h.I(h.Class(dot)), h.Div(bold(a.Account.String()), g.If(a.Problem != nil, h.Small(g.Text(fmt.Sprint(a.Problem))))), dim(g.Text(state)))
}
