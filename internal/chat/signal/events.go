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
	Timestamp int64
	Message   string
	Mentions  []mention
	Quote     *struct {
		AuthorNumber, AuthorUUID, Text string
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
	Attachments  []file
	RemoteDelete *struct{ Timestamp int64 }

	fields map[string]any // all of them, for content that has no place above
}

func (in *dataMessage) UnmarshalJSON(data []byte) error {
	type plain dataMessage
	return errors.Join(json.Unmarshal(data, (*plain)(in)), json.Unmarshal(data, &in.fields))
}

// noContent matches the fields that are read elsewhere, or that act on another message.
var noContent = lazy.Regexp(`^(quote|mentions|previews|attachments|textStyles|groupInfo|reaction|pollVote|pollTerminate|(un)?pinMessage|.*Delete)$`)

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

func (a *Adapter) store(ctx context.Context, link *uplink.Link, e envelope) error {
	in := e.DataMessage
	if e.EditMessage != nil {
		in = e.EditMessage.DataMessage
	}
	if in == nil || e.SourceNumber == a.number {
		return nil
	}
	// A message is known by its author and time, so nobody can edit another's.
	id := func(sent int64) chat.MessageID {
		return chat.MessageID(fmt.Sprintf("%s:%d", cmp.Or(e.SourceUUID, e.SourceNumber), sent))
	}
	listed := link.Layout().People
	m := a.read(e, in, listed)
	switch {
	case in.RemoteDelete != nil:
		return link.Deleted(ctx, m.Place.Address, id(in.RemoteDelete.Timestamp))
	case e.EditMessage != nil:
		m.ID = id(e.EditMessage.TargetSentTimestamp)
		return link.Edited(ctx, m)
	case in.GroupInfo != nil && in.GroupInfo.Type == "UPDATE" && slices.Contains(listed, m.Sender.ID): // which is how an invitation comes
		return a.accept(ctx, link, m.Place)
	case m.Text == "" && m.Files == nil: // a reaction, or a change to the group
		return nil
	}
	m.ID = id(in.Timestamp)
	return link.Take(ctx, m)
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
	text := in.Message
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
	m.Text = cmp.Or(m.Text, rich.Others(in.fields, noContent()))
	if quote := in.Quote; quote != nil {
		m.Quote = quote.Text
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
