package discord

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
)

// markPrivate holds the channels in which a private thread has been seen.
const markPrivate = "private"

// privacy names one of Discord's lists of archived threads.
type privacy string

const (
	public  privacy = "public"
	private privacy = "private"
)

func (c channel) isPrivateThread() bool { return c.Type == discordgo.ChannelTypeGuildPrivateThread }

func (c channel) holdsPrivateThreads() bool { return c.Type == discordgo.ChannelTypeGuildText }

// archivedThreads returns a channel's threads of one kind that were archived since a time.
func (a *Adapter) archivedThreads(ctx context.Context, p pace, parent id, kind privacy, since time.Time) ([]channel, error) {
	var found []channel
	seen, before := map[id]bool{}, ""
	for {
		var list threadList
		path := fmt.Sprintf("%s/threads/archived/%s?limit=%d%s", channelPath(parent), kind, pageSize, before)
		if err := a.rest.get(ctx, p, path, &list); err != nil {
			return nil, err
		}
		had := len(found)
		for _, c := range list.Threads {
			if c.State.Since.Before(since) {
				return found, nil
			}
			if !seen[c.ID] {
				seen[c.ID], found = true, append(found, c)
			}
		}
		if !list.More || len(list.Threads) == 0 {
			return found, nil
		}
		// Pages overlap, or threads archived at one instant would be skipped.
		edge := list.Threads[len(list.Threads)-1].State.Since
		if len(found) > had {
			edge = edge.Add(time.Millisecond)
		}
		before = "&before=" + url.QueryEscape(edge.UTC().Format(time.RFC3339Nano))
	}
}

// archivedPrivateThreads returns those of a channel that were archived since a
// time. Without Manage Threads, the bot sees only the ones that it has joined.
func (a *Adapter) archivedPrivateThreads(ctx context.Context, p pace, parent channel, since time.Time) ([]channel, error) {
	if a.directory.lacks(parent, manageThreads) == 0 {
		return a.archivedThreads(ctx, p, parent.ID, private, since)
	}
	// This list is in order of creation, so any page may hold one.
	var found []channel
	for before := ""; ; {
		var list threadList
		path := fmt.Sprintf("%s/users/@me/threads/archived/private?limit=%d%s", channelPath(parent.ID), pageSize, before)
		if err := a.rest.get(ctx, p, path, &list); err != nil {
			return nil, err
		}
		for _, c := range list.Threads {
			if !c.State.Since.Before(since) {
				found = append(found, c)
			}
		}
		if !list.More || len(list.Threads) == 0 {
			return found, nil
		}
		before = "&before=" + list.Threads[len(list.Threads)-1].ID.String()
	}
}

// notePrivate remembers the parents of the private threads among some channels.
// Most servers have none, and are then spared a request for each channel.
func (s *session) notePrivate(ctx context.Context, channels ...channel) {
	if !slices.ContainsFunc(channels, channel.isPrivateThread) {
		return
	}
	s.noting.Lock()
	defer s.noting.Unlock()
	s.insist(ctx, func() error {
		parents := map[id]bool{}
		if err := s.load(ctx, markPrivate, &parents); err != nil {
			return err
		}
		known := len(parents)
		for _, c := range channels {
			if c.isPrivateThread() {
				parents[c.Parent] = true
			}
		}
		if len(parents) == known {
			return nil
		}
		return s.sink.Receive(ctx, nil, mark(markPrivate, parents))
	})
}
