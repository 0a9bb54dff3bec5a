package discordtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
)

// AddUser adds a person to the server.
func (s *Server) AddUser(name string) User {
	defer s.change()()
	u := User{ID: s.newID(), Name: name}
	s.users[u.ID] = u
	return u
}

// AddBot adds a bot to the server.
func (s *Server) AddBot(name string) User {
	defer s.change()()
	u := User{ID: s.newID(), Name: name}
	u.Token = "test-token-of-the-bot-" + name + "-for-a-fake-discord"
	s.users[u.ID] = u
	return u
}

// AddRole makes a role that these users have, and returns its ID.
func (s *Server) AddRole(holders ...User) string {
	defer s.change()()
	role := s.newID()
	for _, u := range holders {
		s.roles[u.ID] = append(s.roles[u.ID], role)
	}
	s.broadcast("GUILD_ROLE_CREATE", nil, object{"guild_id": s.Guild, "role": roleJSON(role, 0)})
	return role
}

// Leave takes a user out of the server.
func (s *Server) Leave(u User) {
	defer s.change()()
	s.outside[u.ID] = true
	s.tell(u.ID, "GUILD_DELETE", object{"id": s.Guild})
}

// Join puts a user back in the server.
func (s *Server) Join(u User) {
	defer s.change()()
	delete(s.outside, u.ID)
	s.tell(u.ID, "GUILD_CREATE", s.guildJSON(u))
}

// AddChannel makes a text channel and returns its ID.
func (s *Server) AddChannel(name string) string {
	defer s.change()()
	return s.create(&Channel{Name: name, Type: discordgo.ChannelTypeGuildText}).ID
}

// AddForum makes a forum with the named tags and returns its ID.
func (s *Server) AddForum(name string, tags ...string) string {
	defer s.change()()
	forum := &Channel{Name: name, Type: discordgo.ChannelTypeGuildForum}
	for _, tag := range tags {
		forum.Tags = append(forum.Tags, Tag{ID: s.newID(), Name: tag})
	}
	return s.create(forum).ID
}

// DM returns the ID of the channel between a person and a bot.
func (s *Server) DM(person, bot User) string {
	defer s.change()()
	return s.dm(person.ID, bot.ID).ID
}

// Say writes a message and returns its ID.
func (s *Server) Say(channel string, from User, text string, files ...File) string {
	return s.Write(Message{Channel: channel, Author: from, Text: text, Files: files})
}

// Write is Say for any message, such as a reply, a forward or a webhook's.
func (s *Server) Write(m Message) string {
	defer s.change()()
	m.ID = s.newID()
	return s.deliver(s.channels[m.Channel], m).ID
}

// Post opens a forum post with the named tags, and returns its ID.
func (s *Server) Post(forum string, from User, title, text string, tags ...string) string {
	defer s.change()()
	post := s.open(&Channel{ID: s.newID(), Parent: forum, Owner: from.ID, Name: title, applied: s.tagIDs(forum, tags)})
	return s.deliver(post, Message{ID: post.ID, Author: from, Text: text}).ID
}

// StartThread hangs a thread from a message in a text channel. It has the message's ID.
func (s *Server) StartThread(channel, message string, from User, title string) string {
	defer s.change()()
	return s.open(&Channel{ID: message, Parent: channel, Owner: from.ID, Name: title}).ID
}

// StartPrivateThread opens a thread that only its members, and those who manage threads, can see.
func (s *Server) StartPrivateThread(channel string, from User, invited ...User) string {
	defer s.change()()
	thread := &Channel{ID: s.newID(), Type: discordgo.ChannelTypeGuildPrivateThread, Parent: channel, Owner: from.ID, Name: "Private"}
	for _, member := range append(invited, from) {
		thread.Followers = append(thread.Followers, member.ID)
	}
	return s.open(thread).ID
}

// SetTags replaces a post's tags, and reopens it if it was archived.
func (s *Server) SetTags(post string, tags ...string) {
	s.Update(post, func(c *Channel) { c.applied, c.Archived = s.tagIDs(c.Parent, tags), false })
}

// Archive archives a thread, as a person or the passing of time would.
func (s *Server) Archive(thread string) { s.Update(thread, func(c *Channel) { c.Archived = true }) }

// Update changes a channel or thread in any other way. edit must not call the server.
func (s *Server) Update(channel string, edit func(*Channel)) {
	defer s.change()()
	s.update(s.channels[channel], edit)
}

