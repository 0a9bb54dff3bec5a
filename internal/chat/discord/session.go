package discord

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/uplink"
	"justin/internal/wake"
)

const (
	// backlogLimit bounds the events that wait for the sink. Past it the
	// connection is dropped, and the next catch-up finds the messages.
	backlogLimit = 20_000
	// guildWait is how long set-up waits for a server that READY announced.
	guildWait = 5 * time.Second
	// sweepEvery is how often events that Discord dropped silently are looked for.
	sweepEvery = 5 * time.Minute
)

var errBacklog = errors.New("events arrive faster than they can be stored")

// session is one connection. The gateway's reader keeps the directory current
// and queues jobs; serve runs them in order, once the catch-up is over.
type session struct {
	*runner
	began   time.Time
	done    <-chan struct{}
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	jobs        chan func(context.Context)
	guildsKnown wake.Signal
	sweepSoon   wake.Signal
	register    wake.Signal
	arranged    chan struct{} // closed once the sink knows the surroundings
	surveyed    atomic.Bool   // set-up has begun, and may miss a server that comes now
	scope       atomic.Pointer[scope]

	// reportingPosts keeps a sweep's report of a post from overtaking a newer one.
	reportingPosts sync.Mutex
	// privateMu guards markPrivate.
	privateMu sync.Mutex

	// Only serve's goroutine uses these.
	surroundings chat.Surroundings
	retries      int
}

func newSession(ctx context.Context, r *runner) (*session, context.Context) {
	ctx, end := context.WithCancelCause(ctx)
	s := &session{
		runner: r, began: time.Now(), done: ctx.Done(), end: end,
		guildsKnown: wake.NewSignal(), sweepSoon: wake.NewSignal(), register: wake.NewSignal(),
		jobs: make(chan func(context.Context), backlogLimit), arranged: make(chan struct{}),
	}
	s.scope.Store(new(scope))
	return s, ctx
}

func (s *session) close() {
	s.end(nil)
	s.workers.Wait()
}

func (s *session) enqueue(job func(context.Context)) {
	select {
	case s.jobs <- job:
	default:
		s.end(errBacklog)
	}
}

// serve sets up, catches up, and then reports events until the connection ends.
func (s *session) serve(ctx context.Context) error {
	// The connection is kept while REST fails, as another login would not help.
	err := uplink.Retry(ctx, func() error { return s.setUp(ctx) }, s.sink.Offline)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	close(s.arranged)
	if !s.catchUp(ctx, onConnect) {
		s.sweepSoon.Raise()
	}
	for range len(s.jobs) {
		(<-s.jobs)(ctx)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.sink.Online()
	s.workers.Go(func() { s.keepSweeping(ctx) })
	s.workers.Go(func() { s.keepCommands(ctx) })
	s.workers.Go(func() { s.noticeDeleted(ctx) })
	for {
		select {
		case job := <-s.jobs:
			job(ctx)
		case <-s.rearrange:
			s.arrangeAgain(ctx)
		case <-s.rest.Refused:
			return api.ErrToken
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (s *session) setUp(ctx context.Context) (err error) {
	if s.application.ID == 0 {
		if s.application, err = s.rest.FetchApplication(ctx); err != nil {
			return err
		}
	}
	s.awaitGuilds(ctx)
	return s.arrange(ctx)
}

func (s *session) awaitGuilds(ctx context.Context) {
	if s.surveyed.Load() {
		return
	}
	select {
	case <-s.guildsKnown:
	case <-time.After(guildWait):
	case <-ctx.Done():
	}
	s.surveyed.Store(true)
}

// describe leaves a message to a sweep if its channel cannot be looked up now.
func (s *session) describe(ctx context.Context, m *api.Message) (chat.Message, bool) {
	place, err := s.directory.Locate(ctx, m.Guild, m.Channel)
	if chat.Transient(err) {
		s.sweepSoon.Raise()
	}
	return s.convert(m, place), err == nil
}

func (s *session) receive(ctx context.Context, messages ...chat.Message) {
	if len(messages) > 0 {
		s.untilStored(ctx, func() error { return s.sink.Receive(ctx, messages) })
	}
}

// reportPosts reports those of the posts that find returns which are in bound forums.
func (s *session) reportPosts(ctx context.Context, find func() []chat.Post) {
	s.reportingPosts.Lock()
	defer s.reportingPosts.Unlock()
	bound := s.scope.Load().forums
	posts := slices.DeleteFunc(find(), func(p chat.Post) bool { return !bound[api.ParseID(p.Chat)] })
	if len(posts) > 0 {
		s.untilStored(ctx, func() error { return s.sink.Posts(ctx, posts) })
	}
}

// keepSweeping sweeps now and then, and sooner while something is unread.
func (s *session) keepSweeping(ctx context.Context) {
	for {
		select {
		case <-time.After(sweepEvery):
			s.Rearrange() // the owner may have joined the server, which no event says
		case <-s.sweepSoon:
		case <-ctx.Done():
			return
		}
		for range slowly.Attempts(ctx) {
			if s.catchUp(ctx, routine) {
				break
			}
		}
	}
}
