package discord

import (
	"context"
	"encoding/json"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

// onEvent runs on the gateway's reader, and so never waits.
func (s *session) onEvent(e *discordgo.Event) {
	if err := s.handle(e.Type, e.RawData); err != nil {
		s.log.Warn("cannot read an event", "event", e.Type, "error", err)
		s.sweepSoon.Raise()
	}
}

func (s *session) handle(event string, data json.RawMessage) error {
	switch event {
	case "MESSAGE_CREATE":
		return decoded(data, s.onMessage)
	case "MESSAGE_UPDATE":
		return decoded(data, s.onEdit)
	case "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
		return decoded(data, s.onDeletion)
	case "THREAD_CREATE", "THREAD_UPDATE":
		return decoded(data, s.onThread)
	case "THREAD_LIST_SYNC":
		s.sweepSoon.Raise()
	case "CHANNEL_CREATE", "CHANNEL_UPDATE":
		return decoded(data, s.onChannel)
	case "CHANNEL_DELETE", "THREAD_DELETE":
		return decoded(data, s.onRemoval)
	case "INTERACTION_CREATE":
		return decoded(data, s.onInteraction)
	case "READY":
		return decoded(data, s.onReady)
	case "GUILD_CREATE":
		return decoded(data, s.onGuild)
	case "GUILD_DELETE":
		return decoded(data, s.onGuildLost)
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE", "GUILD_ROLE_DELETE", "GUILD_MEMBER_UPDATE":
		return decoded(data, s.onRoles)
	}
	return nil
}

func decoded[T any](data json.RawMessage, use func(*T)) error {
	event := new(T)
	if err := json.Unmarshal(data, event); err != nil {
		return err
	}
	use(event)
	return nil
}

func (s *session) onMessage(m *message) {
	if m.byPerson() && s.hears(m.Guild) {
		s.rest.gate.heard()
		s.enqueue(func(ctx context.Context) {
			if heard, ok := s.describe(ctx, m); ok {
				s.receive(ctx, heard)
			}
		})
	}
}

func (s *session) onEdit(m *message) {
	// A link's preview arrives as an update too, but sets no time of editing.
	if m.byPerson() && m.Edited != "" && s.hears(m.Guild) {
		s.enqueue(func(ctx context.Context) {
			if edited, ok := s.describe(ctx, m); ok {
				s.insist(ctx, func() error { return s.sink.Edited(ctx, edited) })
			}
		})
	}
}

type deletion struct {
	ID      id   `json:"id"`
	IDs     []id `json:"ids"`
	Channel id   `json:"channel_id"`
	Guild   id   `json:"guild_id"`
}

func (s *session) onDeletion(d *deletion) {
	if !s.hears(d.Guild) {
		return
	}
	if d.ID != 0 {
		d.IDs = append(d.IDs, d.ID)
	}
	s.enqueue(func(ctx context.Context) {
		place, err := s.locate(ctx, d.Guild, d.Channel)
		if err != nil {
			return
		}
		for _, which := range d.IDs {
			s.insist(ctx, func() error { return s.sink.Deleted(ctx, place.Address, chat.MessageID(which.String())) })
		}
	})
}

func (s *session) onThread(c *channel) {
	if !s.hears(c.Guild) {
		return
	}
	if c.isPrivateThread() {
		s.enqueue(func(ctx context.Context) { s.notePrivate(ctx, *c) })
	}
	if c.New {
		s.directory.learn(*c) // the answer to OpenPost, and even a Show, may have come first
		return
	}
	switch post, verdict := s.directory.threadUpdated(*c); verdict {
	case retagged:
		s.enqueue(func(ctx context.Context) { s.tell(ctx, func() []chat.Post { return []chat.Post{post} }) })
	case unmet:
		s.enqueue(func(ctx context.Context) { s.tell(ctx, func() []chat.Post { return s.directory.unlessWritten(post) }) })
	case doubtful:
		s.enqueue(func(ctx context.Context) { s.reread(ctx, c.ID) })
	case unchanged:
	}
}

// reread asks Discord whether a thread really has the tags that an event gave.
func (s *session) reread(ctx context.Context, thread id) {
	var c channel
	asked := time.Now()
	if err := s.rest.get(ctx, brief, channelPath(thread), &c); err == nil {
		s.tell(ctx, func() []chat.Post { return s.directory.threadsListed([]channel{c}, asked) })
	} else if chat.Transient(err) {
		s.sweepSoon.Raise()
	}
}

func (s *session) onChannel(c *channel) {
	if c.Guild != 0 && s.hears(c.Guild) {
		s.directory.put(*c)
		s.Rearrange()
	}
}

func (s *session) onRemoval(c *channel) {
	if !s.hears(c.Guild) {
		return
	}
	removed := s.directory.remove(*c)
	s.enqueue(func(ctx context.Context) {
		for _, at := range removed {
			s.insist(ctx, func() error { return s.sink.Gone(ctx, at) })
		}
	})
	if !c.isThread() {
		s.Rearrange()
	}
}

type ready struct {
	User   user    `json:"user"`
	Guilds []guild `json:"guilds"`
}

func (s *session) onReady(r *ready) {
	var expected []id
	for _, g := range r.Guilds {
		if s.hears(g.ID) {
			expected = append(expected, g.ID)
		}
	}
	s.directory.loggedIn(r.User.ID, expected)
	s.guildsChanged()
}

func (s *session) onGuild(g *guildState) {
	if g.Unavailable || !s.hears(g.ID) {
		return
	}
	s.directory.guildArrived(g, s.began)
	late := s.surveyed.Load() // read first, since the next line may start the survey
	s.guildsChanged()
	if late {
		s.enqueue(func(ctx context.Context) {
			s.arrangeAgain(ctx)
			s.tell(ctx, func() []chat.Post { return s.directory.posts(func(c channel) bool { return c.Guild == g.ID }) })
			if !s.catchUp(ctx, onArrival) {
				s.sweepSoon.Raise()
			}
		})
	}
}

func (s *session) onGuildLost(g *guild) {
	if s.hears(g.ID) {
		s.directory.guildLost(*g)
		s.guildsChanged()
		s.Rearrange()
	}
}

func (s *session) guildsChanged() {
	if !s.directory.awaitsGuild() {
		s.guildsKnown.Raise()
	}
}

// roleChange is any of the events that can change the bot's permissions.
type roleChange struct {
	Guild   id   `json:"guild_id"`
	Role    role `json:"role"`
	Deleted id   `json:"role_id"`
	member
}

func (s *session) onRoles(change *roleChange) {
	if s.directory.rolesChanged(change) {
		s.Rearrange()
	}
}
