package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const pageSize = 100

// FetchApplication returns the bot's application.
func (r *Client) FetchApplication(ctx context.Context) (app Application, err error) {
	err = r.Get(ctx, Urgent, "/applications/@me", &app)
	return app, err
}

// FetchMember fails for someone who is not in the server.
func (r *Client) FetchMember(ctx context.Context, p Pace, guild, who ID) (m Member, err error) {
	err = r.Get(ctx, p, GuildPath(guild)+"/members/"+who.String(), &m)
	return m, err
}

// OpenDM returns a person's DM channel, making it if need be.
func (r *Client) OpenDM(ctx context.Context, p Pace, user ID) (dm Channel, err error) {
	body := map[string]ID{"recipient_id": user}
	err = r.Do(ctx, Request{Method: http.MethodPost, Path: "/users/@me/channels", Body: body, Pace: p}, &dm)
	return dm, err
}

// Page returns up to a page of messages, oldest first.
func (r *Client) Page(ctx context.Context, p Pace, in ID, side string, of ID) ([]Message, error) {
	var page []Message
	err := r.Get(ctx, p, fmt.Sprintf("%s/messages?limit=%d&%s=%d", ChannelPath(in), pageSize, side, of), &page)
	slices.SortFunc(page, func(a, b Message) int { return cmp.Compare(a.ID, b.ID) })
	return page, err
}

// ReadAfter visits every message after a snowflake in order, until visit returns false.
func (r *Client) ReadAfter(ctx context.Context, p Pace, in, after ID, visit func(*Message) bool) error {
	for {
		page, err := r.Page(ctx, p, in, "after", after)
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

// ActiveThreads returns a server's threads that are not archived.
func (r *Client) ActiveThreads(ctx context.Context, p Pace, guild ID) ([]Channel, error) {
	var list threadList
	err := r.Get(ctx, p, GuildPath(guild)+"/threads/active", &list)
	return list.Threads, err
}

// ArchivedThreads returns a channel's threads that were archived since a time,
// from Discord's list of the "public" ones or that of the "private".
func (r *Client) ArchivedThreads(ctx context.Context, p Pace, parent ID, kind string, since time.Time) ([]Channel, error) {
	var found []Channel
	seen, before := map[ID]bool{}, ""
	for {
		var list threadList
		path := fmt.Sprintf("%s/threads/archived/%s?limit=%d%s", ChannelPath(parent), kind, pageSize, before)
		if err := r.Get(ctx, p, path, &list); err != nil {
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

// JoinedPrivateThreads returns a channel's private threads that the bot is in,
// and that were archived since a time. The list is in order of creation, so any
// page may hold one.
func (r *Client) JoinedPrivateThreads(ctx context.Context, p Pace, parent ID, since time.Time) (found []Channel, err error) {
	for before := ""; ; {
		var list threadList
		path := fmt.Sprintf("%s/users/@me/threads/archived/private?limit=%d%s", ChannelPath(parent), pageSize, before)
		if err := r.Get(ctx, p, path, &list); err != nil {
			return nil, err
		}
		if found = append(found, list.Threads...); !list.More || len(list.Threads) == 0 {
			return slices.DeleteFunc(found, func(c Channel) bool { return c.State.Since.Before(since) }), nil
		}
		before = "&before=" + found[len(found)-1].ID.String()
	}
}
