// Package directory caches a Discord bot's servers, channels and threads.
package directory

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

// Directory is what the gateway has said about servers, channels and threads,
// so that routing a message or setting a tag takes no look-up. It holds no
// messages, and sweeps drop the threads that have been archived.
//
// What it hands out are copies whose slices are never changed.
type Directory struct {
	Listed  []chat.SpaceID // the only servers that are heard, if any
	account chat.Account
	rest    *api.Client

	mu       sync.Mutex
	self     api.ID
	floor    api.ID
	guilds   map[api.ID]api.Guild
	channels map[api.ID]api.Channel
	threads  map[api.ID]*thread
}

// New returns an empty directory.
func New(account chat.Account, client *api.Client, listed []chat.SpaceID) *Directory {
	return &Directory{Listed: listed, account: account, rest: client, guilds: map[api.ID]api.Guild{}, channels: map[api.ID]api.Channel{}, threads: map[api.ID]*thread{}}
}

func (d *Directory) lock() (unlock func()) {
	d.mu.Lock()
	return d.mu.Unlock
}

// Bot returns the bot's ID, or zero before the first login.
func (d *Directory) Bot() api.ID {
	defer d.lock()()
	return d.self
}

// Installed returns the snowflake of this install's first connection.
func (d *Directory) Installed() api.ID {
	defer d.lock()()
	return d.floor
}

// Install sets what Installed returns.
func (d *Directory) Install(floor api.ID) {
	defer d.lock()()
	d.floor = floor
}

// LoggedIn starts a connection, on which the servers have yet to be described.
func (d *Directory) LoggedIn(self api.ID, guilds []api.ID) {
	defer d.lock()()
	d.self = self
	clear(d.guilds)
	for _, g := range guilds {
		d.guilds[g] = api.Guild{ID: g, Unavailable: true}
	}
	d.drop(func(c api.Channel) bool { return !slices.Contains(guilds, c.Guild) })
}

// AwaitsGuild reports whether a server has yet to be described.
func (d *Directory) AwaitsGuild() bool {
	defer d.lock()()
	return slices.ContainsFunc(slices.Collect(maps.Values(d.guilds)), func(g api.Guild) bool { return g.Unavailable })
}

// GuildArrived replaces all that is known of a server, on a connection that
// began at the given time.
func (d *Directory) GuildArrived(g *api.GuildState, connected time.Time) {
	defer d.lock()()
	for _, m := range g.Members {
		if m.User.ID == d.self {
			g.Held = m.Roles
		}
	}
	d.guilds[g.ID] = g.Guild
	active := map[api.ID]bool{}
	for _, c := range g.Threads {
		active[c.ID] = true
	}
	d.drop(func(c api.Channel) bool { return c.Guild == g.ID && !active[c.ID] })
	for _, c := range g.Channels {
		c.Guild = g.ID
		d.channels[c.ID] = c
	}
	for _, c := range g.Threads {
		c.Guild = g.ID
		t, _ := d.thread(c)
		t.Channel = c
		t.reconnected(d.statuses(c), connected)
	}
}

// GuildLost takes a server that is unavailable, or that the bot has left.
func (d *Directory) GuildLost(g api.Guild) {
	defer d.lock()()
	if g.Unavailable {
		d.guilds[g.ID] = g
		return
	}
	delete(d.guilds, g.ID)
	d.drop(func(c api.Channel) bool { return c.Guild == g.ID })
}

// drop forgets what matches, apart from a thread whose tags are being written.
func (d *Directory) drop(match func(api.Channel) bool) {
	maps.DeleteFunc(d.channels, func(_ api.ID, c api.Channel) bool { return match(c) })
	maps.DeleteFunc(d.threads, func(_ api.ID, t *thread) bool { return t.writing == 0 && match(t.Channel) })
}

// RolesChanged reports whether the change can concern the bot.
func (d *Directory) RolesChanged(change *RoleChange) bool {
	defer d.lock()()
	g, known := d.guilds[change.Guild]
	switch {
	case !known, change.User.ID != 0 && change.User.ID != d.self:
		return false
	case change.User.ID != 0:
		g.Held = change.Roles
	default:
		g.Roles = slices.DeleteFunc(slices.Clone(g.Roles), func(r api.Role) bool { return r.ID == cmp.Or(change.Role.ID, change.Deleted) })
		if change.Role.ID != 0 {
			g.Roles = append(g.Roles, change.Role)
		}
	}
	d.guilds[g.ID] = g
	return true
}

