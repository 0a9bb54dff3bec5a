package discord

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

const (
	pageSize = 100
	// clockMargin widens a search by as much as the two clocks may differ.
	clockMargin = clockTolerance + time.Second
	// nonceWindow is a cautious reading of Discord's "a few minutes".
	nonceWindow = time.Minute
)

// convert turns a message into the form that the sink takes.
func (a *Adapter) convert(m *message, place chat.Place) chat.Message {
	self := a.directory.bot()
	out := chat.Message{
		ID: chat.MessageID(m.ID.String()), Place: place, Sender: m.Author.person(m.Member.Roles),
		Text: m.Content, At: m.ID.time(), Opens: m.ID == parseID(place.Thread), Own: m.Author.ID == self,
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
		out.Text = strings.ReplaceAll(out.Text, mention, "@"+u.person(nil).Name)
	}
	if len(m.MentionRoles) > 0 {
		// Discord's picker offers the bot's role under the same name as the bot.
		for _, r := range a.directory.guild(parseID(place.Space)).Roles {
			if r.Tags.Bot == self && slices.Contains(m.MentionRoles, r.ID) {
				addressed("<@&" + r.ID.String() + ">")
			}
		}
	}
	if to := m.RepliesTo; to != nil {
		out.Quote = to.quotable()
		if to.Author.ID == self {
			out.Mentioned = true
		} else {
			out.Quoted = chat.UserID(to.Author.ID.String())
		}
	}
	for _, f := range m.Forwards {
		out.Quote = strings.TrimSpace(out.Quote + "\n" + f.Message.quotable())
	}
	for _, f := range m.files() {
		out.Files = append(out.Files, chat.Attachment{Name: f.Name, Type: f.Type, Size: f.Size, Ref: fmt.Sprintf("%d/%d/%d", m.Channel, m.ID, f.ID)})
	}
	return out
}

// page returns up to a page of messages, oldest first.
func (a *Adapter) page(ctx context.Context, p pace, in id, side string, of id) ([]message, error) {
	var page []message
	err := a.rest.get(ctx, p, fmt.Sprintf("%s/messages?limit=%d&%s=%d", channelPath(in), pageSize, side, of), &page)
	slices.SortFunc(page, func(a, b message) int { return cmp.Compare(a.ID, b.ID) })
	return page, err
}

// readAfter visits every message after a snowflake in order, until visit returns false.
func (a *Adapter) readAfter(ctx context.Context, p pace, in, after id, visit func(*message) bool) error {
	for {
		page, err := a.page(ctx, p, in, "after", after)
		if err != nil {
			return err
		}
		for i := range page {
			if page[i].ID > after && !visit(&page[i]) {
				return nil
			}
		}
		if len(page) < pageSize {
			return nil
		}
		after = page[len(page)-1].ID
	}
}

// Find implements [chat.Finder].
func (a *Adapter) Find(ctx context.Context, out chat.Outgoing, doubt chat.Doubt) (chat.MessageID, error) {
	text := essence(compose(out).Content)
	found, err := a.findOwn(ctx, out.To, doubt, func(m *message) bool {
		opensTicket := m.ID == m.Channel || strings.HasPrefix(m.Content, statusPrefix)
		return !opensTicket && (len(m.Attachments) > 0) == (out.File != nil) && (out.Text == "" || essence(m.Content) == text)
	})
	if found == 0 {
		return "", err
	}
	return chat.MessageID(found.String()), nil
}

// findOwn returns the bot's first message within the doubt's bounds that matches.
func (a *Adapter) findOwn(ctx context.Context, at chat.Address, doubt chat.Doubt, match func(*message) bool) (found id, err error) {
	self := a.directory.bot()
	after := max(parseID(doubt.After), a.rest.idAt(doubt.Since.Add(-clockMargin)))
	err = a.readAfter(ctx, urgent, target(at), after, func(m *message) bool {
		if m.by(self) && match(m) {
			found = m.ID
		}
		return found == 0
	})
	// Without the permission, history is empty rather than refused. Then only
	// the nonce makes another attempt safe.
	if found == 0 && err == nil && time.Since(doubt.Since) > nonceWindow {
		if c, _ := a.directory.channel(parseID(at.Chat)); a.directory.lacks(c, readHistory) != 0 {
			return 0, permanent("cannot tell whether a message arrived: %s", grant(readHistory, c))
		}
	}
	return found, a.explain(err, at)
}

// essence is what Discord leaves of a text for certain.
func essence(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.So) {
			return r
		}
		return -1
	}, text)
}

// Earlier implements [chat.Historian].
func (a *Adapter) Earlier(ctx context.Context, at chat.Address, before chat.MessageID) ([]chat.Message, error) {
	c, err := a.lookUp(ctx, urgent, target(at))
	if err != nil {
		return nil, err
	}
	page, err := a.page(ctx, urgent, c.ID, "before", cmp.Or(parseID(before), a.rest.idAt(time.Now().Add(clockMargin))))
	if err != nil {
		return nil, err
	}
	place := a.directory.place(c)
	if c.isThread() && c.ID != parseID(before) && (len(page) == 0 || page[0].ID != c.ID) {
		// Outside a forum, the opening message is in the thread's parent.
		in := c.Parent
		if place.Kind == chat.Forum {
			in = c.ID
		}
		var opening message
		if err := a.rest.get(ctx, urgent, messagePath(in, c.ID), &opening); chat.Transient(err) {
			return nil, err
		}
		page = slices.Insert(page, 0, opening)
	}
	var earlier []chat.Message
	for i := range page {
		if m := &page[i]; m.byPerson() || m.by(a.directory.bot()) {
			earlier = append(earlier, a.convert(m, place))
		}
	}
	return earlier, nil
}

// Download implements [chat.Downloader]. A file's URL is signed and expires,
// so it is not stored but read from its message.
func (a *Adapter) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	var in, on, which id
	if _, err := fmt.Sscanf(file.Ref, "%d/%d/%d", &in, &on, &which); err != nil {
		return nil, permanent("%q is not a file on Discord", file.Name)
	}
	var m message
	if err := a.rest.get(ctx, urgent, messagePath(in, on), &m); err != nil {
		return nil, err
	}
	files := m.files()
	i := slices.IndexFunc(files, func(f attachment) bool { return f.ID == which })
	if i < 0 {
		return nil, permanent("%q has been removed from its message", file.Name)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, files[i].URL, nil)
	if err != nil {
		return nil, uplink.WithoutURL(err)
	}
	response, err := a.config.Client.Do(req)
	if err != nil {
		return nil, uplink.Unanswered("Discord", err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, (&apiError{status: response.StatusCode}).failure(0)
	}
	return response.Body, nil
}
