package signal

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/rich"
	"justin/internal/chat/uplink"
	"justin/internal/lazy"
)

const (
	silence    = 45 * time.Second // three of the daemon's keep-alives
	eventLimit = 4 << 20
)

// Run implements [chat.Adapter].
func (a *Adapter) Run(ctx context.Context, sink chat.Sink) error {
	return a.Keep(ctx, sink, a.lookUp, a.session)
}

func (a *Adapter) session(ctx context.Context, link *uplink.Link) error {
	// This comes first because opening the stream sets waiting messages flowing.
	if err := link.Arrange(ctx); err != nil {
		return err
	}
	streaming, hangUp := context.WithCancel(ctx)
	defer hangUp()
	watchdog := time.AfterFunc(silence, hangUp)
	defer watchdog.Stop()
	stream, err := a.events.Open(streaming, uplink.Request{URL: a.api.URL + "/api/v1/events?account=" + url.QueryEscape(a.number)})
	if err != nil {
		return classify(err)
	}
	defer stream.Close()
	link.Online()

	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, eventLimit)
	for lines.Scan() {
		watchdog.Stop()
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			if err := a.hold(ctx, link, data); err != nil {
				return err
			}
		}
		watchdog.Reset(silence)
	}
	return fmt.Errorf("signal-cli's events stopped: %w", cmp.Or(lines.Err(), io.EOF))
}

// hold returns once an event is stored. The stream stays open meanwhile, since
// closing it would lose whatever the daemon has written after this event.
func (a *Adapter) hold(ctx context.Context, link *uplink.Link, data []byte) error {
	var event struct{ Envelope envelope }
	if err := json.Unmarshal(data, &event); err != nil {
		slog.Warn("an event from signal-cli was unreadable", "account", a.Account, "error", err)
		return nil
	}
	stalled := false
	err := uplink.Retry(ctx, func() error { return a.store(ctx, link, event.Envelope) }, func(err error) {
		stalled = true
		link.Offline(err)
	})
	if stalled && err == nil {
		link.Online()
	}
	return err
}

type envelope struct {
	SourceNumber, SourceUUID, SourceName string
	DataMessage                          *dataMessage
	EditMessage                          *struct {
		TargetSentTimestamp int64
		DataMessage         *dataMessage
	}
}

type dataMessage struct {
	Timestamp  int64
	Message    string
	Mentions   []mention
	TextStyles []style
	Quote      *struct {
		AuthorNumber, AuthorUUID, Text string
		TextStyles                     []style
		Attachments                    []struct {
			Filename, ContentType string
			Thumbnail             *file // all that a quote carries of a picture
		}
	}
	GroupInfo *struct {
		GroupID   chat.ChatID
		GroupName string
		Type      string
	}
	Attachments   []file
	RemoteDelete  *struct{ Timestamp int64 }
	StoryContext  *struct{}
	PollTerminate *struct{ TargetSentTimestamp int64 }
	PollVote      *struct {
		AuthorNumber, AuthorUUID string // the poll's
		TargetSentTimestamp      int64
		OptionIndexes            []int
	}

	fields map[string]any // all of them, for content that has no place above
}

func (in *dataMessage) UnmarshalJSON(data []byte) error {
	type plain dataMessage
	return errors.Join(json.Unmarshal(data, (*plain)(in)), json.Unmarshal(data, &in.fields))
}

// noContent matches the fields that are read elsewhere, or that act on another message.
var noContent = lazy.Regexp(`^(quote|mentions|previews|attachments|textStyles|groupInfo|storyContext|reaction|pollVote|pollTerminate|(un)?pinMessage|.*Delete)$`)

type file struct {
	ID, Filename, ContentType string
	Size                      int64
}

func (f file) attachment() chat.Attachment {
	return chat.Attachment{Name: cmp.Or(f.Filename, f.ID), Type: f.ContentType, Size: f.Size, Ref: f.ID}
}

type mention struct {
	Number, UUID string
	Start        int
}

type style struct {
	Style         string
	Start, Length int
}

// styled keeps the one style that changes what a text means.
func styled(text string, styles []style) string {
	var spans []rich.Span
	for _, s := range styles {
		if s.Style == "STRIKETHROUGH" {
			spans = append(spans, rich.Struck(s.Start, s.Length))
		}
	}
	return rich.Marked(text, spans)
}

// messageID is made of a message's author and time, so nobody can edit another's.
func messageID(uuid, number string, sent int64) chat.MessageID {
	return chat.MessageID(fmt.Sprintf("%s:%d", cmp.Or(uuid, number), sent))
}

