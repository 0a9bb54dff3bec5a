package discordtest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bwmarrin/discordgo"
)

type messageBody struct {
	Content      string
	Flags        discordgo.MessageFlags
	Nonce        string
	EnforceNonce bool `json:"enforce_nonce"`
	Components   []struct{ Components []Button }
	Allowed      *struct{ Parse, Users []string } `json:"allowed_mentions"`
}

var mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`@everyone|@here|<@(&?)(\d+)>`) })

// apply changes m, or leaves it alone and returns a problem.
func (b messageBody) apply(m *Message) any {
	text := strings.TrimSpace(b.Content)
	switch {
	case utf8.RuneCountInString(text) > 2000 || len(b.Nonce) > 25:
		return invalid("too long a content or nonce")
	case text == "" && len(m.Files)+len(b.Components) == 0:
		return refuse(discordgo.ErrCodeCannotSendEmptyMessage, "Cannot send an empty message")
	}
	m.Text = text
	m.Fetched = m.Fetched || strings.Contains(text, "://") && b.Flags&discordgo.MessageFlagsSuppressEmbeds == 0
	if b.Components != nil {
		m.Buttons = nil
	}
	for _, row := range b.Components {
		m.Buttons = append(m.Buttons, row.Components...)
	}
	for _, found := range mentionPattern().FindAllStringSubmatch(text, -1) {
		kind, who := "users", found[2]
		if who == "" {
			kind, who = "everyone", "everyone"
		} else if found[1] != "" {
			kind = "roles"
		}
		allowed := b.Allowed == nil || slices.Contains(b.Allowed.Parse, kind) || slices.Contains(b.Allowed.Users, who)
		if allowed && !slices.Contains(m.Pings, who) {
			m.Pings = append(m.Pings, who)
		}
	}
	return nil
}

// ForgetNonces lets the few minutes pass in which Discord recognises a repeat.
func (s *Server) ForgetNonces() {
	defer s.change()()
	clear(s.nonces)
}

func (s *Server) createMessage(c *call, b messageBody) any {
	var needed int64 = discordgo.PermissionSendMessages
	if c.channel.isThread() {
		needed = discordgo.PermissionSendMessagesInThreads
	}
	m, nonce := Message{Author: c.bot, Files: c.files}, c.bot.ID+b.Nonce
	switch fault := b.apply(&m); {
	case !s.may(c.bot.ID, c.channel, needed):
		return forbidden
	case c.channel.isForum():
		return refuse(discordgo.ErrCodeCannotSendMessagesInVoiceChannel, "Cannot send messages in a non-text channel")
	case c.channel.Locked && c.channel.Archived:
		return archived
	case fault != nil:
		return fault
	}
	if first, repeated := s.nonces[nonce]; repeated && b.EnforceNonce {
		if in := s.channels[first.Channel]; in == nil || in.message(first.ID) == nil {
			return notFound(discordgo.ErrCodeUnknownMessage)
		}
		return s.messageJSON(first)
	}
	m.ID = s.newID()
	m = s.deliver(c.channel, m)
	if b.Nonce != "" {
		s.nonces[nonce] = m
	}
	return s.messageJSON(m)
}

func (s *Server) editMessage(c *call, b messageBody) any {
	switch {
	case c.channel.Archived:
		return archived
	case c.message.Author != c.bot:
		return forbidden
	}
	if fault := b.apply(c.message); fault != nil {
		return fault
	}
	c.message.Files, c.message.Edited = append(c.message.Files, c.files...), true
	s.broadcast("MESSAGE_UPDATE", c.channel, s.messageEvent(c.channel, *c.message))
	return s.messageJSON(*c.message)
}

// listMessages answers newest first, whichever way it pages.
func (s *Server) listMessages(c *call) any {
	if !s.may(c.bot.ID, c.channel, discordgo.PermissionReadMessageHistory) {
		return []object{}
	}
	number := func(id string) uint64 {
		n, _ := strconv.ParseUint(id, 10, 64)
		return n
	}
	after, before := number(c.FormValue("after")), number(c.FormValue("before"))
	page := slices.DeleteFunc(slices.Clone(c.channel.Messages), func(m Message) bool {
		return number(m.ID) <= after || before != 0 && number(m.ID) >= before
	})
	if c.FormValue("after") != "" {
		page = page[:c.limit(len(page))]
	}
	slices.Reverse(page)
	return objects(page[:c.limit(len(page))], s.messageJSON)
}
