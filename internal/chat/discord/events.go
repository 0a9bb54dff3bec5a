package discord

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/directory"
)

// onEvent runs on the gateway's reader, and so never waits.
func (s *session) onEvent(e *discordgo.Event) {
	if err := s.handle(e.Type, e.RawData); err != nil {
		s.log.Warn("cannot read an event", "event", e.Type, "error", err)
		s.sweepSoon.Raise()
	}
}

// handle passes over the events of a server that is not heard.
func (s *session) handle(event string, data json.RawMessage) error {
	var from struct {
		Guild api.ID `json:"guild_id"` // absent in a DM, and where the server itself is the subject
	}
	if err := json.Unmarshal(data, &from); err == nil && !s.directory.Hears(from.Guild) {
		return nil
	}
	switch event {
	case "MESSAGE_CREATE":
		return decoded(data, s.onMessage)
	case "MESSAGE_UPDATE":
		return decoded(data, s.onEdit)
	case "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
		return decoded(data, s.onDeletion)
	case "MESSAGE_POLL_VOTE_ADD":
		return decoded(data, func(v *vote) { s.onVote(v, "voted for") })
	case "MESSAGE_POLL_VOTE_REMOVE":
		return decoded(data, func(v *vote) { s.onVote(v, "took back their vote for") })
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

func (s *session) onMessage(m *api.Message) {
	if m.ByPerson() {
		s.rest.Heard()
		s.enqueue(func(ctx context.Context) {
			if heard, ok := s.describe(ctx, m); ok {
				s.receive(ctx, heard)
			}
		})
	} else if m.Webhook != 0 {
		s.enqueue(func(ctx context.Context) { s.receive(ctx, s.scope.Load().webhookPost(m)...) })
	}
}

// webhookPost returns the message if a webhook that the layout names has posted it, and else nothing.
func (sc *scope) webhookPost(m *api.Message) []chat.Message {
	sender := chat.User{ID: chat.UserID(m.Webhook.String())}
	if m.Webhook == 0 || !slices.Contains(sc.webhooks, sender.ID) {
		return nil
	}
	return []chat.Message{{ID: chat.MessageID(m.ID.String()), Sender: sender, Text: m.Quotable(), Webhook: true}}
}

func (s *session) onEdit(m *api.Message) {
	// A link's preview arrives as an update too, but sets no time of editing.
	if m.ByPerson() && m.Edited != "" {
		s.enqueue(func(ctx context.Context) {
			if edited, ok := s.describe(ctx, m); ok {
				s.untilStored(ctx, func() error { return s.sink.Edited(ctx, edited) })
			}
		})
	}
}

type vote struct {
	User    api.ID `json:"user_id"`
	Message api.ID `json:"message_id"`
	Channel api.ID `json:"channel_id"`
	Guild   api.ID `json:"guild_id"`
	Answer  int    `json:"answer_id"` // counted from 1
}

// onVote makes up an ID, as a vote has none and is never sent again.
func (s *session) onVote(v *vote, did string) {
	s.enqueue(func(ctx context.Context) {
		if place, err := s.directory.Locate(ctx, v.Guild, v.Channel); err == nil {
			s.receive(ctx, chat.Message{
				ID: chat.MessageID(rand.Text()), About: chat.MessageID(v.Message.String()), Place: place,
				Sender: chat.User{ID: chat.UserID(v.User.String())}, Text: fmt.Sprintf("(%s option %d)", did, v.Answer),
			})
		}
	})
}

type deletion struct {
	ID      api.ID   `json:"id"`
	IDs     []api.ID `json:"ids"`
	Channel api.ID   `json:"channel_id"`
	Guild   api.ID   `json:"guild_id"`
}

func (s *session) onDeletion(d *deletion) {
	if d.ID != 0 {
		d.IDs = append(d.IDs, d.ID)
	}
	s.enqueue(func(ctx context.Context) {
		place, err := s.directory.Locate(ctx, d.Guild, d.Channel)
		if err != nil {
			return
		}
		for _, which := range d.IDs {
			s.untilStored(ctx, func() error { return s.sink.Deleted(ctx, place.Address, chat.MessageID(which.String())) })
		}
	})
}

func (s *session) onThread(c *api.Channel) {
	if c.IsPrivateThread() {
		s.enqueue(func(ctx context.Context) { s.notePrivate(ctx, *c) })
	}
	if c.New {
		s.directory.Learn(*c) // the answer to OpenPost, and even a Show, may have come first
		return
	}
	switch post, verdict := s.directory.ThreadUpdated(*c); verdict {
	case directory.Retagged:
		s.enqueue(func(ctx context.Context) { s.reportPosts(ctx, func() []chat.Post { return []chat.Post{post} }) })
	case directory.FirstSeen:
		s.enqueue(func(ctx context.Context) {
			s.reportPosts(ctx, func() []chat.Post { return s.directory.UnlessWritten(post) })
		})
	case directory.Doubtful:
		s.enqueue(func(ctx context.Context) { s.reread(ctx, c.ID) })
	case directory.Unchanged:
	}
}

// reread asks Discord whether a thread really has the tags that an event gave.
func (s *session) reread(ctx context.Context, thread api.ID) {
	var c api.Channel
	asked := time.Now()
	if err := s.rest.Get(ctx, api.Brief, api.ChannelPath(thread), &c); err == nil {
		s.reportPosts(ctx, func() []chat.Post { return s.directory.ThreadsListed([]api.Channel{c}, asked) })
	} else if chat.Transient(err) {
		s.sweepSoon.Raise()
	}
}

func (s *session) onChannel(c *api.Channel) {
	if c.Guild != 0 {
		s.directory.Put(*c)
		s.Rearrange()
	}
}

func (s *session) onRemoval(c *api.Channel) {
	removed := s.directory.Remove(*c)
	s.enqueue(func(ctx context.Context) {
		for _, at := range removed {
			s.untilStored(ctx, func() error { return s.sink.Gone(ctx, at) })
		}
	})
	if !c.IsThread() {
		s.Rearrange()
	}
}

type ready struct {
	User   api.User    `json:"user"`
	Guilds []api.Guild `json:"guilds"`
}

func (s *session) onReady(r *ready) {
	var expected []api.ID
	for _, g := range r.Guilds {
		if s.directory.Hears(g.ID) {
			expected = append(expected, g.ID)
		}
	}
	s.directory.LoggedIn(r.User.ID, expected)
	s.guildsChanged()
}

func (s *session) onGuild(g *api.GuildState) {
	if g.Unavailable || !s.directory.Hears(g.ID) {
		return
	}
	s.directory.GuildArrived(g, s.began)
	late := s.surveyed.Load() // read first, since the next line may start the survey
	s.guildsChanged()
	if late {
		s.enqueue(func(ctx context.Context) {
			s.arrangeAgain(ctx)
			s.reportPosts(ctx, func() []chat.Post { return s.directory.Posts(func(c api.Channel) bool { return c.Guild == g.ID }) })
			if !s.catchUp(ctx, onArrival) {
				s.sweepSoon.Raise()
			}
		})
	}
}

func (s *session) onGuildLost(g *api.Guild) {
	if s.directory.Hears(g.ID) {
		s.directory.GuildLost(*g)
		s.guildsChanged()
		s.Rearrange()
	}
}

func (s *session) guildsChanged() {
	if !s.directory.AwaitsGuild() {
		s.guildsKnown.Raise()
	}
}

func (s *session) onRoles(change *directory.RoleChange) {
	if s.directory.RolesChanged(change) {
		s.Rearrange()
	}
}
