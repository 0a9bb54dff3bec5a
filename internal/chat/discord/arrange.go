package discord

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

// binding is what a reference was resolved to.
type binding struct {
	ID     id                    `json:"id"`
	Guild  id                    `json:"guild"`
	Parent id                    `json:"parent,omitzero"`
	Type   discordgo.ChannelType `json:"type"`
	// Made marks a channel that justin made, and People are those it let in.
	Made   bool `json:"made,omitempty"`
	People []id `json:"people,omitempty"`
}

func (b binding) channel() channel {
	return channel{ID: b.ID, Guild: b.Guild, Parent: b.Parent, Type: b.Type}
}

// scope is what set-up has worked out for the other goroutines. It is never changed.
type scope struct {
	wanted   map[id]bool // the channels that the layout names
	forums   map[id]bool // those of them that are bound forums
	people   []id        // the owner first
	commands []chat.CommandSpec
}

// arrangement is one pass of set-up. When all is in place it makes no request.
type arrangement struct {
	*session
	layout   chat.Layout
	people   []id
	homes    func() ([]guild, error)
	found    map[string]channel // by reference
	problems []chat.Finding
	// unfinished is set by a failure that may pass, and holds nothing else up.
	unfinished bool
}

// arrange brings the server in line with the layout, and tells the sink what
// there is. It fails only if it cannot tell what a reference means.
func (s *session) arrange(ctx context.Context) error {
	owner := s.application.owner()
	a := &arrangement{session: s, layout: s.sink.Layout(), people: []id{owner.ID}, found: map[string]channel{}}
	a.homes = sync.OnceValues(func() ([]guild, error) { return s.homes(ctx, owner.ID) })
	for _, person := range a.layout.People {
		if who := parseID(person); who != 0 && !slices.Contains(a.people, who) {
			a.people = append(a.people, who)
		}
	}
	stored := mark(markChannels, s.bindings)
	defer func() {
		if now := mark(markChannels, s.bindings); now != stored {
			s.store(ctx, now)
		}
	}()

	var missing []chat.Want
	for _, want := range a.layout.Channels {
		if absent, err := a.resolve(ctx, want); err != nil {
			return err
		} else if absent {
			missing = append(missing, want)
		}
	}
	if err := a.supply(ctx, missing); err != nil {
		return err
	}
	for _, want := range a.layout.Channels {
		if c, ok := a.found[want.Ref]; ok && c.Name != "" {
			a.problems = append(a.problems, misplaced(want, c)...)
			a.furnish(ctx, c, want.Bound)
		}
	}
	a.admitPeople(ctx)
	a.publish(ctx, owner)
	s.retryArranging(a.unfinished)
	return nil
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

// resolve finds a reference's channel, or reports that a name is absent. A
// channel that is merely hidden is not, as it must not be made again.
func (a *arrangement) resolve(ctx context.Context, want chat.Want) (absent bool, err error) {
	ref := want.Ref
	known, remembered := a.bindings[ref]
	which := known.ID
	if !remembered {
		which = refID(ref)
	}
	if which != 0 {
		c, err := a.lookUp(ctx, brief, which)
		left := !chat.Transient(err) && err != nil && a.directory.guild(known.Guild).ID == 0
		switch {
		case err == nil && a.hears(c.Guild):
			a.bind(ref, c)
			return false, nil
		case err != nil && remembered && !chat.Gone.Is(err) && !left:
			a.found[ref] = known.channel()
			a.failed(err, notFound(ref, err))
			return false, nil
		case chat.Transient(err):
			return false, err
		}
		delete(a.bindings, ref)
		if refID(ref) != 0 {
			a.problems = append(a.problems, notFound(ref, err))
			return false, nil
		}
	}
	homes, err := a.homes()
	c, found := a.named(want, homes)
	if found && err == nil {
		a.bind(ref, c)
	}
	return !found, err
}

func (a *arrangement) bind(ref string, c channel) {
	a.found[ref] = c
	if _, remembered := a.bindings[ref]; remembered {
		return
	}
	// The topic, unlike a mark, is in place from the moment that a channel is made.
	b := binding{ID: c.ID, Guild: c.Guild, Parent: c.Parent, Type: c.Type, Made: c.Topic == madeTopic}
	for _, o := range c.Overwrites {
		if b.Made && o.Type == discordgo.PermissionOverwriteTypeMember && o.ID != a.directory.bot() {
			b.People = append(b.People, o.ID)
		}
	}
	a.bindings[ref] = b
}

// failed arranges another try if that may help, and otherwise tells the owner.
func (a *arrangement) failed(err error, problem chat.Finding) {
	if chat.Transient(err) {
		a.unfinished = true
	} else {
		a.problems = append(a.problems, problem)
	}
}

// publish tells the sink what has changed since the last pass on this connection.
func (a *arrangement) publish(ctx context.Context, owner user) {
	now := &scope{wanted: map[id]bool{}, forums: map[id]bool{}, people: a.people, commands: a.layout.Commands}
	found := chat.Surroundings{Owner: owner.person(nil), Channels: map[string]chat.Place{}}
	for _, want := range a.layout.Channels {
		if c, ok := a.found[want.Ref]; ok {
			found.Channels[want.Ref] = a.directory.place(c)
			now.wanted[c.ID] = true
			if c.isThread() {
				now.wanted[c.Parent] = true
			}
			if want.Bound && c.isForum() {
				now.forums[c.ID] = true
			}
		} else if refID(want.Ref) == 0 {
			found.Unknown = append(found.Unknown, want.Ref)
		}
	}
	if last := a.surroundings; last.Channels == nil || !maps.Equal(found.Channels, last.Channels) || !slices.Equal(found.Unknown, last.Unknown) {
		a.insist(ctx, func() error { return a.sink.Arranged(ctx, found) })
		a.surroundings = found
	}
	before := a.scope.Swap(now)
	if !maps.Equal(before.forums, now.forums) {
		a.introducePosts(ctx, before.forums)
	}
	a.register.Raise()
	for _, p := range a.problems {
		text := fmt.Sprintf("Discord, %s: %s. To fix it, %s", p.Subject, p.Problem, p.Fix)
		if p.Problem != "" && !a.warned[text] {
			a.warned[text] = a.sink.Warn(ctx, text) == nil
		}
	}
}

// introducePosts reports the posts of the forums that are newly bound. One that
// a sweep has passed is old, as its messages will not be reported again.
func (a *arrangement) introducePosts(ctx context.Context, known map[id]bool) {
	var cursors map[id]id
	a.insist(ctx, func() error { return a.load(ctx, markCursors, &cursors) })
	a.tell(ctx, func() []chat.Post {
		posts := a.directory.posts(func(c channel) bool { return !known[c.Parent] })
		for i, p := range posts {
			posts[i].Old = p.Old || !p.Own && parseID(p.Thread) < cursors[parseID(p.Space)]
		}
		return posts
	})
}
