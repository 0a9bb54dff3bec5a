package discordtest

import (
	"slices"

	"github.com/bwmarrin/discordgo"
)

// everyPermission leaves out Administrator, so that overwrites count.
const everyPermission = (1<<51 - 1) &^ discordgo.PermissionAdministrator

// SetPermissions sets what everyone may do in the server, which is at first everything.
func (s *Server) SetPermissions(permissions int64) {
	defer s.change()()
	s.permissions = permissions
	s.broadcast("GUILD_ROLE_UPDATE", nil, object{"guild_id": s.Guild, "role": roleJSON(s.Guild, permissions)})
}

// Deny takes permissions from a user in a channel and its threads. Zero gives them back.
func (s *Server) Deny(channel string, u User, permissions int64) {
	s.Update(channel, func(c *Channel) {
		c.overwrite(discordgo.PermissionOverwrite{ID: u.ID, Type: discordgo.PermissionOverwriteTypeMember, Deny: permissions})
	})
}

// Sees reports whether a user can see a channel.
func (s *Server) Sees(u User, channel string) bool {
	defer s.look()()
	return s.may(u.ID, s.channels[channel], discordgo.PermissionViewChannel)
}

func (c *Channel) overwrite(with discordgo.PermissionOverwrite) {
	c.Overwrites = slices.DeleteFunc(c.Overwrites, func(o discordgo.PermissionOverwrite) bool { return o.ID == with.ID })
	if with.Allow|with.Deny != 0 {
		c.Overwrites = append(c.Overwrites, with)
	}
}

// may reports whether a user has permissions in a channel, or with nil in the server.
func (s *Server) may(user string, c *Channel, wanted int64) bool {
	switch {
	case c == nil:
		c = &Channel{}
	case c.isDM():
		return slices.Contains(c.between[:], user)
	case c.isThread():
		if c.isPrivate() && !slices.Contains(c.Followers, user) {
			wanted |= discordgo.PermissionManageThreads
		}
		c = s.channels[c.Parent]
	}
	has := s.permissions
	for _, whose := range []string{s.Guild, user} {
		for _, o := range c.Overwrites {
			if o.ID == whose {
				has = has&^o.Deny | o.Allow
			}
		}
	}
	return !s.outside[user] && has&wanted == wanted
}
