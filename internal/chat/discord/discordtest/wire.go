package discordtest

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

// object is a JSON object on its way out.
type object map[string]any

func objects[T any](items []T, render func(T) object) []object {
	out := []object{}
	for _, item := range items {
		out = append(out, render(item))
	}
	return out
}

// list is never nil, as Discord writes an empty list and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

func userJSON(u User) object {
	return object{"id": u.ID, "username": u.Name, "global_name": nil, "bot": u.Token != ""}
}

func roleJSON(id string, permissions int64) object {
	return object{"id": id, "permissions": strconv.FormatInt(permissions, 10)}
}

func (s *Server) memberJSON(u User) object {
	return object{"user": userJSON(u), "roles": list(s.roles[u.ID])}
}

func (s *Server) inGuild(c *Channel, o object) object {
	if !c.isDM() {
		o["guild_id"] = s.Guild
	}
	return o
}

func (s *Server) guildJSON(bot User) object {
	roles := []object{roleJSON(s.Guild, s.permissions)}
	for _, held := range s.roles {
		roles = append(roles, objects(held, func(id string) object { return roleJSON(id, 0) })...)
	}
	owner := s.Owner.ID
	if s.outside[owner] {
		owner = s.Guild // someone else
	}
	channels := s.channelsJSON(bot, true)
	for _, c := range channels {
		if tags, ok := c["available_tags"].([]Tag); ok {
			c["available_tags"] = objects(tags, func(t Tag) object {
				// The gateway has sent the number 0 for a tag with no custom emoji, where REST has null.
				return object{"id": t.ID, "name": t.Name, "moderated": t.Moderated, "emoji_name": t.Emoji, "emoji_id": 0}
			})
		}
	}
	return object{
		"id": s.Guild, "name": "Test server", "owner_id": owner, "roles": roles,
		"members": []object{s.memberJSON(bot)}, "channels": channels, "threads": s.activeJSON(bot),
	}
}

// channelsJSON has the channels that a bot cannot view only for the gateway.
func (s *Server) channelsJSON(bot User, gateway bool) []object {
	return objects(s.where(func(c *Channel) bool {
		return !c.isThread() && !c.isDM() && (gateway || s.may(bot.ID, c, discordgo.PermissionViewChannel))
	}), func(c *Channel) object { return s.asSeenBy(bot, c) })
}

// asSeenBy withholds all but the ID and type of a channel that a bot cannot view.
func (s *Server) asSeenBy(bot User, c *Channel) object {
	if s.may(bot.ID, c, discordgo.PermissionViewChannel) {
		return s.channelJSON(c)
	}
	return s.inGuild(c, object{"id": c.ID, "type": c.Type, "name": "___hidden___", "flags": 1 << 17})
}

func (s *Server) activeJSON(bot User) []object {
	return objects(s.where(func(c *Channel) bool {
		return c.isThread() && !c.Archived && s.may(bot.ID, c, discordgo.PermissionViewChannel)
	}), s.channelJSON)
}

func (s *Server) channelJSON(c *Channel) object {
	o := s.inGuild(c, object{"id": c.ID, "type": c.Type, "name": c.Name, "last_message_id": nil})
	if c.last != "" {
		o["last_message_id"] = c.last
	}
	if c.isThread() {
		o["parent_id"], o["owner_id"], o["applied_tags"] = c.Parent, c.Owner, list(c.applied)
		o["thread_metadata"] = object{"archived": c.Archived, "locked": c.Locked, "archive_timestamp": timestamp(c.archivedAt)}
		return o
	}
	o["topic"], o["permission_overwrites"], o["available_tags"] = c.Topic, list(c.Overwrites), list(c.Tags)
	if c.RequireTag {
		o["flags"] = discordgo.ChannelFlagRequireTag
	}
	return o
}

// messageJSON is a message as history has it, without its server or roles.
func (s *Server) messageJSON(m Message) object {
	o := object{"id": m.ID, "channel_id": m.Channel, "type": m.Type, "author": userJSON(m.Author), "content": m.Text, "edited_timestamp": nil}
	mentions, files := []object{}, []object{}
	for _, u := range s.users {
		if strings.Contains(m.Text, "<@"+u.ID+">") {
			mentions = append(mentions, userJSON(u))
		}
	}
	for i, f := range m.Files {
		n := strconv.Itoa(i + 1)
		files = append(files, object{"id": n, "filename": f.Name, "size": len(f.Data), "url": s.origin + "/files/" + m.Channel + "/" + m.ID + "/" + n})
	}
	o["mentions"], o["attachments"] = mentions, files
	if m.Edited {
		o["edited_timestamp"] = timestamp(time.Now())
	}
	if m.Webhook {
		o["webhook_id"] = m.Author.ID
	}
	if m.Forwards != "" {
		o["message_snapshots"] = []object{{"message": object{"content": m.Forwards}}}
	}
	if m.Card.Type != "" {
		o["message_snapshots"] = []object{{"message": object{"content": m.Forwards, "embeds": []any{m.Card}}}}
	}
	if to := s.channels[m.Channel].message(m.RepliesTo); to != nil {
		// A component that discordgo cannot decode, as other bots' messages have.
		quoted := s.messageJSON(*to)
		quoted["components"] = []object{{"type": 17}}
		o["referenced_message"] = quoted
	}
	maps.Copy(o, m.Fields)
	return o
}

func (s *Server) messageEvent(c *Channel, m Message) object {
	o := s.inGuild(c, s.messageJSON(m))
	if !c.isDM() {
		o["member"] = object{"roles": list(s.roles[m.Author.ID])}
	}
	return o
}
