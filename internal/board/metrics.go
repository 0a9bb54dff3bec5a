package board

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/journal"
	"justin/scheduler"
)

// healthz fails only if the journal does. An account that is offline keeps
// trying, and a restart would not help it.
func (s *site) healthz(w http.ResponseWriter, _ *http.Request) error {
	if s.Journal.Read(func(*journal.Tx) {}) != nil {
		return refusal{http.StatusServiceUnavailable, "the journal has failed"}
	}
	state := "ok"
	if slices.ContainsFunc(s.ChatAccounts(), func(st accounts.State) bool { return !st.Online }) {
		state = "degraded: an account is offline"
	}
	_, err := fmt.Fprintln(w, state)
	return err
}

// metrics writes Prometheus's text format.
func (s *site) metrics(w http.ResponseWriter, _ *http.Request) error {
	var text strings.Builder
	if err := s.Journal.Read(func(tx *journal.Tx) { s.writeGauges(tx, &text) }); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, err := io.WriteString(w, text.String())
	return err
}

func (s *site) writeGauges(tx *journal.Tx, w io.Writer) {
	stats, today := tx.Stats(), budget.Recent(tx, s.Settings().Zone, 1, journal.Everyone)
	gauge(w, "start_time_seconds", "When justin started.").set(float64(s.started.Unix()))
	gauge(w, "turns_running", "Turns that have begun and not ended.").set(float64(stats.Running))
	gauge(w, "inbox_pending", "Inputs that wait for a turn.").set(float64(stats.Waiting))
	gauge(w, "outbox_pending", "Messages and tags that wait to be delivered.").set(float64(stats.Undelivered))
	gauge(w, "reminders", "Reminders and jobs that are scheduled.").set(float64(scheduler.Count(tx)))
	gauge(w, "journal_bytes", "The size of the journal.").set(float64(stats.Bytes))
	gauge(w, "memory_bytes", "Memory that the Go runtime holds.").set(float64(page.MemoryBytes()))
	gauge(w, "goroutines", "Goroutines that exist.").set(float64(runtime.NumGoroutine()))
	tickets := gauge(w, "tickets", "Tickets by status.")
	for _, status := range chat.Statuses {
		tickets.with("status", string(status)).set(float64(forum.Count(tx, status, forum.Filter{})))
	}
	online := gauge(w, "account_online", "1 if the account is connected.")
	for _, a := range s.ChatAccounts() {
		var up float64
		if a.Online {
			up = 1
		}
		online.with("account", a.Account.String()).set(up)
	}
	byModel := func(name, help string, value func(budget.Total) float64) {
		g := gauge(w, name, help)
		for _, line := range today.Models {
			g.with("model", line.Name).set(value(line.Total))
		}
	}
	byModel("today_dollars", "What has been spent since midnight.", func(t budget.Total) float64 { return t.USD })
	byModel("today_calls", "Model calls since midnight.", func(t budget.Total) float64 { return float64(t.Calls) })
	byModel("today_tokens", "Tokens sent and received since midnight.", func(t budget.Total) float64 { return float64(t.Tokens()) })
	byModel("today_cached_tokens", "Those of them that were read from a cache.", func(t budget.Total) float64 { return float64(t.CacheRead) })
}

type metric struct {
	w    io.Writer
	name string
}

func gauge(w io.Writer, name, help string) metric {
	fmt.Fprintf(w, "# HELP justin_%[1]s %[2]s\n# TYPE justin_%[1]s gauge\n", name, help)
	return metric{w, "justin_" + name}
}

func (m metric) with(label, value string) metric {
	m.name += "{" + label + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"}`
	return m
}

func (m metric) set(value float64) { fmt.Fprintln(m.w, m.name, value) }
