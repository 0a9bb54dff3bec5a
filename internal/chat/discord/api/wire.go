package api

import (
	"bytes"
	"cmp"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/rich"
)

// The types here hold only what is read of Discord's objects. discordgo's own
// lack newer fields, and fail on a message that has a newer component.

// ID is a snowflake, which orders things by the time at which they were made.
type ID uint64

const (
	epochMillis = 1420070400000
	timeShift   = 22
)

// IDAt returns the lowest snowflake of a moment.
func IDAt(t time.Time) ID { return ID(max(t.UnixMilli()-epochMillis, 0)) << timeShift }

// ParseID returns zero, which names nothing, for what is not a snowflake.
func ParseID[S ~string](s S) ID {
	n, err := strconv.ParseUint(string(s), 10, 64)
	if err != nil {
		return 0
	}
	return ID(n)
}

// Time returns when the thing was made.
func (i ID) Time() time.Time { return time.UnixMilli(int64(i>>timeShift) + epochMillis) }
func (i ID) String() string  { return strconv.FormatUint(uint64(i), 10) }

// MarshalText writes a string, as JSON's numbers are too short.
func (i ID) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *ID) UnmarshalText(text []byte) error {
	*i = ParseID(string(text))
	return nil
}

// UnmarshalJSON also takes a number, as Discord has sent 0 for an ID.
func (i *ID) UnmarshalJSON(data []byte) error { return i.UnmarshalText(bytes.Trim(data, `"`)) }

// Target returns the channel to which an address's messages go.
func Target(at chat.Address) ID { return ParseID(cmp.Or(string(at.Thread), string(at.Chat))) }

// ChannelPath is a channel's or thread's path in the REST API.
func ChannelPath(channel ID) string { return "/channels/" + channel.String() }

// GuildPath is a server's path.
func GuildPath(guild ID) string { return "/guilds/" + guild.String() }

// MessagePath is a message's path.
func MessagePath(channel, message ID) string {
	return ChannelPath(channel) + "/messages/" + message.String()
}