func (a *Adapter) store(ctx context.Context, link *uplink.Link, e envelope) error {
	in := e.DataMessage
	if e.EditMessage != nil {
		in = e.EditMessage.DataMessage
	}
	if in == nil || e.SourceNumber == a.number {
		return nil
	}
	id := func(sent int64) chat.MessageID { return messageID(e.SourceUUID, e.SourceNumber, sent) }
	listed := link.Layout().People
	m := a.read(e, in, listed)
	m.ID = id(in.Timestamp)
	switch vote := in.PollVote; {
	case in.RemoteDelete != nil:
		first, err := original(ctx, link, id(in.RemoteDelete.Timestamp))
		if err != nil {
			return err
		}
		return link.Deleted(ctx, m.Place.Address, first)
	case e.EditMessage != nil:
		return edited(ctx, link, m, id(e.EditMessage.TargetSentTimestamp))
	case vote != nil:
		m.About, m.Text = messageID(vote.AuthorUUID, vote.AuthorNumber, vote.TargetSentTimestamp), ""
		for _, i := range vote.OptionIndexes {
			m.Text = rich.Lines(m.Text, fmt.Sprintf("(voted for option %d)", i+1))
		}
		m.Text = cmp.Or(m.Text, "(took back their vote)")
	case in.PollTerminate != nil:
		m.About, m.Text = id(in.PollTerminate.TargetSentTimestamp), "(closed the poll)"
	case in.GroupInfo != nil && in.GroupInfo.Type == "UPDATE" && slices.Contains(listed, m.Sender.ID): // which is how an invitation comes
		return a.accept(ctx, link, m.Place)
	case m.Text == "" && m.Files == nil: // a reaction, or a change to the group
		return nil
	}
	return link.Take(ctx, m)
}

// revisionMark begins the key under which an edit's ID leads to that of its
// message, since a later edit or deletion names only the last edit.
const revisionMark = "revision:"

func original(ctx context.Context, link *uplink.Link, id chat.MessageID) (chat.MessageID, error) {
	first, err := link.Mark(ctx, revisionMark+string(id))
	return cmp.Or(chat.MessageID(first), id), err
}

func edited(ctx context.Context, link *uplink.Link, m chat.Message, replaced chat.MessageID) (err error) {
	key := revisionMark + string(m.ID)
	if m.ID, err = original(ctx, link, replaced); err != nil {
		return err
	}
	if err := link.Edited(ctx, m); err != nil || !slices.Contains(link.Layout().People, m.Sender.ID) { // so that strangers fill no journal
		return err
	}
	return link.Receive(ctx, nil, chat.Mark{Key: revisionMark + string(replaced)}, chat.Mark{Key: key, Value: string(m.ID)})
}

func (a *Adapter) read(e envelope, in *dataMessage, listed []chat.UserID) chat.Message {
	m := chat.Message{
		Sender: chat.User{ID: identify(listed, e.SourceNumber, e.SourceUUID), Name: e.SourceName},
		At:     time.UnixMilli(in.Timestamp),
	}
	m.Place = chat.Place{Address: chat.Address{Account: a.Account, Chat: chat.ChatID(m.Sender.ID)}, Kind: chat.Direct}
	if group := in.GroupInfo; group != nil {
		m.Place.Chat, m.Place.Kind, m.Place.Name = group.GroupID, chat.Channel, group.GroupName
	}
	text := styled(in.Message, in.TextStyles)
	for _, who := range slices.SortedFunc(slices.Values(in.Mentions), func(x, y mention) int { return x.Start - y.Start }) {
		name := "@" + cmp.Or(who.Number, who.UUID)
		if who.Number == a.number {
			name, m.Mentioned = "", true
		}
		text = strings.Replace(text, placeholder, name, 1)
	}
	if m.Text = strings.TrimSpace(text); m.Text == "" && m.Mentioned {
		m.Text = "@" + a.number
	}
	m.Text = rich.Lines(m.Text, rich.Others(in.fields, noContent()))
	if in.StoryContext != nil {
		m.Quote = rich.Note("story", "")
	}
	if quote := in.Quote; quote != nil {
		m.Quote = styled(quote.Text, quote.TextStyles)
		for _, f := range quote.Attachments {
			if f.Thumbnail != nil {
				m.QuotedFiles = append(m.QuotedFiles, f.Thumbnail.attachment())
			} else {
				m.Quote = rich.Lines(m.Quote, rich.Note("file "+cmp.Or(f.Filename, f.ContentType), ""))
			}
		}
		if quote.AuthorNumber == a.number {
			m.Mentioned = true
		} else {
			m.Quoted = identify(listed, quote.AuthorNumber, quote.AuthorUUID)
		}
	}
	for _, f := range in.Attachments {
		m.Files = append(m.Files, f.attachment())
	}
	return m
}

func identify(listed []chat.UserID, number, uuid string) chat.UserID {
	for _, id := range listed {
		if id != "" && (string(id) == number || strings.EqualFold(string(id), uuid)) {
			return id
		}
	}
	return chat.UserID(cmp.Or(uuid, number))
}
