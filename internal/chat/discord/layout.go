package discord

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/setup"
)

// scope is what set-up has worked out for the other goroutines. It is never changed.
type scope struct {
	wanted   map[api.ID]bool // the channels that the layout names
	forums   map[api.ID]bool // those of them that are bound forums
	people   []api.ID        // the owner first
	webhooks []chat.UserID
	commands []chat.CommandSpec
}

// arrange brings the server in line with the layout, and tells the sink what there is.
func (s *session) arrange(ctx context.Context) error {
	layout, stored := s.sink.Layout(), mark(markChannels, s.setup.Bindings)
	result, err := s.setup.Provision(ctx, s.application, layout)
	if now := mark(markChannels, s.setup.Bindings); now != stored {
		s.store(ctx, now)
	}
	if err == nil {
		s.publish(ctx, layout, result)
		s.retryArranging(result.Unfinished)
	}
	return err
}

func (s *session) arrangeAgain(ctx context.Context) {
	if err := s.arrange(ctx); err != nil && ctx.Err() == nil {
		s.log.Warn("cannot set up the server yet", "error", err)
		s.retryArranging(true)
	}
}

func (s *session) retryArranging(needed bool) {
	if !needed {
		s.retries = 0
		return
	}
	// Not at once: a channel that was made after all needs time to be announced.
	time.AfterFunc(slowly.Delay(s.retries), s.Rearrange)
	s.retries++
}

// publish tells the sink what has changed since the last pass on this connection.
func (s *session) publish(ctx context.Context, layout chat.Layout, result *setup.Result) {
	now := &scope{wanted: map[api.ID]bool{}, forums: map[api.ID]bool{}, people: result.People, webhooks: layout.Webhooks, commands: layout.Commands}
	found := chat.Surroundings{Owner: s.application.OwningUser().Person(nil), Channels: map[string]chat.Place{}, Problems: result.Hidden}
	for _, want := range layout.Channels {
		if c, ok := result.Found[want.Ref]; ok {
			found.Channels[want.Ref] = s.directory.Place(c)
			now.wanted[c.ID] = true
			if c.IsThread() {
				now.wanted[c.Parent] = true
			}
			if want.Bound && c.IsForum() {
				now.forums[c.ID] = true
			}
		} else if setup.RefID(want.Ref) == 0 {
			found.Unknown = append(found.Unknown, want.Ref)
		}
	}
	if !reflect.DeepEqual(found, s.surroundings) {
		s.untilStored(ctx, func() error { return s.sink.Arranged(ctx, found) })
		s.surroundings = found
	}
	before := s.scope.Swap(now)
	if !maps.Equal(before.forums, now.forums) {
		s.reportNewForums(ctx, before.forums)
	}
	s.register.Raise()
	for _, p := range slices.Concat(result.Problems, result.Hidden) {
		text := fmt.Sprintf("Discord, %s: %s. To fix it, %s", p.Subject, p.Problem, p.Fix)
		if p.Problem != "" && !s.warned[text] {
			s.warned[text] = s.sink.Warn(ctx, text) == nil
		}
	}
}

// reportNewForums reports the posts of the forums that are newly bound. One that
// a sweep has passed is old, as its messages will not be reported again.
func (s *session) reportNewForums(ctx context.Context, known map[api.ID]bool) {
	var cursors map[api.ID]api.ID
	s.untilStored(ctx, func() error { return s.load(ctx, markCursors, &cursors) })
	s.reportPosts(ctx, func() []chat.Post {
		posts := s.directory.Posts(func(c api.Channel) bool { return !known[c.Parent] })
		for i, p := range posts {
			posts[i].Old = p.Old || !p.Own && api.ParseID(p.Thread) < cursors[api.ParseID(p.Space)]
		}
		return posts
	})
}