// Remove deletes a thread, or a channel with its threads.
func (s *Server) Remove(channel string) {
	defer s.change()()
	c := s.channels[channel]
	for _, thread := range s.where(func(t *Channel) bool { return t.Parent == channel }) {
		delete(s.channels, thread.ID)
	}
	s.announce(c, "DELETE", s.channelJSON(c))
	delete(s.channels, channel)
}

// Edit changes a message's text.
func (s *Server) Edit(channel, message, text string) {
	defer s.change()()
	c := s.channels[channel]
	m := c.message(message)
	m.Text, m.Edited = text, true
	s.broadcast("MESSAGE_UPDATE", c, s.messageEvent(c, *m))
}

// Unfurl gives a message the preview of a link.
func (s *Server) Unfurl(channel, message string) {
	defer s.change()()
	c := s.channels[channel]
	event := s.messageEvent(c, *c.message(message))
	event["embeds"] = []object{{"type": "article", "title": "A page"}}
	s.broadcast("MESSAGE_UPDATE", c, event)
}

// Vote has a person choose an answer in a poll.
func (s *Server) Vote(channel, message string, from User, answer int) {
	defer s.change()()
	c := s.channels[channel]
	s.broadcast("MESSAGE_POLL_VOTE_ADD", c, s.inGuild(c, object{"user_id": from.ID, "channel_id": channel, "message_id": message, "answer_id": answer}))
}

// Delete deletes a message.
func (s *Server) Delete(channel, message string) {
	defer s.change()()
	s.erase(s.channels[channel], message)
}

// What follows is shared by people and bots, and needs the lock.

func (s *Server) create(c *Channel) *Channel {
	c.ID = s.newID()
	s.channels[c.ID] = c
	s.announce(c, "CREATE", s.channelJSON(c))
	return c
}

func (s *Server) open(thread *Channel) *Channel {
	thread.Type, thread.archivedAt = cmp.Or(thread.Type, discordgo.ChannelTypeGuildPublicThread), time.Now()
	s.channels[thread.ID] = thread
	if parent := s.channels[thread.Parent]; parent.isForum() {
		parent.last = thread.ID
	}
	event := s.channelJSON(thread)
	event["newly_created"] = true
	s.announce(thread, "CREATE", event)
	return thread
}

func (s *Server) update(c *Channel, edit func(*Channel)) {
	was := c.Archived
	if edit(c); c.Archived != was {
		c.archivedAt = time.Now()
	}
	s.announce(c, "UPDATE", s.channelJSON(c))
}

func (s *Server) announce(c *Channel, what string, event object) {
	if c.isThread() {
		s.broadcast("THREAD_"+what, c, event)
		return
	}
	for _, u := range s.users {
		if u.Token != "" && !s.outside[u.ID] {
			s.tell(u.ID, "CHANNEL_"+what, s.asSeenBy(u, c))
		}
	}
}

func (s *Server) deliver(c *Channel, m Message) Message {
	if c.Archived {
		s.update(c, func(c *Channel) { c.Archived = false })
	}
	if m.Channel = c.ID; m.RepliesTo != "" {
		m.Type = discordgo.MessageTypeReply
	}
	c.Messages, c.last = append(c.Messages, m), m.ID
	s.broadcast("MESSAGE_CREATE", c, s.messageEvent(c, m))
	return m
}

func (s *Server) erase(c *Channel, message string) {
	c.Messages = slices.DeleteFunc(c.Messages, func(m Message) bool { return m.ID == message })
	s.broadcast("MESSAGE_DELETE", c, s.inGuild(c, object{"id": message, "channel_id": c.ID}))
}

func (s *Server) dm(person, bot string) *Channel {
	between := [2]string{person, bot}
	if found := s.where(func(c *Channel) bool { return c.between == between }); len(found) > 0 {
		return found[0]
	}
	c := &Channel{ID: s.newID(), Type: discordgo.ChannelTypeDM, between: between}
	s.channels[c.ID] = c
	return c
}

func (s *Server) tagIDs(forum string, names []string) []string {
	var ids []string
	for _, tag := range s.channels[forum].Tags {
		if slices.Contains(names, tag.Name) {
			ids = append(ids, tag.ID)
		}
	}
	if len(ids) != len(names) {
		s.t.Errorf("#%s lacks one of the tags %q", s.channels[forum].Name, names)
	}
	return ids
}
