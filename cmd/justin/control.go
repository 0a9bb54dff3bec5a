package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"justin/internal/assistant"
	"justin/internal/daemon/control"
)

const (
	reloadMethod control.Method[struct{}, struct{}] = "reload"
	// daemonPatience is how long a command waits for a daemon that has taken its call.
	daemonPatience = time.Minute
)

// listenForCommands comes before any account connects, so that a justin which is
// online is never taken for one that is not running. Chat goes on without it.
func (a *app) listenForCommands() {
	server, err := control.Listen(a.stateDir())
	if err != nil {
		slog.Warn("commands such as `justin ask` cannot reach this process", "reason", err)
		return
	}
	a.Add(assistant.Feature{Run: func(ctx context.Context) error {
		server.Serve(ctx,
			reloadMethod.Answer(func(context.Context, struct{}) (struct{}, error) { return struct{}{}, a.redacted(a.reload()) }),
			a.askHandler(a.console),
			statusQuery.handler(a), ticketsQuery.handler(a), ticketQuery.handler(a), remindersQuery.handler(a), cancelQuery.handler(a),
			usageQuery.handler(a), routeQuery.handler(a), promptQuery.handler(a),
		)
		return nil
	}})
}

// redacted makes an error fit for a process that may not know the secrets.
func (c *cli) redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(c.secrets.Redact(err.Error()))
}

// nudge has the daemon, if one is running, reload its settings and look at its layout again.
func (c *cli) nudge(ctx context.Context) error {
	if _, err := call(ctx, c, reloadMethod, struct{}{}); !errors.Is(err, control.ErrNoDaemon) {
		return err
	}
	return nil
}

func call[In, Out any](ctx context.Context, c *cli, method control.Method[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, daemonPatience, errors.New("the running justin does not answer: look at its log, and restart it"))
	defer cancel()
	return method.Call(ctx, c.stateDir(), in)
}

// query is something that a command asks of a home. The daemon answers if one
// is running, as it knows more, and otherwise the command's own process does.
type query[In, Out any] struct {
	method control.Method[In, Out]
	answer func(*app, context.Context, In) (Out, error)
}

func (q query[In, Out]) handler(a *app) control.Handler {
	return q.method.Answer(func(ctx context.Context, in In) (Out, error) {
		out, err := q.answer(a, ctx, in)
		return out, a.redacted(err)
	})
}

func (q query[In, Out]) put(ctx context.Context, c *cli, in In) (Out, error) {
	out, err := call(ctx, c, q.method, in)
	if !errors.Is(err, control.ErrNoDaemon) {
		return out, err
	}
	err = c.withHome(func(a *app) (err error) {
		out, err = q.answer(a, ctx, in)
		return err
	})
	return out, err
}
