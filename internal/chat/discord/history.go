package discord

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/rich"
)

const (
	// clockMargin widens a search by as much as the two clocks may differ.
	clockMargin = api.ClockTolerance + time.Second
	// nonceWindow is a cautious reading of Discord's "a few minutes".
	nonceWindow = time.Minute
)

// convert turns a message into the form that the sink takes.
func (a *Adapter) convert(m *api.Message, place chat.Place) chat.Message {
	self := a.directory.Bot()
	out := chat.Message{
		ID: chat.MessageID(m.ID.String()), Place: place, Sender: m.Author.Person(m.Member.Roles),
		Text: m.Words(), Files: attachments(m), At: m.ID.Time(), Opens: m.ID == api.ParseID(place.Thread), Own: m.Author.ID == self,
	}
	addressed := func(mention string) {
		out.Mentioned = true
		if rest, ok := strings.CutPrefix(out.Text, mention); ok && strings.TrimSpace(rest) != "" {
			out.Text = strings.TrimSpace(rest)
		}
	}
	for _, u := range m.Mentions {
		mention := "<@" + u.ID.String() + ">"
		if u.ID == self {
			addressed(mention)
		}
		out.Text = strings.ReplaceAll(out.Text, mention, "@"+u.Person(nil).Name)
	}
	// Discord's picker offers the bot's role under the same name as the bot.
	for _, r := range a.directory.Guild(api.ParseID(place.Space)).Roles {
		if r.Tags.Bot == self && slices.Contains(m.MentionRoles, r.ID) {
			addressed("<@&" + r.ID.String() + ">")
		}
	}
	if to := m.RepliesTo; to != nil {
		out.Quote, out.QuotedFiles = to.Quotable(), attachments(to)
		if to.Author.ID == self {
			out.Mentioned = true
		} else {
			out.Quoted = chat.UserID(to.Author.ID.String())
		}
	}
	out.Quote = rich.Lines(out.Quote, m.Forwarded())
	rich.Fill(&out)
	return out
}

func attachments(m *api.Message) (files []chat.Attachment) {
	for _, f := range m.Files() {
		files = append(files, chat.Attachment{Name: f.Filename, Type: f.ContentType, Size: int64(f.Size), Ref: fmt.Sprintf("%d/%d/%s", m.Channel, m.ID, f.ID)})
	}
	return files
}

// Find implements [chat.Finder].
func (a *Adapter) Find(ctx context.Context, out chat.Outgoing, doubt chat.Doubt) (chat.MessageID, error) {
	text := normalized(compose(out).Content)
	found, err := a.findOwn(ctx, out.To, doubt, func(m *api.Message) bool {
		opensTicket := m.ID == m.Channel || strings.HasPrefix(m.Content, statusPrefix)
		return !opensTicket && (len(m.Attachments) > 0) == (out.File != nil) && (out.Text == "" || normalized(m.Content) == text)
	})
	if found == 0 {
		return "", err
	}
	return chat.MessageID(found.String()), nil
}

// findOwn returns the bot's first message within the doubt's bounds that matches.
func (a *Adapter) findOwn(ctx context.Context, at chat.Address, doubt chat.Doubt, match func(*api.Message) bool) (found api.ID, err error) {
	self := a.directory.Bot()
	after := max(api.ParseID(doubt.After), a.rest.IDAt(doubt.Since.Add(-clockMargin)))
	err = a.rest.ReadAfter(ctx, api.Urgent, api.Target(at), after, func(m *api.Message) bool {
		if m.By(self) && match(m) {
			found = m.ID
		}
		return found == 0
	})
	// Without the permission, history is empty rather than refused. Then only
	// the nonce makes another attempt safe.
	if found == 0 && err == nil && time.Since(doubt.Since) > nonceWindow {
		if c, _ := a.directory.Channel(api.ParseID(at.Chat)); a.directory.Lacks(c, api.ReadHistory) != 0 {
			return 0, api.Permanent("cannot tell whether a message arrived: %s", api.Grant(api.ReadHistory, c))
		}
	}
	return found, a.explain(err, at)
}

// normalized is what Discord leaves of a text for certain.
func normalized(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.So) {
			return r
		}
		return -1
	}, text)
}

// Earlier implements [chat.Historian].
func (a *Adapter) Earlier(ctx context.Context, at chat.Address, before chat.MessageID) ([]chat.Message, error) {
	c, err := a.directory.LookUp(ctx, api.Urgent, api.Target(at))
	if err != nil {
		return nil, err
	}
	page, err := a.rest.Page(ctx, api.Urgent, c.ID, "before", cmp.Or(api.ParseID(before), a.rest.IDAt(time.Now().Add(clockMargin))))
	if err != nil {
		return nil, err
	}
	place := a.directory.Place(c)
	if c.IsThread() && c.ID != api.ParseID(before) && (len(page) == 0 || page[0].ID != c.ID) {
		// Outside a forum, the opening message is in the thread's parent.
		in := c.Parent
		if place.Kind == chat.Forum {
			in = c.ID
		}
		var opening api.Message
		if err := a.rest.Get(ctx, api.Urgent, api.MessagePath(in, c.ID), &opening); chat.Transient(err) {
			return nil, err
		}
		page = slices.Insert(page, 0, opening)
	}
	var earlier []chat.Message
	for i := range page {
		if m := &page[i]; m.ByPerson() || m.By(a.directory.Bot()) {
			earlier = append(earlier, a.convert(m, place))
		}
	}
	return earlier, nil
}

// Download implements [chat.Downloader]. A file's URL is signed and expires,
// so it is not stored but read from its message.
func (a *Adapter) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	var in, on, which api.ID
	if _, err := fmt.Sscanf(file.Ref, "%d/%d/%d", &in, &on, &which); err != nil {
		return nil, api.Permanent("%q is not a file on Discord", file.Name)
	}
	var m api.Message
	if err := a.rest.Get(ctx, api.Urgent, api.MessagePath(in, on), &m); err != nil {
		return nil, err
	}
	files := m.Files()
	i := slices.IndexFunc(files, func(f discordgo.MessageAttachment) bool { return f.ID == which.String() })
	if i < 0 {
		return nil, api.Permanent("%q has been removed from its message", file.Name)
	}
	return a.rest.Download(ctx, files[i].URL)
}
