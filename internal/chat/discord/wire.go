package discord

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

// The types here hold only what is read of Discord's objects. discordgo's own
// lack newer fields, and fail on a message that has a newer component.

// id is a snowflake, which orders things by the time at which they were made.
type id uint64

const (
	epochMillis = 1420070400000
	timeShift   = 22
)

// idAt returns the lowest snowflake of a moment.
func idAt(t time.Time) id { return id(max(t.UnixMilli()-epochMillis, 0)) << timeShift }

// parseID returns zero, which names nothing, for what is not a snowflake.
func parseID[S ~string](s S) id {
	n, err := strconv.ParseUint(string(s), 10, 64)
	if err != nil {
		return 0
	}
	return id(n)
}

func (i id) time() time.Time { return time.UnixMilli(int64(i>>timeShift) + epochMillis) }
func (i id) String() string  { return strconv.FormatUint(uint64(i), 10) }

func (i id) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

func (i *id) UnmarshalText(text []byte) error {
	*i = parseID(string(text))
	return nil
}

// target returns the channel to which an address's messages go.
func target(at chat.Address) id { return parseID(cmp.Or(string(at.Thread), string(at.Chat))) }

func channelPath(channel id) string { return "/channels/" + channel.String() }
func guildPath(guild id) string     { return "/guilds/" + guild.String() }

func messagePath(channel, message id) string {
	return channelPath(channel) + "/messages/" + message.String()
}

type user struct {
	ID         id     `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
	System     bool   `json:"system"`
}

type member struct {
	User  user `json:"user"`
	Roles []id `json:"roles"`
}

// person leaves out the nickname, which history lacks, so that someone has one
// name however their message arrived.
func (u user) person(roles []id) chat.User {
	p := chat.User{ID: chat.UserID(u.ID.String()), Name: cmp.Or(u.GlobalName, u.Username)}
	for _, r := range roles {
		p.Roles = append(p.Roles, chat.RoleID(r.String()))
	}
	return p
}

type application struct {
	ID    id   `json:"id"`
	Flags int  `json:"flags"`
	Owner user `json:"owner"`
	Team  struct {
		Owner   id       `json:"owner_user_id"`
		Members []member `json:"members"`
	} `json:"team"`
}

// owner returns a person: for a team's application, Owner is only a stand-in.
func (a application) owner() user {
	if a.Team.Owner == 0 {
		return a.Owner
	}
	for _, m := range a.Team.Members {
		if m.User.ID == a.Team.Owner {
			return m.User
		}
	}
	return user{ID: a.Team.Owner}
}

type role struct {
	ID          id          `json:"id"`
	Permissions permissions `json:"permissions,string"`
	Tags        struct {
		Bot id `json:"bot_id"`
	} `json:"tags"`
}

type guild struct {
	ID          id        `json:"id"`
	Name        string    `json:"name"`
	Owner       id        `json:"owner_id"`
	Roles       []role    `json:"roles"`
	Joined      time.Time `json:"joined_at"`
	Unavailable bool      `json:"unavailable"`

	held []id // the bot's roles
}

// guildState is a server as the gateway first describes it.
type guildState struct {
	guild
	Members  []member  `json:"members"`
	Channels []channel `json:"channels"`
	Threads  []channel `json:"threads"`
}

type overwrite struct {
	ID    id                                `json:"id"`
	Type  discordgo.PermissionOverwriteType `json:"type"`
	Allow permissions                       `json:"allow,string"`
	Deny  permissions                       `json:"deny,string"`
}

// tag holds every field of a forum's tag, as they all have to be sent back.
type tag struct {
	ID        id     `json:"id,omitzero"`
	Name      string `json:"name"`
	Moderated bool   `json:"moderated"`
	EmojiID   id     `json:"emoji_id,omitzero"`
	EmojiName string `json:"emoji_name,omitempty"`
}

// channel is a text channel, forum, thread or DM.
type channel struct {
	ID         id                     `json:"id"`
	Type       discordgo.ChannelType  `json:"type"`
	Guild      id                     `json:"guild_id"`
	Parent     id                     `json:"parent_id"`
	Owner      id                     `json:"owner_id"`
	Last       id                     `json:"last_message_id"`
	Name       string                 `json:"name"`
	Topic      string                 `json:"topic"`
	Flags      discordgo.ChannelFlags `json:"flags"`
	Overwrites []overwrite            `json:"permission_overwrites"`
	Tags       []tag                  `json:"available_tags"`
	Applied    []id                   `json:"applied_tags"`
	New        bool                   `json:"newly_created"`
	State      threadState            `json:"thread_metadata"`
}

type threadState struct {
	Archived bool      `json:"archived"`
	Locked   bool      `json:"locked"`
	Since    time.Time `json:"archive_timestamp"`
}

type threadList struct {
	Threads []channel `json:"threads"`
	More    bool      `json:"has_more"`
}

func (c channel) isThread() bool { return (&discordgo.Channel{Type: c.Type}).IsThread() }

func (c channel) isForum() bool {
	return c.Type == discordgo.ChannelTypeGuildForum || c.Type == discordgo.ChannelTypeGuildMedia
}

func (c channel) holdsThreads() bool {
	return c.isForum() || c.Type == discordgo.ChannelTypeGuildText || c.Type == discordgo.ChannelTypeGuildNews
}

type attachment struct {
	ID   id     `json:"id"`
	Name string `json:"filename"`
	Type string `json:"content_type"`
	Size int64  `json:"size"`
	URL  string `json:"url"`
}

// embed is a card, in which bots and webhooks say most of what they have to.
type embed struct {
	Type        discordgo.EmbedType           `json:"type"`
	Title       string                        `json:"title"`
	URL         string                        `json:"url"`
	Description string                        `json:"description"`
	Fields      []discordgo.MessageEmbedField `json:"fields"`
}

type message struct {
	ID           id                    `json:"id"`
	Type         discordgo.MessageType `json:"type"`
	Channel      id                    `json:"channel_id"`
	Guild        id                    `json:"guild_id"`
	Webhook      id                    `json:"webhook_id"` // also on the answer to an interaction
	Author       user                  `json:"author"`
	Member       member                `json:"member"`
	Content      string                `json:"content"`
	Edited       string                `json:"edited_timestamp"`
	Mentions     []user                `json:"mentions"`
	MentionRoles []id                  `json:"mention_roles"`
	Attachments  []attachment          `json:"attachments"`
	Embeds       []embed               `json:"embeds"`
	RepliesTo    *message              `json:"referenced_message"`
	Forwards     []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

// written reports whether an account wrote the message, as opposed to Discord
// or a webhook.
func (m *message) written() bool {
	return m.Webhook == 0 && m.Author.ID != 0 && !m.Author.System &&
		(m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

func (m *message) byPerson() bool { return m.written() && !m.Author.Bot }
func (m *message) by(who id) bool { return m.written() && m.Author.ID == who }

// quotable returns the words that a reader sees in the message, with its
// cards and what it forwards.
func (m *message) quotable() string {
	lines := []string{m.Content}
	for _, e := range m.Embeds {
		if e.Type == discordgo.EmbedTypeRich {
			lines = append(lines, e.Title, e.URL, e.Description)
			for _, field := range e.Fields {
				lines = append(lines, field.Name+": "+field.Value)
			}
		}
	}
	for _, f := range m.Forwards {
		lines = append(lines, f.Message.quotable())
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// files returns the attachments, with those of what the message forwards.
func (m *message) files() []attachment {
	var all []attachment
	for _, f := range m.Forwards {
		all = append(all, f.Message.Attachments...)
	}
	return append(all, m.Attachments...)
}
