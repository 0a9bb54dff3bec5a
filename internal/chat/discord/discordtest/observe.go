package discordtest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Channel returns a copy of a channel or thread, or the zero value if it is gone.
func (s *Server) Channel(id string) Channel {
	defer s.look()()
	if c := s.channels[id]; c != nil {
		return c.copy()
	}
	return Channel{}
}

// Channels returns the server's text channels and forums, oldest first.
func (s *Server) Channels() []Channel { return s.Threads("") }

// Threads returns a forum's posts or a channel's threads, oldest first.
func (s *Server) Threads(parent string) []Channel {
	defer s.look()()
	var found []Channel
	for _, c := range s.where(func(c *Channel) bool { return c.Parent == parent && !c.isDM() }) {
		found = append(found, c.copy())
	}
	return found
}

// Tags returns the names of a post's tags, sorted.
func (s *Server) Tags(post string) []string {
	defer s.look()()
	var names []string
	c := s.channels[post]
	for _, tag := range s.channels[c.Parent].Tags {
		if slices.Contains(c.applied, tag.ID) {
			names = append(names, tag.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Said returns the messages of bots in a channel that contain text.
func (s *Server) Said(channel, text string) []Message {
	return slices.DeleteFunc(s.Channel(channel).Messages, func(m Message) bool {
		return m.Author.Token == "" || !strings.Contains(m.Text, text)
	})
}

// Await returns once done holds, which is tried after each change to the server.
func (s *Server) Await(what string, done func() bool) {
	s.t.Helper()
	timeout := time.After(patience)
	for {
		changed := s.changes.Next()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			s.t.Fatalf("still waiting for %s on this server:\n%s", what, s)
		}
	}
}

// AwaitMessage returns the first message of a bot's in a channel that contains text.
func (s *Server) AwaitMessage(channel, text string) Message {
	s.t.Helper()
	var said []Message
	s.Await(fmt.Sprintf("%q in %s", text, channel), func() bool {
		said = s.Said(channel, text)
		return len(said) > 0
	})
	return said[0]
}

// AwaitTags returns once a post has exactly these tags.
func (s *Server) AwaitTags(post string, tags ...string) {
	s.t.Helper()
	want := slices.Sorted(slices.Values(tags))
	s.Await(fmt.Sprintf("the tags %q on %s", want, post), func() bool { return slices.Equal(s.Tags(post), want) })
}

// AwaitChannel returns the ID of the text channel or forum with a name.
func (s *Server) AwaitChannel(name string) string {
	s.t.Helper()
	return s.awaitNamed("", name, func(have string) bool { return have == name })
}

// AwaitThread returns the ID of the first post or thread whose title contains text.
func (s *Server) AwaitThread(parent, text string) string {
	s.t.Helper()
	return s.awaitNamed(parent, text, func(have string) bool { return strings.Contains(have, text) })
}

func (s *Server) awaitNamed(parent, what string, match func(name string) bool) (id string) {
	s.t.Helper()
	s.Await("the channel or thread "+what, func() bool {
		all := s.Threads(parent)
		if i := slices.IndexFunc(all, func(c Channel) bool { return match(c.Name) }); i >= 0 {
			id = all[i].ID
		}
		return id != ""
	})
	return id
}

// AwaitOnline returns once a bot has logged in on a connection that works.
func (s *Server) AwaitOnline(bot User) {
	s.t.Helper()
	s.Await(bot.Name+" to log in", func() bool {
		defer s.look()()
		return slices.ContainsFunc(s.sockets, func(c *socket) bool { return c.bot == bot.ID && !c.silent })
	})
}

// String shows every channel with its last messages.
func (s *Server) String() string {
	defer s.look()()
	var out strings.Builder
	for _, c := range s.where(func(*Channel) bool { return true }) {
		fmt.Fprintf(&out, "%s %q archived=%v\n", c.ID, c.Name, c.Archived)
		for _, m := range c.Messages[max(len(c.Messages)-10, 0):] {
			fmt.Fprintf(&out, "    %s: %.200q\n", m.Author.Name, m.Text)
		}
	}
	return out.String()
}
