package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"golang.org/x/term"

	"justin/internal/assistant"
	"justin/internal/board"
	"justin/internal/board/page"
	"justin/internal/chat"
)

func (a *App) boardFeature() assistant.Feature {
	return assistant.Feature{Run: a.needBoard, Prepare: a.attachBoard, Problems: func() []chat.Finding {
		if !a.running || a.boardLink() != "" {
			return nil
		}
		return []chat.Finding{{Subject: "the board", Problem: "it is not listening", Fix: "free its port, or change gateway.port"}}
	}}
}

func (a *App) attachBoard(s *assistant.Settings) (func(), error) {
	site := board.Config{Host: a.next.Board.Host, Port: a.next.Board.Port, StateDir: a.StateDir(),
		Services: page.Services{Journal: a.Journal, Secrets: a.Secrets, Tracker: a.Tracker, Scheduler: a.Scheduler, Accounts: a.Accounts,
			Settings: a.Settings, Workload: a.Workload},
		Setup: a, Index: a.index, FindMail: a.Net.Mail().Find, Triggers: a.triggers.OnBoard, Listening: a.announceBoard}
	board.Attach(s, site)
	if now := a.Config().Board; a.running {
		return nil, site.CheckMove(now.Host, now.Port)
	}
	return nil, nil
}

// boardLink returns the link that opens the board, if it is listening.
func (a *App) boardLink() (link string) {
	if a.Accounts.Link(chat.Address{Account: board.Account}) != "" {
		link, _ = a.lastBoardLink.Load().(string)
	}
	return link
}

// announceBoard shows the token only on a terminal. Any other output is kept somewhere, as by a service manager.
func (a *App) announceBoard(link string) {
	a.lastBoardLink.Store(link)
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
