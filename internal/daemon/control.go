package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"justin/internal/assistant"
	"justin/internal/daemon/control"
	"justin/internal/feature/terminal"
)

const (
	reloadMethod control.Method[struct{}, struct{}] = "reload"
	// daemonPatience is how long a command waits for a daemon that has taken its call.
	daemonPatience = time.Minute
)

// listenForCommands comes before any account connects, so that a justin which is
// online is never taken for one that is not running. Chat goes on without it.
func (a *App) listenForCommands() {
	server, err := control.Listen(a.StateDir())
	if err != nil {
		slog.Warn("commands such as `justin ask` cannot reach this process", "reason", err)
		return
	}
	a.Add(assistant.Feature{Run: func(ctx context.Context) error {
		server.Serve(ctx,
			reloadMethod.Answer(func(context.Context, struct{}) (struct{}, error) { return struct{}{}, a.Redacted(a.Reload()) }),
			AskMethod.Stream(a.ask),
			StatusQuery.handler(a), TicketsQuery.handler(a), TicketQuery.handler(a), RemindersQuery.handler(a), SkillsQuery.handler(a), CancelQuery.handler(a),
			UsageQuery.handler(a), RouteQuery.handler(a), PromptQuery.handler(a),
		)
		return nil
	}})
}

// Redacted makes an error fit for a process that may not know the secrets.
func (h *Home) Redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(h.Redactor.Redact(err.Error()))
}

// ReloadDaemon has the daemon, if one is running, reload its settings and look at its layout again.
func (h *Home) ReloadDaemon(ctx context.Context) error {
	if _, err := call(ctx, h, reloadMethod, struct{}{}); !errors.Is(err, control.ErrNoDaemon) {
		return err
	}
	return nil
}

func call[In, Out any](ctx context.Context, h *Home, method control.Method[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, daemonPatience, errors.New("the running justin does not answer: look at its log, and restart it"))
	defer cancel()
	return method.Call(ctx, h.StateDir(), in)
}

// Running reports whether a daemon answers on this home.
func (h *Home) Running(ctx context.Context) bool {
	_, err := call(ctx, h, StatusQuery.method, struct{}{})
	return err == nil
}

// Query is something that a command asks of a home. The daemon answers if one
// is running, as it knows more, and otherwise the command's own process does.
type Query[In, Out any] struct {
	method control.Method[In, Out]
	answer func(*App, context.Context, In) (Out, error)
}

func (q Query[In, Out]) handler(a *App) control.Handler {
	return q.method.Answer(func(ctx context.Context, in In) (Out, error) {
		out, err := q.answer(a, ctx, in)
		return out, a.Redacted(err)
	})
}

// Ask returns the answer.
func (q Query[In, Out]) Ask(ctx context.Context, h *Home, in In) (Out, error) {
	out, err := call(ctx, h, q.method, in)
	if !errors.Is(err, control.ErrNoDaemon) {
		return out, err
	}
	err = h.WithExisting(func(a *App) (err error) {
		out, err = q.answer(a, ctx, in)
		return err
	})
	return out, err
}

// AskMethod makes a request from the terminal, and streams what comes of it.
const AskMethod control.Method[terminal.Request, terminal.Update] = "ask"

func (a *App) ask(ctx context.Context, r terminal.Request, send func(terminal.Update) error) error {
	m, err := a.namedMindset(string(r.Mindset))
	if err != nil {
		return err
	}
	r.Mindset = m.ID
	return a.Redacted(a.console.Ask(ctx, r, send))
}
