package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"justin/internal/assistant"
	"justin/internal/board"
	"justin/internal/chat"
	"justin/internal/config"
)

func (a *App) boardPart() part {
	var link atomic.Value // the latest that the board has listened at
	listening := func(at string) {
		link.Store(at)
		a.printLink(at)
	}
	return part{
		Feature: assistant.Feature{Run: a.needBoard},
		adjust:  func(cfg *config.Config, s *assistant.Settings) error { return a.attachBoard(cfg, s, listening) },
		status: func(r *StatusReport) {
			if a.Accounts.Link(chat.Address{Account: board.Account}) != "" {
				r.Board, _ = link.Load().(string)
			} else if a.running {
				r.Problems = append(r.Problems,
					chat.Finding{Subject: "the board", Problem: "it is not listening", Fix: "free its port, or change gateway.port"})
			}
		},
	}
}

func (a *App) attachBoard(cfg *config.Config, s *assistant.Settings, listening func(link string)) error {
	site := board.Config{Host: cfg.Gateway.Host, Port: cfg.Gateway.Port, StateDir: a.StateDir(),
		Assistant: a.Assistant, Models: firstModel{a}, GiveSecret: a.giveSecret, Listening: listening}
	if a.running {
		now := a.Config().Gateway
		if err := site.CheckMove(now.Host, now.Port); err != nil {
			return err
		}
	}
	board.Attach(s, site)
	return nil
}

// printLink shows the token only on a terminal. Any other output is kept somewhere, as by a service manager.
func (a *App) printLink(link string) {
	switch address, _, _ := strings.Cut(link, "?"); {
	case !term.IsTerminal(int(os.Stdout.Fd())):
		slog.Info("the board is up: `justin status` prints the link that opens it", "address", address)
	case len(a.Config().Accounts) > 0:
		fmt.Println("The board:", link)
	default:
		fmt.Printf("\njustin is running. Open its board:\n\n    %s\n\nKeep the link to yourself: whoever has it is taken for you.\n\n", link)
	}
}

// needBoard ends the run if the board gives up, as it does when it has no port
// and there is no other way to reach justin.
func (a *App) needBoard(ctx context.Context) error {
	if a.Accounts.Until(ctx, func() bool { return a.Accounts.State(board.Account).Ended }) != nil {
		return nil // only the end of ctx fails it
	}
	problem := a.Accounts.State(board.Account).Problem
	if errors.Is(problem, board.ErrNoBoard) {
		return SetupError{problem}
	}
	return problem
}

// firstModel lets the board's page set up a model.
type firstModel struct{ *App }

func (m firstModel) Problem(ctx context.Context) error { return m.lacksModel(ctx) }

func (m firstModel) UseKey(ctx context.Context, variable, key string) error {
	trial, err := m.LoadWith(variable, key)
	if err != nil {
		return err
	}
	catalog := m.Net.Catalog(trial)
	ref := trial.Mindset(m.Settings().Roster.Default).Model
	if ref == "" {
		if ref, err = catalog.Default(ctx); err != nil {
			return err
		}
	}
	if err := catalog.Check(ctx, ref); err != nil {
		return err
	}
	if err := m.Editor().SetEnv(variable, key); err != nil {
		return err
	}
	return m.Reload()
}
