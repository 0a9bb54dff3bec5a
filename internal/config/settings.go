package config

import (
	"cmp"
	"log/slog"
	"net/netip"
	"time"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/turn"
)

func (r *reader) readLimits(root, defaults value) {
	limits := root.Get("limits")
	r.Zone = r.zone(defaults.Get("userTimezone"), r.local)
	r.budget = readBudget(root.Get("budget"), budget.Limit{DailyUSD: 20, DailyTokens: 20_000_000})
	c, all := r.Config, budget.Limits{Zone: r.Zone, Whole: r.budget, Member: readBudget(root.Get("budget").Get("perMember"), half(r.budget))}
	r.Assistant = assistant.Settings{
		Zone:             r.Zone,
		MaxConcurrent:    defaults.Get("maxConcurrent").Integer(16, 1),
		TurnTimeout:      cmp.Or(defaults.Get("timeoutSeconds").Duration(0, time.Second), time.Hour),
		MaxReminders:     limits.Get("reminders").Integer(10, 1),
		OnlyAdminsRepeat: limits.Get("repeatingWork").Choice("anyone", "admins") == "admins",
		MaxSteps:         limits.Get("steps").Integer(100, 1),
		Tickets: forum.Settings{
			Tickets:  limits.Get("tickets").Integer(20, 1),
			Depth:    limits.Get("depth").Integer(4, 1),
			Turns:    limits.Get("turns").Integer(60, 1),
			LockDone: root.Get("tickets").Get("lockDone").Flag(false),
		},
		Budget: func(id journal.MindsetID) budget.Limits {
			own := all
			own.Mindset = c.Mindset(id).Budget
			return own
		},
	}
}

// readBudget refuses zero, which could mean either nothing or no limit.
func readBudget(v value, otherwise budget.Limit) budget.Limit {
	return budget.Limit{
		DailyUSD:    v.Get("dailyUsd").Number(otherwise.DailyUSD, 0.0001),
		DailyTokens: v.Get("dailyTokens").Integer(otherwise.DailyTokens, 1),
	}
}

func half(l budget.Limit) budget.Limit {
	return budget.Limit{DailyUSD: l.DailyUSD / 2, DailyTokens: (l.DailyTokens + 1) / 2}
}

func (r *reader) readPace(root value) {
	inbound := root.Get("messages").Get("inbound")
	queue := root.Get("messages").Get("queue").Or(root.Get("queue"))
	read := func(mode, debounce value, otherwise turn.Pace) turn.Pace {
		return turn.Pace{
			Mode:   choose(mode.As("queue mode"), otherwise.Mode, turn.Steer, turn.Followup, turn.Collect, turn.Interrupt),
			Window: debounce.Duration(otherwise.Window, time.Millisecond),
		}
	}
	usual := read(queue.Get("mode"), inbound.Get("debounceMs"), turn.Pace{Mode: turn.Steer, Window: 2 * time.Second})
	own := map[chat.Service]turn.Pace{}
	for _, service := range Services {
		own[service] = read(queue.Get("byChannel").Get(string(service)), inbound.Get("byChannel").Get(string(service)), usual)
	}
	r.Assistant.Pace = func(service chat.Service) turn.Pace { return cmp.Or(own[service], usual) }
	scope := root.Get("session").Get("dmScope")
	if scope.Choice("main", "per-peer", "per-channel-peer", "per-account-channel-peer") == "main" {
		scope.Ignore("each DM stays its own conversation, so that nobody sees another's")
	}
}

func (r *reader) readOperation(root value) {
	gateway := root.Get("gateway")
	r.Board = BoardAddress{
		Host: listenAddress(gateway.Get("bind").OrVariable("JUSTIN_BIND")),
		Port: gateway.Get("port").OrVariable("JUSTIN_PORT").Port(18780),
	}

	logging := root.Get("logging")
	r.Logging.JSON = logging.Get("format").Choice("text", "json") == "json"
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError}
	r.Logging.Level = levels[logging.Get("level").Choice("debug", "info", "warn", "error")]
}

func listenAddress(v value) string {
	name := v.Text()
	switch _, err := netip.ParseAddr(name); {
	case err == nil:
		return name
	case name == "lan":
		return "0.0.0.0"
	case name == "tailnet" || name == "custom": // these and "auto" are OpenClaw's
		v.Warn("the board stays on loopback; write the address to listen on instead")
	case name != "" && name != "loopback" && name != "localhost" && name != "auto":
		v.Reject(`is not an address to listen on; write "loopback", "lan" or an IP address`)
	}
	return "127.0.0.1"
}
