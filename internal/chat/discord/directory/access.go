package directory

import (
	"context"
	"slices"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

// Hears reports whether the configuration admits a server. Zero stands for DMs.
func (d *Directory) Hears(guild api.ID) bool {
	return guild == 0 || len(d.Listed) == 0 || slices.Contains(d.Listed, chat.SpaceID(guild.String()))
}

// LookUp returns a channel or thread, asking Discord only about one that the
// gateway has not described.
func (d *Directory) LookUp(ctx context.Context, p api.Pace, which api.ID) (api.Channel, error) {
	c, known := d.Channel(which)
	if !known {
		if err := d.rest.Get(ctx, p, api.ChannelPath(which), &c); err != nil {
			return c, err
		}
		d.Learn(c)
	}
	return c, nil
}

// Locate returns the place of a channel that an event names. An event without
// a server is from a DM.
func (d *Directory) Locate(ctx context.Context, guild, which api.ID) (chat.Place, error) {
	if guild == 0 {
		return d.Place(api.Channel{ID: which}), nil
	}
	c, err := d.LookUp(ctx, api.Brief, which)
	return d.Place(c), err
}

// Lacks returns which of the wanted permissions the bot is known not to have in
// a channel. A channel with only a server stands for the server itself.
func (d *Directory) Lacks(c api.Channel, wanted api.Permissions) api.Permissions {
	defer d.lock()()
	g, known := d.guilds[c.Guild]
	if !known || g.Unavailable {
		return 0
	}
	if c.IsThread() {
		c = d.channels[c.Parent]
	}
	var has api.Permissions
	for _, r := range g.Roles {
		if r.ID == g.ID || slices.Contains(g.Held, r.ID) {
			has |= r.Permissions
		}
	}
	if has&api.Administrator != 0 {
		return 0
	}
	// Overwrites apply in this order: everyone's, all roles' together, the member's.
	for _, level := range [][]api.ID{{g.ID}, g.Held, {d.self}} {
		var allow, deny api.Permissions
		for _, o := range c.Overwrites {
			if slices.Contains(level, o.ID) {
				allow, deny = allow|o.Allow, deny|o.Deny
			}
		}
		has = has&^deny | allow
	}
	return wanted &^ has
}
