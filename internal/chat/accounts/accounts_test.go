package accounts_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
)

var errBadToken = errors.New("the token is wrong")

// exchange is a running switchboard, and what its adapters have done.
type exchange struct {
	*accounts.Manager
	t     *testing.T
	ended chan error

	mu  sync.Mutex
	log []string
}

// adapter is refused if its login is "bad", and otherwise takes a second to hang up.
type adapter struct {
	chat.Adapter
	*exchange
	line accounts.Config
}

func (a *adapter) Run(ctx context.Context, _ chat.Sink) error {
	if a.line.Login == "bad" {
		return errBadToken
	}
	if ctx.Err() == nil {
		a.did("start")
		a.Update(a.line.Account, func(st *accounts.State) { st.Online = true })
		<-ctx.Done()
		time.Sleep(time.Second)
		a.did("stop")
	}
	return ctx.Err()
}

func (a *adapter) Rearrange() { a.did("rearrange") }

func (a *adapter) did(what string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.log = append(a.log, what+" "+a.line.Login)
}

func account(id chat.AccountID) chat.Account { return chat.Account{Service: "chat", ID: id} }

func (x *exchange) line(id chat.AccountID, login string) accounts.Config {
	line := accounts.Config{Account: account(id), Login: login}
	line.Open = func() chat.Adapter { return &adapter{exchange: x, line: line} }
	return line
}

// expect lets all come to rest, and compares what has happened since the last call.
func (x *exchange) expect(events ...string) {
	x.t.Helper()
	time.Sleep(time.Minute)
	x.mu.Lock()
	defer x.mu.Unlock()
	if !slices.Equal(x.log, events) {
		x.t.Fatalf("got %q, want %q", x.log, events)
	}
	x.log = nil
}

func scenario(t *testing.T, play func(*testing.T, *exchange)) {
	synctest.Test(t, func(t *testing.T) {
		x := &exchange{Manager: accounts.New(func(chat.Account) chat.Sink { return nil }), t: t, ended: make(chan error, 1)}
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { x.ended <- x.Run(ctx) })
		defer running.Wait()
		defer cancel()
		synctest.Wait()
		play(t, x)
	})
}

func TestOnlyAChangedLoginReconnectsAndNeverBesideItsPredecessor(t *testing.T) {
	scenario(t, func(_ *testing.T, x *exchange) {
		set := func(login string) { x.Set([]accounts.Config{x.line("a", login)}) }
		set("one")
		x.expect("start one")
		set("one")
		x.expect("rearrange one")
		set("two")
		set("three")
		x.expect("stop one", "start three")
		x.Set(nil)
		set("four")
		x.expect("stop three", "start four")
	})
}

func TestARefusedAccountLeavesTheOthersAndWhatWaitsForItGoesOnOnceItIsMended(t *testing.T) {
	scenario(t, func(t *testing.T, x *exchange) {
		x.Set([]accounts.Config{x.line("a", "good"), x.line("b", "bad")})
		awaited := make(chan chat.Adapter, 1)
		go func() {
			adapter, _ := x.Await(t.Context(), account("b"))
			awaited <- adapter
		}()
		x.expect("start good")
		if b := x.State(account("b")); !b.Ended || !errors.Is(b.Problem, errBadToken) || !x.State(account("a")).Online || len(x.ended)+len(awaited) > 0 {
			t.Fatalf("the states are %+v", x.States())
		}

		x.Set([]accounts.Config{x.line("a", "good"), x.line("b", "mended")})
		if login := (<-awaited).(*adapter).line.Login; login != "mended" {
			t.Errorf("it was given the adapter of %q", login)
		}
	})
}

func TestTheRunEndsWithEachReasonOnceOnlyLocalAccountsAreLeft(t *testing.T) {
	scenario(t, func(t *testing.T, x *exchange) {
		board := x.line("board", "local")
		board.Local = true
		x.Set([]accounts.Config{board})
		x.expect("start local")

		x.Set([]accounts.Config{board, x.line("a", "bad"), x.line("b", "bad")})
		if err := <-x.ended; !errors.Is(err, errBadToken) || strings.Count(err.Error(), errBadToken.Error()) != 2 {
			t.Errorf("it ended with %v", err)
		}
		x.expect("rearrange local", "stop local")
	})
}