// Guild returns a server, or the zero value.
func (d *Directory) Guild(which api.ID) api.Guild {
	defer d.lock()()
	return d.guilds[which]
}

// Available returns the servers that have been described, oldest first.
func (d *Directory) Available() []api.Guild {
	defer d.lock()()
	found := slices.DeleteFunc(slices.Collect(maps.Values(d.guilds)), func(g api.Guild) bool { return g.Unavailable })
	slices.SortFunc(found, func(a, b api.Guild) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// Channel returns a channel or thread, if it is known.
func (d *Directory) Channel(which api.ID) (api.Channel, bool) {
	defer d.lock()()
	if t := d.threads[which]; t != nil {
		return t.Channel, true
	}
	c, known := d.channels[which]
	return c, known
}

// Within returns a server's channels and threads, oldest first.
func (d *Directory) Within(guild api.ID) []api.Channel {
	defer d.lock()()
	var found []api.Channel
	for _, c := range d.channels {
		if c.Guild == guild {
			found = append(found, c)
		}
	}
	for _, t := range d.threads {
		if t.Guild == guild {
			found = append(found, t.Channel)
		}
	}
	slices.SortFunc(found, func(a, b api.Channel) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// Put stores a channel's newest state.
func (d *Directory) Put(c api.Channel) {
	defer d.lock()()
	c.Last = max(c.Last, d.channels[c.ID].Last)
	d.channels[c.ID] = c
}

// Learn stores a state that may be older than an event's. Of a channel that is
// already known it takes only the last message.
func (d *Directory) Learn(c api.Channel) {
	defer d.lock()()
	if c.IsThread() {
		d.thread(c)
		return
	}
	if known, ok := d.channels[c.ID]; ok {
		known.Last = max(known.Last, c.Last)
		c = known
	}
	d.channels[c.ID] = c
}

// Remove forgets a channel or thread, and returns the addresses that went with it.
func (d *Directory) Remove(c api.Channel) []chat.Address {
	defer d.lock()()
	var removed []chat.Address
	delete(d.channels, c.ID)
	delete(d.threads, c.ID)
	if !c.IsThread() {
		for _, t := range d.threads {
			if t.Parent == c.ID {
				removed = append(removed, d.placeOf(t.Channel).Address)
				delete(d.threads, t.ID)
			}
		}
	}
	return append(removed, d.placeOf(c).Address)
}

// Place describes a channel or thread in the terms of package chat.
func (d *Directory) Place(c api.Channel) chat.Place {
	defer d.lock()()
	return d.placeOf(c)
}

func (d *Directory) placeOf(c api.Channel) chat.Place {
	p := chat.Place{Address: chat.Address{Account: d.account, Chat: chat.ChatID(c.ID.String())}, Kind: chat.Direct}
	if c.Guild == 0 {
		return p
	}
	p.Space = chat.SpaceID(c.Guild.String())
	if c.IsThread() {
		p.Chat, p.Thread = chat.ChatID(c.Parent.String()), chat.ThreadID(c.ID.String())
		p.Title, p.Author = c.Name, chat.UserID(c.Owner.String())
		if c.Owner == d.self && c.ID >= d.floor {
			p.Ticket = TicketIn(c.Name)
		}
		c = d.channels[c.Parent]
	}
	p.Kind, p.Name = chat.Channel, c.Name
	if c.IsForum() {
		p.Kind = chat.Forum
	}
	return p
}

// RoleChange is any of the events that can change the bot's permissions.
type RoleChange struct {
	Guild   api.ID   `json:"guild_id"`
	Role    api.Role `json:"role"`
	Deleted api.ID   `json:"role_id"`
	api.Member
}

// TicketIn returns the number in a title such as "#12 Fix the login", or 0.
func TicketIn(title string) int64 {
	word, _, _ := strings.Cut(title, " ")
	digits, marked := strings.CutPrefix(word, "#")
	if n, err := strconv.ParseInt(digits, 10, 64); marked && err == nil && n > 0 {
		return n
	}
	return 0
}
