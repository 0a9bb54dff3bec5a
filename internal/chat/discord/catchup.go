package discord

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"justin/internal/chat"
)

const (
	// overlap is how far a cursor stays behind its sweep, for messages that
	// Discord had not yet made visible. The sink drops the repeats.
	overlap = 10 * time.Second
	// soonestArchive is the least time after which Discord archives a quiet thread.
	soonestArchive = time.Hour
	// readers is how many channels of a server are read at once.
	readers = 12
	// dmCursor is the key, among servers' IDs, of the cursor that all DMs share.
	dmCursor id = 0
)

// occasion is why a sweep is made.
type occasion struct {
	pace pace
	// described means that the gateway has just given every channel and thread.
	described bool
	// lag is how far Discord's lists may be behind what the bot has written.
	lag time.Duration
}

var (
	onConnect = occasion{pace: brief, described: true}
	onArrival = occasion{pace: brief}
	routine   = occasion{pace: background, lag: 5 * time.Second}
)

// sweep reads over REST what was written since the last one.
//
// A server has one cursor, since its channels and threads each name their last
// message. It moves only when every one of them has been read and stored.
type sweep struct {
	*session
	occasion
	*scope
	started time.Time
	tickets map[id]bool // the channels that hold open tickets
	private map[id]bool // the channels that have held a private thread
	roles   sync.Map    // by [2]id of server and person
}

// catchUp reports whether everything that can be read was. A channel that
// fails is left for the next sweep, and holds up no other.
func (s *session) catchUp(ctx context.Context, why occasion) bool {
	w := &sweep{session: s, occasion: why, scope: s.scope.Load(), started: time.Now(), tickets: map[id]bool{}}
	if why.described {
		w.started = s.began
	}
	cursors := map[id]id{}
	open, err := s.sink.Threads(ctx)
	if err = errors.Join(err, s.load(ctx, markCursors, &cursors), s.load(ctx, markPrivate, &w.private)); err != nil {
		return false
	}
	for _, at := range open {
		w.tickets[parseID(at.Chat)] = true
	}

	var mu sync.Mutex
	var all errgroup.Group
	moved := maps.Clone(cursors)
	for _, g := range append(s.directory.available(), guild{ID: dmCursor}) {
		all.Go(func() error {
			since, read := max(cursors[g.ID], s.directory.installed(), idAt(g.Joined)), w.readGuild
			if g.ID == dmCursor {
				read = w.readDMs
			}
			if err := read(ctx, g, since); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			moved[g.ID] = max(since, s.rest.idAt(w.started.Add(-overlap)))
			return nil
		})
	}
	if err = all.Wait(); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot catch up on everything yet", "error", err)
	}
	if !maps.Equal(moved, cursors) {
		s.store(ctx, mark(markCursors, moved)) // does nothing if the sweep was cut short
	}
	return err == nil
}

