package assistanttest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
)

// messageLimit is Discord's, in characters.
const messageLimit = 2000

var errGone = &chat.Failure{Outcome: chat.Gone, Err: errors.New("the thread or channel was deleted")}

// full is an account's adapter on a service with every ability.
type full struct{ *connection }

var _ interface {
	chat.Adapter
	chat.Arranger
	chat.Poster
	chat.Finder
	chat.Editor
	chat.Typist
	chat.Linker
	chat.Messenger
	chat.Downloader
	chat.Historian
} = full{}

// request takes a request through the service's faults. Its effect is given the
// room that it is addressed to, if any.
func (c *connection) request(ctx context.Context, r Request, effect func(*room)) error {
	var fault Fault
	c.world.change(func() {
		switch r.At = time.Now(); {
		case c.process.dead || ctx.Err() != nil:
		case c.outage:
			fault.Err = errOutage
		default:
			if c.requests = append(c.requests, r); c.faults != nil {
				fault = c.faults(r)
			}
		}
	})
	err := pause(ctx, fault.Delay)
	if r.Op == Show {
		c.showing.Lock()
	}
	c.world.change(func() {
		switch to := c.find(r.To); {
		case c.process.dead:
			err = context.Canceled
		case err != nil || fault.Err != nil && !fault.Lands:
		case r.To.Chat != "" && (to == nil || to.gone):
			err = errGone
		case utf8.RuneCountInString(r.Text) > messageLimit:
			err = Forbidden("the message is too long").Err
		default:
			effect(to)
		}
	})
	if r.Op == Show {
		c.showing.Unlock()
	}
	return cmp.Or(pause(ctx, fault.Lag), fault.Err, err)
}

func pause(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (*connection) Split(text string) []string {
	return markdown.Split(text, markdown.Discord, messageLimit-100)
}

func (c *connection) own(key, text string) Message {
	return Message{From: chat.User{ID: chat.UserID("bot/" + c.account.ID), Name: "justin"}, Account: c.account, Text: text, key: key}
}

// Send does not recognise a repeat by its key, so that every repeat shows.
func (c *connection) Send(ctx context.Context, out chat.Outgoing) (id chat.MessageID, err error) {
	err = c.request(ctx, Request{Op: Send, To: out.To, Text: out.Text}, func(r *room) {
		m := c.own(out.Key, out.Text)
		m.Mention, m.Buttons, m.File = out.Mention.ID, out.Buttons, out.File
		id = c.add(r, m).ID
	})
	return answer(id, err)
}

func (c *connection) Direct(ctx context.Context, user chat.UserID) (at chat.Address, err error) {
	err = c.request(ctx, Request{Op: Direct}, func(*room) { at = c.direct(c.account, user).Address })
	return answer(at, err)
}

// answer withholds what a failed request has done.
func answer[T any](value T, err error) (withheld T, _ error) {
	if err != nil {
		return withheld, err
	}
	return value, nil
}

// Find is held to all that it is told: the key, the text and the bounds of the search.
func (f full) Find(ctx context.Context, out chat.Outgoing, doubt chat.Doubt) (id chat.MessageID, err error) {
	err = f.request(ctx, Request{Op: Find, To: out.To, Text: out.Text}, func(r *room) {
		for _, m := range r.messages {
			if m.key == out.Key && !m.Deleted && (out.Text == "" || out.Text == m.Text) && m.serial > number(doubt.After) && !m.At.Before(doubt.Since) {
				id = m.ID
			}
		}
	})
	return answer(id, err)
}

func (f full) Edit(ctx context.Context, id chat.MessageID, out chat.Outgoing) error {
	return f.request(ctx, Request{Op: Edit, To: out.To, Text: out.Text}, func(r *room) {
		if m := r.message(id); m != nil && !m.Deleted {
			m.revise(out.Text)
			m.Buttons = out.Buttons
		}
	})
}

func (f full) Delete(ctx context.Context, at chat.Address, id chat.MessageID) error {
	return f.request(ctx, Request{Op: Delete, To: at}, func(r *room) {
		if m := r.message(id); m != nil {
			m.Deleted = true
		}
	})
}

func (f full) Typing(ctx context.Context, at chat.Address) error {
	return f.request(ctx, Request{Op: Typing, To: at}, func(*room) {})
}

func (f full) Link(at chat.Address) string {
	if at.Chat == "" {
		return ""
	}
	return fmt.Sprintf("https://%s.test/%s/%s", f.Name, at.Chat[1:], at.Thread)
}

func (f full) Download(ctx context.Context, file chat.Attachment) (body io.ReadCloser, err error) {
	err = f.request(ctx, Request{Op: Download}, func(*room) { body = io.NopCloser(bytes.NewReader(f.files[file.Ref])) })
	return answer(body, err)
}

func (f full) Earlier(ctx context.Context, at chat.Address, before chat.MessageID) (earlier []chat.Message, err error) {
	err = f.request(ctx, Request{Op: Earlier, To: at}, func(r *room) {
		for _, m := range r.messages {
			if (before == chat.Next || m.serial < number(before)) && !m.Deleted && (!m.Own() || m.Account == f.account) {
				earlier = append(earlier, f.incoming(r, m))
			}
		}
	})
	return answer(earlier, err)
}

func (f full) OpenPost(ctx context.Context, post chat.NewPost) (id chat.ThreadID, err error) {
	err = f.request(ctx, Request{Op: OpenPost, To: post.In, Text: post.Text}, func(in *room) {
		brief := f.own(post.Key, post.Text)
		r := f.thread(in, post.Title, brief.From.ID)
		r.key, r.Ticket, r.follower, r.statuses = post.Key, post.Ticket, post.Follow, []chat.Status{post.Status}
		f.add(r, brief)
		id = r.Thread
	})
	return answer(id, err)
}

func (f full) FindPost(ctx context.Context, post chat.NewPost, _ time.Time) (id chat.ThreadID, err error) {
	err = f.request(ctx, Request{Op: FindPost, To: post.In}, func(*room) {
		if i := slices.IndexFunc(f.rooms, func(r *room) bool { return r.key == post.Key && r.Chat == post.In.Chat && !r.gone }); i >= 0 {
			id = f.rooms[i].Thread
		}
	})
	return answer(id, err)
}

func (f full) Show(ctx context.Context, at chat.Address, look chat.Look) error {
	return f.request(ctx, Request{Op: Show, To: at, Text: string(look.Status)}, func(r *room) {
		r.statuses, r.archived, r.locked = []chat.Status{look.Status}, look.Status.Closed(), look.Locked
		if look.Title != "" {
			r.Title = look.Title
		}
	})
}
