package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"justin/internal/chat"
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
	found, err := s.pages(ctx, chat.Address{Chat: id}, "", func(page []slack.Message) bool {
		return len(page) > 0 && page[len(page)-1].Timestamp <= s.since
	})
	if err != nil {
		return nil, err
	}
	for _, first := range found {
		if first.LatestReply > s.since {
			replies, err := s.pages(ctx, chat.Address{Chat: id, Thread: chat.ThreadID(first.Timestamp)}, s.since, nil)
			if err != nil && code(err) != "thread_not_found" {
				return nil, err
			}
			found = append(found, replies...)
		}
	}
	for _, m := range inOrder(found) {
		if m.Timestamp > s.since && byPerson(&m.Msg) {
			missed = append(missed, s.read(ctx, id, &m.Msg))
		}
	}
	return missed, nil
}

func inOrder(messages []slack.Message) []slack.Message {
	slices.SortFunc(messages, func(a, b slack.Message) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return slices.CompactFunc(messages, func(a, b slack.Message) bool { return a.Timestamp == b.Timestamp })
}

// pages reads a chat or a thread back to oldest, or until a page is enough. It
// waits out rate limits, so that a long catch-up never starts over.
func (a *Adapter) pages(ctx context.Context, at chat.Address, oldest string, enough func([]slack.Message) bool) (all []slack.Message, err error) {
	for cursor := ""; ; {
		if err := a.reads.Wait(ctx); err != nil {
			return nil, err
		}
		page, next, err := a.page(ctx, at, oldest, cursor)
		if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
			if err = retry.Sleep(ctx, limit.RetryAfter); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, classify(err)
		}
		all, cursor = append(all, page...), next
		if cursor == "" || enough != nil && enough(page) {
			return all, nil
		}
	}
}

func (a *Adapter) page(ctx context.Context, at chat.Address, oldest, cursor string) (page []slack.Message, next string, err error) {
	if at.Thread != "" {
		page, _, next, err = a.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
			ChannelID: string(at.Chat), Timestamp: string(at.Thread), Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
		})
		return page, next, err
	}
	history, err := a.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
		ChannelID: string(at.Chat), Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", err
	}
	return history.Messages, history.ResponseMetaData.NextCursor, nil
}

// Find implements [chat.Finder]. An upload can carry no key, so it is known by
// its file and its time.
func (a *Adapter) Find(ctx context.Context, out chat.Outgoing, doubt chat.Doubt) (chat.MessageID, error) {
	found, err := a.pages(ctx, out.To, stamp(doubt.Since.Add(-overlap)), nil)
	self := a.self.Load()
	for _, m := range found {
		if m.Metadata.EventType == keyEvent && m.Metadata.EventPayload["key"] == out.Key {
			return chat.MessageID(m.Timestamp), nil
		}
		if out.File == nil || self == nil || m.User != self.UserID || m.Timestamp < stamp(doubt.Since.Add(-5*time.Second)) {
			continue
		}
		for _, f := range m.Files {
			if f.Title == out.File.Name && f.Size == len(out.File.Data) && chat.MessageID(f.ID) != doubt.After {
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
	found, err := a.pages(ctx, at, "", nil)
	found = slices.DeleteFunc(inOrder(found), func(m slack.Message) bool {
		return m.Timestamp >= string(before) || m.User != self.UserID && !byPerson(&m.Msg)
	})
	for i, in := range found {
		if opens := in.Timestamp == string(at.Thread); opens || i >= len(found)-100 {
			m := a.read(ctx, at.Chat, &in.Msg)
			m.Place.Thread, m.Opens, m.Own = at.Thread, opens, in.User == self.UserID
			earlier = append(earlier, m)
		}
	}
	return earlier, err
}