// User is a person or a bot.
type User struct {
	ID         ID     `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
	System     bool   `json:"system"`
}

// Member is a user in a server.
type Member struct {
	User  User `json:"user"`
	Roles []ID `json:"roles"`
}

// Person leaves out the nickname, which history lacks, so that someone has one
// name however their message arrived.
func (u User) Person(roles []ID) chat.User {
	p := chat.User{ID: chat.UserID(u.ID.String()), Name: cmp.Or(u.GlobalName, u.Username)}
	for _, r := range roles {
		p.Roles = append(p.Roles, chat.RoleID(r.String()))
	}
	return p
}

// Application is what a bot belongs to.
type Application struct {
	ID    ID   `json:"id"`
	Flags int  `json:"flags"`
	Owner User `json:"owner"`
	Team  struct {
		Owner   ID       `json:"owner_user_id"`
		Members []Member `json:"members"`
	} `json:"team"`
}

// OwningUser returns a person: for a team's application, Owner is only a stand-in.
func (a Application) OwningUser() User {
	if a.Team.Owner == 0 {
		return a.Owner
	}
	for _, m := range a.Team.Members {
		if m.User.ID == a.Team.Owner {
			return m.User
		}
	}
	return User{ID: a.Team.Owner}
}

// Role is a server's role. Discord makes one for each bot.
type Role struct {
	ID          ID          `json:"id"`
	Permissions Permissions `json:"permissions,string"`
	Tags        struct {
		Bot ID `json:"bot_id"`
	} `json:"tags"`
}

// Guild is a server.
type Guild struct {
	ID          ID        `json:"id"`
	Name        string    `json:"name"`
	Owner       ID        `json:"owner_id"`
	Roles       []Role    `json:"roles"`
	Joined      time.Time `json:"joined_at"`
	Unavailable bool      `json:"unavailable"`

	Held []ID `json:"-"` // the bot's roles
}

// GuildState is a server as the gateway first describes it.
type GuildState struct {
	Guild
	Members  []Member  `json:"members"`
	Channels []Channel `json:"channels"`
	Threads  []Channel `json:"threads"`
}

// Overwrite changes the permissions of a role or member in one channel.
type Overwrite struct {
	ID    ID                                `json:"id"`
	Type  discordgo.PermissionOverwriteType `json:"type"`
	Allow Permissions                       `json:"allow,string"`
	Deny  Permissions                       `json:"deny,string"`
}

// Tag holds every field of a forum's tag, as they all have to be sent back.
type Tag struct {
	ID        ID     `json:"id,omitzero"`
	Name      string `json:"name"`
	Moderated bool   `json:"moderated"`
	EmojiID   ID     `json:"emoji_id,omitzero"`
	EmojiName string `json:"emoji_name,omitempty"`
}

// Channel is a text channel, forum, thread or DM.
type Channel struct {
	ID         ID                     `json:"id"`
	Type       discordgo.ChannelType  `json:"type"`
	Guild      ID                     `json:"guild_id"`
	Parent     ID                     `json:"parent_id"`
	Owner      ID                     `json:"owner_id"`
	Last       ID                     `json:"last_message_id"`
	Name       string                 `json:"name"`
	Topic      string                 `json:"topic"`
	Flags      discordgo.ChannelFlags `json:"flags"`
	Overwrites []Overwrite            `json:"permission_overwrites"`
	Tags       []Tag                  `json:"available_tags"`
	Applied    []ID                   `json:"applied_tags"`
	New        bool                   `json:"newly_created"`
	State      threadState            `json:"thread_metadata"`
}

type threadState struct {
	Archived bool      `json:"archived"`
	Locked   bool      `json:"locked"`
	Since    time.Time `json:"archive_timestamp"`
}

type threadList struct {
	Threads []Channel `json:"threads"`
	More    bool      `json:"has_more"`
}

// Hidden reports whether the bot may not view the channel. Only its ID and type are then true.
func (c Channel) Hidden() bool { return c.Flags&(1<<17) != 0 }

// IsThread is also true of a forum's post.
func (c Channel) IsThread() bool { return (&discordgo.Channel{Type: c.Type}).IsThread() }

// IsPrivateThread reports whether only those invited see the thread.
func (c Channel) IsPrivateThread() bool { return c.Type == discordgo.ChannelTypeGuildPrivateThread }

// IsForum is also true of a media channel.
func (c Channel) IsForum() bool {
	return c.Type == discordgo.ChannelTypeGuildForum || c.Type == discordgo.ChannelTypeGuildMedia
}

// HoldsThreads is false of DMs, voice channels, categories and threads.
func (c Channel) HoldsThreads() bool {
	return c.IsForum() || c.Type == discordgo.ChannelTypeGuildText || c.Type == discordgo.ChannelTypeGuildNews
}

// Message is a message, from an event or from history.
type Message struct {
	ID           ID                            `json:"id"`
	Type         discordgo.MessageType         `json:"type"`
	Channel      ID                            `json:"channel_id"`
	Guild        ID                            `json:"guild_id"`
	Webhook      ID                            `json:"webhook_id"` // also on the answer to an interaction
	Author       User                          `json:"author"`
	Member       Member                        `json:"member"`
	Content      string                        `json:"content"`
	Written      time.Time                     `json:"timestamp"`
	Edited       string                        `json:"edited_timestamp"`
	Mentions     []User                        `json:"mentions"`
	MentionRoles []ID                          `json:"mention_roles"`
	Attachments  []discordgo.MessageAttachment `json:"attachments"`
	Embeds       []discordgo.MessageEmbed      `json:"embeds"` // cards, in which bots say most of what they have to
	Components   any                           `json:"components"`
	Poll         *poll                         `json:"poll"`
	Stickers     any                           `json:"sticker_items"`
	RepliesTo    *Message                      `json:"referenced_message"`
	Forwards     []struct {
		Message Message `json:"message"`
	} `json:"message_snapshots"`
}

type poll struct {
	Question any `json:"question"`
	Answers  []struct {
		ID    int `json:"answer_id"`
		Media any `json:"poll_media"`
	} `json:"answers"`
	Results struct {
		Counts []struct{ ID, Count int } `json:"answer_counts"`
	} `json:"results"`
}

func (p *poll) words() string {
	if p == nil {
		return ""
	}
	votes := map[int]int{}
	for _, c := range p.Results.Counts {
		votes[c.ID] = c.Count
	}
	text := rich.Text(p.Question)
	for _, a := range p.Answers {
		text = rich.Lines(text, rich.Votes(rich.Text(a.Media), votes[a.ID]))
	}
	return rich.Note("poll", text)
}

// written reports whether an account wrote the message, as opposed to Discord
// or a webhook.
func (m *Message) written() bool {
	return m.Webhook == 0 && m.Author.ID != 0 && !m.Author.System &&
		(m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

// ByPerson reports whether a person wrote the message.
func (m *Message) ByPerson() bool { return m.written() && !m.Author.Bot }

// By reports whether this account wrote the message.
func (m *Message) By(who ID) bool { return m.written() && m.Author.ID == who }

// Words returns the content, with any poll, stickers and components.
func (m *Message) Words() string {
	return rich.Lines(m.Content, rich.Text(m.Components), m.Poll.words(), rich.Others(map[string]any{"sticker": m.Stickers}, nil))
}

// Quotable returns the words that a reader sees in the message, with its
// cards and what it forwards.
func (m *Message) Quotable() string {
	lines := []string{m.Words()}
	for _, e := range m.Embeds {
		if e.Type == discordgo.EmbedTypeRich {
			lines = append(lines, e.Title, e.URL, e.Description)
			for _, field := range e.Fields {
				lines = append(lines, field.Name+": "+field.Value)
			}
			lines = append(lines, rich.Text(e.Author), rich.Text(e.Image), rich.Text(e.Footer))
		}
	}
	return rich.Lines(append(lines, m.Forwarded())...)
}

// Forwarded returns the words that the message forwards. Discord does not say whose they are.
func (m *Message) Forwarded() (words string) {
	for _, f := range m.Forwards {
		words = rich.Lines(words, rich.Forward("", f.Message.Written, f.Message.Quotable()))
	}
	return words
}

// Files returns the attachments, with those of what the message forwards. Their URLs expire.
func (m *Message) Files() []discordgo.MessageAttachment {
	var all []discordgo.MessageAttachment
	for _, f := range m.Forwards {
		all = append(all, f.Message.Attachments...)
	}
	return append(all, m.Attachments...)
}
