package assistanttest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
)

// The marks that an account keeps: the last serial number that it has seen, and
// the last from before it first connected.
const cursorMark, installedMark = "cursor", "installed"

var errOutage = errors.New("the service is down")

// connection is an account's adapter on a plain service.
type connection struct {
	*Service
	account chat.Account
	process *process
	// showing keeps a report of tags from being overtaken by a change to them.
	showing sync.Mutex

	online     bool
	joined     int // the epoch in which it connected
	seen       int // how many events it has passed on
	rearranged bool
}

func (s *Service) line(account chat.Account, p *process) accounts.Config {
	return accounts.Config{Account: account, Open: func() chat.Adapter {
		c := &connection{Service: s, account: account, process: p}
		if s.Plain {
			return c
		}
		return full{c}
	}}
}

func (c *connection) behind(all bool) bool {
	return locked(c.world, func() bool {
		if c.online && c.joined == c.epoch {
			return c.seen < len(c.events) || c.rearranged
		}
		return all && !c.outage
	})
}

// await reports whether a condition came to hold before ctx ended.
func (c *connection) await(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		c.world.mu.Lock()
		held, changed := holds(), c.world.changed
		c.world.mu.Unlock()
		if held {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (c *connection) Rearrange() { c.world.change(func() { c.rearranged = true }) }

func (c *connection) Run(ctx context.Context, sink chat.Sink) error {
	for c.await(ctx, func() bool { c.joined = c.epoch; return !c.outage }) {
		err := c.catchUp(ctx, sink)
		if err == nil {
			sink.Online()
			c.world.change(func() { c.online = true })
			err = c.follow(ctx, sink)
		}
		if c.world.change(func() { c.online = false }); ctx.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
		sink.Offline(errOutage)
	}
	return nil
}

func (c *connection) arrange(ctx context.Context, sink chat.Sink) error {
	layout, found := sink.Layout(), chat.Surroundings{Owner: Owner, Channels: map[string]chat.Place{}}
	c.world.change(func() {
		for _, want := range layout.Channels {
			name, forum := strings.CutSuffix(want.Ref, "-forum")
			i := slices.IndexFunc(c.rooms, func(r *room) bool {
				return string(r.Thread) == want.Ref || r.Thread == "" && (r.Name == name || string(r.Chat) == want.Ref)
			})
			switch {
			case i >= 0:
				found.Channels[want.Ref] = c.rooms[i].placeFor(c.account)
			case want.Bound && forum:
				found.Channels[want.Ref] = c.named(name, chat.Forum).placeFor(c.account)
			case want.Bound:
				found.Channels[want.Ref] = c.named(name, chat.Channel).placeFor(c.account)
			}
		}
	})
	defer c.world.change(func() { c.rearranged = false })
	return sink.Arranged(ctx, found)
}

// catchUp reports what has happened since the cursor. A first connection answers no history.
func (c *connection) catchUp(ctx context.Context, sink chat.Sink) error {
	cursor, err1 := sink.Mark(ctx, cursorMark)
	installed, err2 := sink.Mark(ctx, installedMark)
	if err := errors.Join(err1, err2, c.arrange(ctx, sink)); err != nil {
		return err
	}
	var (
		missed []chat.Message
		rooms  []*room
		now    string
	)
	c.world.change(func() {
		if now = strconv.Itoa(c.serial); cursor == "" {
			cursor, installed = now, now
		}
		for _, e := range c.events {
			if e.kind == written && e.message.serial > number(cursor) && !e.message.Deleted && !e.room.gone && e.room.seenBy(c.account) {
				missed = append(missed, c.incoming(e.room, e.message))
			}
		}
		rooms, c.seen = slices.Clone(c.rooms), len(c.events)
	})
	if err := sink.Receive(ctx, missed, chat.Mark{Key: cursorMark, Value: now}, chat.Mark{Key: installedMark, Value: installed}); err != nil {
		return err
	}
	threads, err := sink.Threads(ctx)
	for _, at := range threads {
		if locked(c.world, func() bool { r := c.find(at); return r == nil || r.gone }) {
			err = errors.Join(err, sink.Gone(ctx, at))
		}
	}
	return errors.Join(err, c.report(ctx, sink, number(installed), rooms...))
}

// report passes on how posts stand.
func (c *connection) report(ctx context.Context, sink chat.Sink, installed int, rooms ...*room) error {
	c.showing.Lock()
	defer c.showing.Unlock()
	posts := locked(c.world, func() (posts []chat.Post) {
		for _, r := range rooms {
			if r.Kind == chat.Forum && r.Thread != "" && !r.gone && !c.Plain {
				posts = append(posts, chat.Post{Place: r.placeFor(c.account), Statuses: r.statuses, Archived: r.archived,
					Own: r.key != "", Old: r.serial <= installed})
			}
		}
		return posts
	})
	if len(posts) == 0 {
		return nil
	}
	return sink.Posts(ctx, posts)
}

// follow passes events on until the connection drops.
func (c *connection) follow(ctx context.Context, sink chat.Sink) error {
	for {
		var (
			next    event
			message chat.Message
			dropped bool
		)
		woken := c.await(ctx, func() bool {
			if c.seen < len(c.events) {
				if next = c.events[c.seen]; next.message != nil {
					message = c.incoming(next.room, next.message)
				}
			}
			dropped = c.joined != c.epoch
			return dropped || c.rearranged || next.room != nil
		})
		var err error
		switch {
		case !woken || dropped:
			return nil
		case next.room == nil:
			err = c.arrange(ctx, sink)
		default:
			err = c.pass(ctx, sink, next, message)
			c.world.change(func() { c.seen++ })
		}
		if err != nil {
			return err
		}
	}
}

func (c *connection) pass(ctx context.Context, sink chat.Sink, e event, m chat.Message) error {
	switch {
	case !e.room.seenBy(c.account):
		return nil
	case e.kind == written:
		return sink.Receive(ctx, []chat.Message{m}, chat.Mark{Key: cursorMark, Value: string(m.ID)})
	case e.kind == edited:
		return sink.Edited(ctx, m)
	case e.kind == deleted:
		return sink.Deleted(ctx, m.Place.Address, m.ID)
	case e.kind == retagged:
		return c.report(ctx, sink, 0, cmp.Or(e.tagged, e.room))
	}
	return sink.Gone(ctx, e.room.placeFor(c.account).Address)
}

func (c *connection) incoming(r *room, m *Message) chat.Message {
	in := m.heard
	in.ID, in.Place, in.Sender, in.Text, in.At, in.Own = m.ID, r.placeFor(c.account), m.From, m.Text, m.At, m.Account == c.account
	return in
}

// number reads a serial number. No text at all is zero.
func number[T ~string](serial T) int {
	n, _ := strconv.Atoi(string(serial))
	return n
}
