package discordtest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bwmarrin/discordgo"
)

var archived = refuse(discordgo.ErrCodePerformedOperationOnArchivedThread, "Thread is archived")

// channelBody makes or changes a channel or thread. A nil field is left alone.
type channelBody struct {
	Name, Topic      string
	Type             discordgo.ChannelType
	Archived, Locked *bool
	Overwrites       []discordgo.PermissionOverwrite `json:"permission_overwrites"`
	Tags             []Tag                           `json:"available_tags"`
	Applied          []string                        `json:"applied_tags"`
	Message          messageBody
}

// check applies Discord's limits. forum holds the tags that may be applied.
func (b channelBody) check(forum *Channel) any {
	if utf8.RuneCountInString(b.Name) > 100 || len(b.Tags) > 20 || len(b.Applied) > 5 {
		return invalid("too long a name, or too many tags")
	}
	for i, tag := range b.Tags {
		if slices.ContainsFunc(b.Tags[:i], func(other Tag) bool { return other.Name == tag.Name }) {
			return refuse(40061, "Tag names must be unique")
		}
	}
	for _, id := range b.Applied {
		if forum == nil || !slices.ContainsFunc(forum.Tags, func(tag Tag) bool { return tag.ID == id }) {
			return notFound(10087)
		}
	}
	return nil
}

func (s *Server) withIDs(tags []Tag) []Tag {
	for i := range tags {
		tags[i].ID = cmp.Or(tags[i].ID, s.newID())
	}
	return tags
}

func (s *Server) createChannel(c *call, b channelBody) any {
	if !s.may(c.bot.ID, nil, discordgo.PermissionManageChannels) {
		return forbidden
	}
	if fault := b.check(nil); fault != nil {
		return fault
	}
	return s.channelJSON(s.create(&Channel{Name: b.Name, Topic: b.Topic, Type: b.Type, Overwrites: b.Overwrites, Tags: s.withIDs(b.Tags)}))
}

func (s *Server) editChannel(c *call, b channelBody) any {
	var needed int64 = discordgo.PermissionManageChannels
	if c.channel.isThread() {
		needed = discordgo.PermissionManageThreads
		if c.channel.Owner == c.bot.ID && b.Locked == nil && !c.channel.Locked {
			needed = 0
		}
	}
	switch fault := b.check(s.channels[c.channel.Parent]); {
	case !s.may(c.bot.ID, c.channel, needed):
		return forbidden
	case c.channel.Archived && (b.Archived == nil || *b.Archived):
		return archived
	case fault != nil:
		return fault
	}
	s.update(c.channel, func(to *Channel) {
		to.Name = cmp.Or(b.Name, to.Name)
		to.Archived, to.Locked = b.Archived != nil && *b.Archived, *cmp.Or(b.Locked, &to.Locked)
		if b.Tags != nil {
			to.Tags = s.withIDs(b.Tags)
		}
		if b.Applied != nil {
			to.applied = b.Applied
		}
	})
	return s.channelJSON(c.channel)
}

func (s *Server) setOverwrite(c *call, o discordgo.PermissionOverwrite) any {
	if !s.may(c.bot.ID, c.channel, discordgo.PermissionManageRoles) {
		return forbidden
	}
	o.ID = c.PathValue("user")
	s.update(c.channel, func(to *Channel) { to.overwrite(o) })
	return nil
}

func (s *Server) createPost(c *call, b channelBody) any {
	starter := Message{Author: c.bot}
	switch fault := cmp.Or(b.check(c.channel), b.Message.apply(&starter)); {
	case !c.channel.isForum():
		return invalid("this fake starts a thread in a text channel only from a message")
	case !s.may(c.bot.ID, c.channel, discordgo.PermissionSendMessages):
		return forbidden
	case fault != nil:
		return fault
	case c.channel.RequireTag && len(b.Applied) == 0:
		return refuse(40067, "A tag is required")
	}
	starter.ID = s.newID()
	post := s.open(&Channel{ID: starter.ID, Parent: c.channel.ID, Owner: c.bot.ID, Name: b.Name, applied: b.Applied})
	s.deliver(post, starter)
	return s.channelJSON(post)
}

func (s *Server) createThread(c *call, b channelBody) any {
	switch fault := b.check(nil); {
	case !s.may(c.bot.ID, c.channel, discordgo.PermissionCreatePublicThreads):
		return forbidden
	case fault != nil:
		return fault
	case s.channels[c.message.ID] != nil:
		return refuse(discordgo.ErrCodeThreadAlreadyCreatedForThisMessage, "A thread has already been created")
	}
	return s.channelJSON(s.open(&Channel{ID: c.message.ID, Parent: c.channel.ID, Owner: c.bot.ID, Name: b.Name}))
}

func (s *Server) follow(c *call) any {
	if who := c.PathValue("user"); !slices.Contains(c.channel.Followers, who) {
		c.channel.Followers = append(c.channel.Followers, who)
	}
	return nil
}

func (s *Server) listArchived(c *call) any {
	private := strings.HasSuffix(c.URL.Path, "/private")
	if !s.may(c.bot.ID, c.channel, discordgo.PermissionReadMessageHistory) ||
		private && !s.may(c.bot.ID, c.channel, discordgo.PermissionManageThreads) {
		return forbidden
	}
	before, unbounded := time.Parse(time.RFC3339, c.FormValue("before"))
	all := s.where(func(t *Channel) bool {
		return t.Parent == c.channel.ID && t.Archived && t.isPrivate() == private && (unbounded != nil || t.archivedAt.Before(before))
	})
	slices.SortFunc(all, func(a, b *Channel) int { return b.archivedAt.Compare(a.archivedAt) })
	return s.threadPage(c, all)
}

func (s *Server) listJoined(c *call) any {
	if !s.may(c.bot.ID, c.channel, discordgo.PermissionReadMessageHistory) {
		return forbidden
	}
	before := c.FormValue("before")
	all := s.where(func(t *Channel) bool {
		return t.Parent == c.channel.ID && t.Archived && t.isPrivate() && slices.Contains(t.Followers, c.bot.ID) && (before == "" || t.ID < before)
	})
	slices.SortFunc(all, func(a, b *Channel) int { return cmp.Compare(b.ID, a.ID) })
	return s.threadPage(c, all)
}

func (c *Channel) isPrivate() bool { return c.Type == discordgo.ChannelTypeGuildPrivateThread }

func (s *Server) threadPage(c *call, all []*Channel) any {
	n := c.limit(len(all))
	return object{"threads": objects(all[:n], s.channelJSON), "has_more": n < len(all)}
}

// limit returns how many of the items fit the page that was asked for.
func (c *call) limit(items int) int {
	asked, _ := strconv.Atoi(c.FormValue("limit"))
	return min(items, cmp.Or(asked, 50), 100)
}
