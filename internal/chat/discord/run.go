package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/setup"
	"justin/internal/chat/uplink"
	"justin/internal/retry"
)

// The keys of the marks, whose values are JSON.
const (
	markFloor    = "floor"                    // nothing older than this snowflake is delivered
	markGateway  = "gateway"                  // the gateway's URL
	markLogins   = "logins"                   // see runner.repaid
	markChannels = chat.NameMark + "channels" // what each reference was resolved to
	markCursors  = "cursors"                  // how far each server, and the DMs, have been read
	markDMs      = "dms/"                     // with the bot's ID: each person's DM channel
	markPrivate  = "private"                  // the channels in which a private thread has been seen
	markCommands = "commands"                 // a digest of the registered commands
)

const (
	// Discord resets the token of a bot that logs in 1,000 times in a day. A
	// burst is free, and after it these allow 480 a day.
	loginBurst = 100
	loginCost  = 3 * time.Minute
)

var (
	quickly = retry.Backoff{First: 250 * time.Millisecond, Max: 8 * time.Second}
	slowly  = retry.Backoff{First: time.Second, Max: sweepEvery}
)

// runner is what lasts from one connection to the next.
type runner struct {
	*Adapter
	sink  chat.Sink
	life  context.Context // of Run, for what should outlast a connection
	tasks sync.WaitGroup

	gateway      string
	failedLogins int // in a row; each gives the next more time
	// repaid is when the logins so far will have been paid for, at loginCost each.
	repaid      time.Time
	application api.Application
	setup       *setup.Provisioner
	warned      map[string]bool

	answering sync.Mutex
	answered  []api.ID // the last interactions, as Discord may send one twice
}

// Run implements [chat.Adapter].
func (a *Adapter) Run(ctx context.Context, sink chat.Sink) error {
	ctx, stop := context.WithCancel(ctx)
	r := &runner{Adapter: a, sink: sink, life: ctx, setup: setup.New(a.rest, a.directory, a.log), warned: map[string]bool{}}
	defer func() {
		r.answering.Lock() // no task starts after this
		stop()
		r.answering.Unlock()
		r.tasks.Wait()
	}()
	if err := uplink.Retry(ctx, func() error { return r.attempt(ctx) }, sink.Offline); ctx.Err() == nil {
		return err
	}
	return nil
}

// attempt logs in once, and returns why the connection ended.
func (r *runner) attempt(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return &chat.Failure{Outcome: chat.Later, Err: err}
	}
	if wait := min(time.Until(r.repaid.Add(-loginBurst*loginCost)), loginCost); wait > 0 {
		r.sink.Offline(fmt.Errorf("justin has logged in to Discord too often, and waits %s", wait.Round(time.Second)))
		if err := retry.Sleep(ctx, wait); err != nil {
			return err
		}
	}
	s, ctx := newSession(ctx, r)
	defer s.close()
	r.countLogins(1)
	err := r.rest.Connect(ctx, s.end, r.gateway, time.Duration(5+5*min(r.failedLogins, 5))*time.Second, s.onEvent)
	if r.failedLogins++; err == nil {
		r.failedLogins = 0
		err = s.serve(ctx)
	}
	switch {
	case errors.Is(err, api.ErrInvalid):
		r.countLogins(1) // discordgo may have tried again
	case errors.Is(err, api.ErrUndialled):
		r.countLogins(-1)
		r.gateway = ""
		return &chat.Failure{Outcome: chat.Later, Err: err}
	}
	return err
}

// prepare makes sure of the floor and the gateway's URL. After the first start
// that takes no request and no commit.
func (r *runner) prepare(ctx context.Context) error {
	floor := r.directory.Installed()
	if floor == 0 {
		err := errors.Join(r.load(ctx, markFloor, &floor), r.load(ctx, markGateway, &r.gateway),
			r.load(ctx, markLogins, &r.repaid), r.load(ctx, markChannels, &r.setup.Bindings))
		if err != nil {
			return err
		}
		for _, b := range r.setup.Bindings {
			r.directory.Learn(b.Channel()) // so that links work from the start
		}
	}
	if r.gateway == "" || floor == 0 {
		var found struct{ URL string }
		if err := r.rest.Get(ctx, api.Urgent, "/gateway", &found); err != nil {
			return err
		}
		if floor == 0 {
			time.Sleep(time.Millisecond) // snowflakes tell time no more finely
			floor = r.rest.IDAt(time.Now())
		}
		if err := r.sink.Receive(ctx, nil, mark(markFloor, floor), mark(markGateway, found.URL)); err != nil {
			return err
		}
		r.gateway = found.URL
	}
	r.directory.Install(floor)
	return nil
}

// countLogins is stored, so that a crash loop is slowed too.
func (r *runner) countLogins(n int) {
	now := time.Now()
	owed := min(max(r.repaid.Sub(now), 0), loginBurst*loginCost) // the clock may have been set back
	r.repaid = now.Add(owed + time.Duration(n)*loginCost)
	if err := r.sink.Receive(r.life, nil, mark(markLogins, r.repaid)); err != nil && r.life.Err() == nil {
		r.log.Warn("cannot record a login", "error", err)
	}
}

func mark[T any](key string, value T) chat.Mark {
	text, _ := json.Marshal(value) // only plain data is stored
	return chat.Mark{Key: key, Value: string(text)}
}

// load leaves value alone if nothing is stored.
func (r *runner) load(ctx context.Context, key string, value any) error {
	text, err := r.sink.Mark(ctx, key)
	if err == nil && text != "" {
		err = json.Unmarshal([]byte(text), value)
	}
	if err != nil {
		return fmt.Errorf("reading the mark %q: %w", key, err)
	}
	return nil
}

// untilStored repeats a call to the sink until it succeeds or ctx ends, so that
// nothing later is reported first.
func (r *runner) untilStored(ctx context.Context, call func() error) {
	_ = uplink.Retry(ctx, call, func(err error) { r.log.Error("cannot store what Discord reported", "error", err) })
}

func (r *runner) store(ctx context.Context, m chat.Mark) {
	r.untilStored(ctx, func() error { return r.sink.Receive(ctx, nil, m) })
}