// each runs f on every item, several at once, and returns a failure that may
// pass. What is forbidden or gone stays so, and holds back no cursor.
func each[T any](items []T, f func(T) error) error {
	var group errgroup.Group
	group.SetLimit(readers)
	for _, item := range items {
		group.Go(func() error {
			if err := f(item); chat.Transient(err) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// readGuild reports changed posts first, and then messages.
func (w *sweep) readGuild(ctx context.Context, g guild, since id) error {
	// Archived threads cost a request for each channel. Where justin has no
	// business they are listed only if one could have been archived by itself.
	long := w.started.Sub(since.time()) > soonestArchive
	parents := w.readable(g, func(c channel) bool { return c.holdsThreads() && (long || w.wanted[c.ID] || w.tickets[c.ID]) })
	listed := each(parents, func(c channel) error {
		return w.list(ctx, func() ([]channel, error) { return w.archivedThreads(ctx, w.pace, c.ID, public, since.time()) })
	})
	parents = w.readable(g, func(c channel) bool { return c.holdsPrivateThreads() && (long || w.private[c.ID]) })
	listed = errors.Join(listed, each(parents, func(c channel) error {
		return w.list(ctx, func() ([]channel, error) { return w.archivedPrivateThreads(ctx, w.pace, c, since.time()) })
	}))
	if !w.described {
		var channels []channel
		listed = errors.Join(listed, w.rest.get(ctx, w.pace, guildPath(g.ID)+"/channels", &channels))
		for _, c := range channels {
			if _, known := w.directory.channel(c.ID); known {
				w.directory.learn(c)
			}
		}
		listed = errors.Join(listed, w.list(ctx, func() ([]channel, error) { return w.activeThreads(ctx, w.pace, g.ID) }))
	}
	w.notePrivate(ctx, w.directory.within(g.ID)...)
	changed := w.readable(g, func(c channel) bool { return c.Last > since && !c.isForum() })
	err := errors.Join(listed, each(changed, func(c channel) error { return w.read(ctx, c, since) }))
	if err == nil && !w.described {
		w.directory.prune(g.ID, w.started)
	}
	return err
}

func (w *sweep) readable(g guild, match func(channel) bool) []channel {
	return slices.DeleteFunc(w.directory.within(g.ID), func(c channel) bool { return !match(c) || w.directory.lacks(c, toRead) != 0 })
}

// list enters threads in the directory, and reports those that were retagged.
func (w *sweep) list(ctx context.Context, fetch func() ([]channel, error)) error {
	asOf := time.Now().Add(-w.lag)
	threads, err := fetch()
	w.tell(ctx, func() []chat.Post { return w.directory.threadsListed(threads, asOf) })
	return err
}

// readDMs reads the DMs of the people who are heard. Discord lists no others.
func (w *sweep) readDMs(ctx context.Context, _ guild, since id) error {
	key, stored := markDMs+w.directory.bot().String(), map[id]id{}
	if err := w.load(ctx, key, &stored); err != nil {
		return err
	}
	var mu sync.Mutex
	dms := map[id]id{}
	err := each(w.people, func(who id) (err error) {
		dm := channel{ID: stored[who]}
		if dm.ID == 0 {
			if dm, err = w.openDM(ctx, w.pace, who); err != nil {
				return err
			}
		}
		mu.Lock()
		dms[who] = dm.ID
		mu.Unlock()
		return w.read(ctx, dm, since)
	})
	if !maps.Equal(dms, stored) {
		w.store(ctx, mark(key, dms))
	}
	return err
}

// read gives the sink a channel's whole backlog at once, or none of it.
func (w *sweep) read(ctx context.Context, c channel, since id) error {
	var backlog []chat.Message
	var failed error
	place := w.directory.place(c)
	err := w.readAfter(ctx, w.pace, c.ID, since, func(m *message) bool {
		if m.byPerson() {
			out := w.convert(m, place)
			if out.Mentioned || w.wanted[parseID(place.Chat)] {
				out.Sender, failed = w.withRoles(ctx, c.Guild, m.Author)
			}
			backlog = append(backlog, out)
		}
		return failed == nil
	})
	if err = errors.Join(err, failed); err == nil {
		w.receive(ctx, backlog...)
	}
	return err
}

// withRoles adds what history leaves out, for a person who might be heard by role.
func (w *sweep) withRoles(ctx context.Context, guild id, u user) (chat.User, error) {
	if len(w.directory.guild(guild).Roles) < 2 || slices.Contains(w.people, u.ID) {
		return u.person(nil), nil
	}
	once := sync.OnceValues(func() (member, error) { return w.fetchMember(ctx, w.pace, guild, u.ID) })
	fetch, _ := w.roles.LoadOrStore([2]id{guild, u.ID}, once)
	m, err := fetch.(func() (member, error))()
	if !chat.Transient(err) {
		err = nil
	}
	return u.person(m.Roles), err
}

// noticeDeleted asks after the open tickets' threads that the catch-up did not meet.
func (s *session) noticeDeleted(ctx context.Context) {
	var open []chat.Address
	s.insist(ctx, func() (err error) {
		open, err = s.sink.Threads(ctx)
		return err
	})
	for _, at := range open {
		for failures := range steadily.Attempts(ctx) {
			_, err := s.lookUp(ctx, background, target(at))
			if chat.Gone.Is(err) {
				s.insist(ctx, func() error { return s.sink.Gone(ctx, at) })
			}
			if !chat.Transient(err) || failures == 3 {
				break
			}
		}
	}
}
