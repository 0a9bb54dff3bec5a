package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
	"justin/internal/retry"
)

const (
	// sinceMark holds the stamp before which every message is stored.
	sinceMark = "since"
	// overlap allows for events that Slack is still repeating, and for clocks.
	overlap  = 10 * time.Minute
	pageSize = 200
)

// store keeps messages, and that nothing has been missed up to a time.
func (s *session) store(ctx context.Context, upTo time.Time, messages ...chat.Message) error {
	s.since = max(s.since, stamp(upTo.Add(-overlap)))
	return s.link.Receive(ctx, messages, chat.Mark{Key: sinceMark, Value: s.since})
}

// catchUp stores what people wrote since the mark. A first run reads nothing.
func (s *session) catchUp(ctx context.Context) error {
	began := time.Now()
	ids, err := s.arrange(ctx)
	if err != nil {
		return err
	}
	if s.since, err = s.link.Mark(ctx, sinceMark); err != nil {
		return err
	}
	if s.since == "" {
		s.since, ids = stamp(began), nil
	}
	for _, id := range ids {
		missed, err := s.missed(ctx, id)
		// One unreadable chat must not keep the rest offline.
		if _, malformed := errors.AsType[*json.UnmarshalTypeError](err); malformed || err != nil && !chat.Transient(err) {
			err = s.link.Warn(ctx, fmt.Sprintf("I cannot catch up on the Slack chat %s (%v).", id, err))
		}
		if err == nil && missed != nil {
			err = s.link.Receive(ctx, missed)
		}
		if err != nil {
			return err
		}
	}
	return s.store(ctx, began)
}

// missed finds replies by way of their thread's first message, since history
// lists no others. It reads at least a page, to see older threads.
func (s *session) missed(ctx context.Context, id chat.ChatID) (missed []chat.Message, err error) {
	found, err := s.history(ctx, chat.Address{Chat: id}, "", func(page []message) bool {
		return len(page) > 0 && page[len(page)-1].TS <= s.since
	})
	if err != nil {
		return nil, err
	}
	for _, first := range found {
		if first.LatestReply > s.since {
			replies, err := s.history(ctx, chat.Address{Chat: id, Thread: chat.ThreadID(first.TS)}, s.since, nil)
			if err != nil && !errors.Is(err, apiError("thread_not_found")) {
				return nil, err
			}
			found = append(found, replies...)
		}
	}
	for _, m := range inOrder(found) {
		if m.TS > s.since && m.byPerson() {
			missed = append(missed, s.read(ctx, id, m))
		}
	}
	return missed, nil
}

func inOrder(messages []message) []message {
	slices.SortFunc(messages, func(a, b message) int { return cmp.Compare(a.TS, b.TS) })
	return slices.CompactFunc(messages, func(a, b message) bool { return a.TS == b.TS })
}

// history reads a chat or a thread back to oldest, or until a page is enough.
func (a *Adapter) history(ctx context.Context, at chat.Address, oldest string, enough func([]message) bool) ([]message, error) {
	method := "conversations.history"
	if at.Thread != "" {
		method = "conversations.replies"
	}
	list, err := a.pages(ctx, method, params{Channel: at.Chat, TS: string(at.Thread), Oldest: oldest, WithMetadata: 1}, enough)
	return list.Messages, err
}

// listing is what a method gives page by page.
type listing struct {
	Messages []message
	Channels []channel
	More     struct {
		Cursor string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// pages waits out rate limits, so that a long catch-up never starts over.
func (a *Adapter) pages(ctx context.Context, method string, query params, enough func([]message) bool) (all listing, err error) {
	query.Limit = pageSize
	for {
		if err := a.reads.Wait(ctx); err != nil {
			return listing{}, err
		}
		var page listing
		err := a.call(ctx, method, query, &page)
		if _, wait := chat.Classify(err); uplink.HasStatus(err, http.StatusTooManyRequests) && retry.Sleep(ctx, wait) == nil {
			continue
		} else if err != nil {
			return listing{}, err
		}
		all.Messages, all.Channels = append(all.Messages, page.Messages...), append(all.Channels, page.Channels...)
		if query.Cursor = page.More.Cursor; page.More.Cursor == "" || enough != nil && enough(page.Messages) {
			return all, nil
		}
	}
}

// Find implements [chat.Finder]. An upload can carry no key, so it is known by
// its file and its time.
func (a *Adapter) Find(ctx context.Context, out chat.Outgoing, doubt chat.Doubt) (chat.MessageID, error) {
	found, err := a.history(ctx, out.To, stamp(doubt.Since.Add(-overlap)), nil)
	self := a.self.Load()
	for _, m := range found {
		if m.Metadata.Type == keyEvent && m.Metadata.Payload["key"] == out.Key {
			return chat.MessageID(m.TS), nil
		}
		if out.File == nil || self == nil || m.User != self.UserID || m.TS < stamp(doubt.Since.Add(-5*time.Second)) {
			continue
		}
		for _, f := range m.Files {
			if f.Title == out.File.Name && f.Size == int64(len(out.File.Data)) && chat.MessageID(f.ID) != doubt.After {
				return chat.MessageID(f.ID), nil
			}
		}
	}
	return "", err
}

// Earlier implements [chat.Historian].
func (a *Adapter) Earlier(ctx context.Context, at chat.Address, before chat.MessageID) (earlier []chat.Message, err error) {
	self := a.self.Load()
	if at.Thread == "" || self == nil {
		return nil, nil
	}
	found, err := a.history(ctx, at, "", nil)
	found = slices.DeleteFunc(inOrder(found), func(m message) bool {
		return m.TS >= string(before) || m.User != self.UserID && !m.byPerson()
	})
	for i, in := range found {
		if opens := in.TS == string(at.Thread); opens || i >= len(found)-100 {
			m := a.read(ctx, at.Chat, in)
			m.Place.Thread, m.Opens, m.Own = at.Thread, opens, in.User == self.UserID
			earlier = append(earlier, m)
		}
	}
	return earlier, err
}
