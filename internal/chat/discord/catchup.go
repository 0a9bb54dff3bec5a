package discord

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/sync/errgroup"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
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
	dmCursor api.ID = 0
)

// occasion is why a sweep is made.
type occasion struct {
	pace api.Pace
	// justConnected means that the gateway has just given every channel and thread.
	justConnected bool
	// lag is how far Discord's lists may be behind what the bot has written.
	lag time.Duration
}

var (
	onConnect = occasion{pace: api.Brief, justConnected: true}
	onArrival = occasion{pace: api.Brief}
	routine   = occasion{pace: api.Background, lag: 5 * time.Second}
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
	tickets map[api.ID]bool // the channels that hold open tickets
	private map[api.ID]bool // the channels that have held a private thread
	roles   sync.Map        // by [2]id of server and person
}

// catchUp reports whether everything that can be read was. A channel that
// fails is left for the next sweep, and holds up no other.
func (s *session) catchUp(ctx context.Context, why occasion) bool {
	w := &sweep{session: s, occasion: why, scope: s.scope.Load(), started: time.Now(), tickets: map[api.ID]bool{}}
	if why.justConnected {
		w.started = s.began
	}
	cursors := map[api.ID]api.ID{}
	open, err := s.sink.Threads(ctx)
	if err = errors.Join(err, s.load(ctx, markCursors, &cursors), s.load(ctx, markPrivate, &w.private)); err != nil {
		return false
	}
	for _, at := range open {
		w.tickets[api.ParseID(at.Chat)] = true
	}

	var mu sync.Mutex
	var all errgroup.Group
	moved := maps.Clone(cursors)
	for _, g := range append(s.directory.Available(), api.Guild{ID: dmCursor}) {
		all.Go(func() error {
			since, read := max(cursors[g.ID], s.directory.Installed(), api.IDAt(g.Joined)), w.readGuild
			if g.ID == dmCursor {
				read = w.readDMs
			}
			if err := read(ctx, g, since); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			moved[g.ID] = max(since, s.rest.IDAt(w.started.Add(-overlap)))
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
func (w *sweep) readGuild(ctx context.Context, g api.Guild, since api.ID) error {
	// Archived threads cost a request for each channel. Where justin has no
	// business they are listed only if one could have been archived by itself.
	long := w.started.Sub(since.Time()) > soonestArchive
	parents := w.readable(g, func(c api.Channel) bool { return c.HoldsThreads() && (long || w.wanted[c.ID] || w.tickets[c.ID]) })
	listed := each(parents, func(c api.Channel) error {
		return w.list(ctx, func() ([]api.Channel, error) {
			return w.rest.ArchivedThreads(ctx, w.pace, c.ID, "public", since.Time())
		})
	})
	parents = w.readable(g, func(c api.Channel) bool { return c.Type == discordgo.ChannelTypeGuildText && (long || w.private[c.ID]) })
	listed = errors.Join(listed, each(parents, func(c api.Channel) error {
		return w.list(ctx, func() ([]api.Channel, error) {
			if w.directory.Lacks(c, api.ManageThreads) != 0 { // which the full list takes
				return w.rest.JoinedPrivateThreads(ctx, w.pace, c.ID, since.Time())
			}
			return w.rest.ArchivedThreads(ctx, w.pace, c.ID, "private", since.Time())
		})
	}))
	if !w.justConnected {
		var channels []api.Channel
		listed = errors.Join(listed, w.rest.Get(ctx, w.pace, api.GuildPath(g.ID)+"/channels", &channels))
		for _, c := range channels {
			if _, known := w.directory.Channel(c.ID); known {
				w.directory.Learn(c)
			}
		}
		listed = errors.Join(listed, w.list(ctx, func() ([]api.Channel, error) { return w.rest.ActiveThreads(ctx, w.pace, g.ID) }))
	}
	w.notePrivate(ctx, w.directory.Within(g.ID)...)
	changed := w.readable(g, func(c api.Channel) bool { return c.Last > since && !c.IsForum() })
	err := errors.Join(listed, each(changed, func(c api.Channel) error { return w.read(ctx, c, since) }))
	if err == nil && !w.justConnected {
		w.directory.Prune(g.ID, w.started)
	}
	return err
}

func (w *sweep) readable(g api.Guild, match func(api.Channel) bool) []api.Channel {
	return slices.DeleteFunc(w.directory.Within(g.ID), func(c api.Channel) bool { return !match(c) || w.directory.Lacks(c, api.ToRead) != 0 })
}

// list enters threads in the directory, and reports those that were retagged.
func (w *sweep) list(ctx context.Context, fetch func() ([]api.Channel, error)) error {
	asOf := time.Now().Add(-w.lag)
	threads, err := fetch()
	w.reportPosts(ctx, func() []chat.Post { return w.directory.ThreadsListed(threads, asOf) })
	return err
}

// readDMs reads the DMs of the people who are heard. Discord lists no others.
func (w *sweep) readDMs(ctx context.Context, _ api.Guild, since api.ID) error {
	key, stored := markDMs+w.directory.Bot().String(), map[api.ID]api.ID{}
	if err := w.load(ctx, key, &stored); err != nil {
		return err
	}
	var mu sync.Mutex
	dms := map[api.ID]api.ID{}
	err := each(w.people, func(who api.ID) (err error) {
		dm := api.Channel{ID: stored[who]}
		if dm.ID == 0 {
			if dm, err = w.rest.OpenDM(ctx, w.pace, who); err != nil {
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
func (w *sweep) read(ctx context.Context, c api.Channel, since api.ID) error {
	var backlog []chat.Message
	var failed error
	place := w.directory.Place(c)
	err := w.rest.ReadAfter(ctx, w.pace, c.ID, since, func(m *api.Message) bool {
		if m.ByPerson() {
			out := w.convert(m, place)
			if out.Mentioned || w.wanted[api.ParseID(place.Chat)] {
				out.Sender, failed = w.withRoles(ctx, c.Guild, m.Author)
			}
			backlog = append(backlog, out)
		}
		backlog = append(backlog, w.webhookPost(m)...)
		return failed == nil
	})
	if err = errors.Join(err, failed); err == nil {
		w.receive(ctx, backlog...)
	}
	return err
}

// withRoles adds what history leaves out, for a person who might be heard by role.
func (w *sweep) withRoles(ctx context.Context, guild api.ID, u api.User) (chat.User, error) {
	if len(w.directory.Guild(guild).Roles) < 2 || slices.Contains(w.people, u.ID) {
		return u.Person(nil), nil
	}
	once := sync.OnceValues(func() (api.Member, error) { return w.rest.FetchMember(ctx, w.pace, guild, u.ID) })
	fetch, _ := w.roles.LoadOrStore([2]api.ID{guild, u.ID}, once)
	m, err := fetch.(func() (api.Member, error))()
	if !chat.Transient(err) {
		err = nil
	}
	return u.Person(m.Roles), err
}

// noticeDeleted asks after the open tickets' threads that the catch-up did not meet.
func (s *session) noticeDeleted(ctx context.Context) {
	var open []chat.Address
	s.untilStored(ctx, func() (err error) {
		open, err = s.sink.Threads(ctx)
		return err
	})
	for _, at := range open {
		for failures := range quickly.Attempts(ctx) {
			_, err := s.directory.LookUp(ctx, api.Background, api.Target(at))
			if chat.Gone.Is(err) {
				s.untilStored(ctx, func() error { return s.sink.Gone(ctx, at) })
			}
			if !chat.Transient(err) || failures == 3 {
				break
			}
		}
	}
}

// notePrivate remembers the parents of the private threads among some channels.
// Most servers have none, and are then spared a request for each channel.
func (s *session) notePrivate(ctx context.Context, channels ...api.Channel) {
	s.privateMu.Lock()
	defer s.privateMu.Unlock()
	s.untilStored(ctx, func() error {
		parents := map[api.ID]bool{}
		if err := s.load(ctx, markPrivate, &parents); err != nil {
			return err
		}
		known := len(parents)
		for _, c := range channels {
			if c.IsPrivateThread() {
				parents[c.Parent] = true
			}
		}
		if len(parents) == known {
			return nil
		}
		return s.sink.Receive(ctx, nil, mark(markPrivate, parents))
	})
}
