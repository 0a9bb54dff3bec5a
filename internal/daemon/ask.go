package daemon

import (
	"context"

	"justin/internal/daemon/control"
	"justin/internal/feature/terminal"
)

// AskMethod makes a request from the terminal, and streams what comes of it.
const AskMethod control.Method[terminal.Request, terminal.Update] = "ask"

func (a *App) askHandler(console *terminal.Terminal) control.Handler {
	return AskMethod.Stream(func(ctx context.Context, r terminal.Request, send func(terminal.Update) error) error {
		m, err := a.namedMindset(string(r.Mindset))
		if err != nil {
			return err
		}
		r.Mindset = m.ID
		return a.Redacted(console.Ask(ctx, r, send))
	})
}
