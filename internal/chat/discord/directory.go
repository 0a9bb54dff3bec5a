package discord

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"justin/internal/chat"
)

// directory is what the gateway has said about servers, channels and threads,
// so that routing a message or setting a tag takes no look-up. It holds no
// messages, and sweeps drop the threads that have been archived.
//
// What it hands out are copies whose slices are never changed.
type directory struct {
	account chat.Account

	mu       sync.Mutex
	self     id
	floor    id
	guilds   map[id]guild
	channels map[id]channel
	threads  map[id]*thread
}

func newDirectory(account chat.Account) *directory {
	return &directory{account: account, guilds: map[id]guild{}, channels: map[id]channel{}, threads: map[id]*thread{}}
}

func (d *directory) lock() (unlock func()) {
	d.mu.Lock()
	return d.mu.Unlock
}

func (d *directory) bot() id {
	defer d.lock()()
	return d.self
}

func (d *directory) installed() id {
	defer d.lock()()
	return d.floor
}

func (d *directory) install(floor id) {
	defer d.lock()()
	d.floor = floor
}

// loggedIn starts a connection, on which the servers have yet to be described.
func (d *directory) loggedIn(self id, guilds []id) {
	defer d.lock()()
	d.self = self
	clear(d.guilds)
	for _, g := range guilds {
		d.guilds[g] = guild{ID: g, Unavailable: true}
	}
	d.drop(func(c channel) bool { return !slices.Contains(guilds, c.Guild) })
}

func (d *directory) awaitsGuild() bool {
	defer d.lock()()
	for _, g := range d.guilds {
		if g.Unavailable {
			return true
		}
	}
	return false
}

// guildArrived replaces all that is known of a server, on a connection that
// began at the given time.
func (d *directory) guildArrived(g *guildState, connected time.Time) {
	defer d.lock()()
	for _, m := range g.Members {
		if m.User.ID == d.self {
			g.held = m.Roles
		}
	}
	d.guilds[g.ID] = g.guild
	active := map[id]bool{}
	for _, c := range g.Threads {
		active[c.ID] = true
	}
	d.drop(func(c channel) bool { return c.Guild == g.ID && !active[c.ID] })
	for _, c := range g.Channels {
		c.Guild = g.ID
		d.channels[c.ID] = c
	}
	for _, c := range g.Threads {
		c.Guild = g.ID
		t, _ := d.thread(c)
		t.channel = c
		t.reconnected(d.statuses(c), connected)
	}
}

func (d *directory) guildLost(g guild) {
	defer d.lock()()
	if g.Unavailable {
		d.guilds[g.ID] = g
		return
	}
	delete(d.guilds, g.ID)
	d.drop(func(c channel) bool { return c.Guild == g.ID })
}

// drop forgets what matches, apart from a thread whose tags are being written.
func (d *directory) drop(match func(channel) bool) {
	maps.DeleteFunc(d.channels, func(_ id, c channel) bool { return match(c) })
	maps.DeleteFunc(d.threads, func(_ id, t *thread) bool { return t.writing == 0 && match(t.channel) })
}

// rolesChanged reports whether the change can concern the bot.
func (d *directory) rolesChanged(change *roleChange) bool {
	defer d.lock()()
	g, known := d.guilds[change.Guild]
	switch {
	case !known, change.User.ID != 0 && change.User.ID != d.self:
		return false
	case change.User.ID != 0:
		g.held = change.Roles
	default:
		g.Roles = slices.DeleteFunc(slices.Clone(g.Roles), func(r role) bool { return r.ID == cmp.Or(change.Role.ID, change.Deleted) })
		if change.Role.ID != 0 {
			g.Roles = append(g.Roles, change.Role)
		}
	}
	d.guilds[g.ID] = g
	return true
}

func (d *directory) guild(which id) guild {
	defer d.lock()()
	return d.guilds[which]
}

// available returns the servers that have been described, oldest first.
func (d *directory) available() []guild {
	defer d.lock()()
	found := slices.DeleteFunc(slices.Collect(maps.Values(d.guilds)), func(g guild) bool { return g.Unavailable })
	slices.SortFunc(found, func(a, b guild) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

func (d *directory) channel(which id) (channel, bool) {
	defer d.lock()()
	if t := d.threads[which]; t != nil {
		return t.channel, true
	}
	c, known := d.channels[which]
	return c, known
}

// within returns a server's channels and threads, oldest first.
func (d *directory) within(guild id) []channel {
	defer d.lock()()
	var found []channel
	for _, c := range d.channels {
		if c.Guild == guild {
			found = append(found, c)
		}
	}
	for _, t := range d.threads {
		if t.Guild == guild {
			found = append(found, t.channel)
		}
	}
	slices.SortFunc(found, func(a, b channel) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// put stores a channel's newest state.
func (d *directory) put(c channel) {
	defer d.lock()()
	c.Last = max(c.Last, d.channels[c.ID].Last)
	d.channels[c.ID] = c
}

// learn stores a state that may be older than an event's. Of a channel that is
// already known it takes only the last message.
func (d *directory) learn(c channel) {
	defer d.lock()()
	if c.isThread() {
		d.thread(c)
		return
	}
	if known, ok := d.channels[c.ID]; ok {
		known.Last = max(known.Last, c.Last)
		c = known
	}
	d.channels[c.ID] = c
}

// remove forgets a channel or thread, and returns the addresses that went with it.
func (d *directory) remove(c channel) []chat.Address {
	defer d.lock()()
	var removed []chat.Address
	delete(d.channels, c.ID)
	delete(d.threads, c.ID)
	if !c.isThread() {
		for _, t := range d.threads {
			if t.Parent == c.ID {
				removed = append(removed, d.placeOf(t.channel).Address)
				delete(d.threads, t.ID)
			}
		}
	}
	return append(removed, d.placeOf(c).Address)
}

func (d *directory) place(c channel) chat.Place {
	defer d.lock()()
	return d.placeOf(c)
}

func (d *directory) placeOf(c channel) chat.Place {
	p := chat.Place{Address: chat.Address{Account: d.account, Chat: chat.ChatID(c.ID.String())}, Kind: chat.Direct}
	if c.Guild == 0 {
		return p
	}
	p.Space = chat.SpaceID(c.Guild.String())
	if c.isThread() {
		p.Chat, p.Thread = chat.ChatID(c.Parent.String()), chat.ThreadID(c.ID.String())
		p.Title, p.Author = c.Name, chat.UserID(c.Owner.String())
		if c.Owner == d.self && c.ID >= d.floor {
			p.Ticket = ticketIn(c.Name)
		}
		c = d.channels[c.Parent]
	}
	p.Kind, p.Name = chat.Channel, c.Name
	if c.isForum() {
		p.Kind = chat.Forum
	}
	return p
}
