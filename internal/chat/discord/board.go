package discord

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

const (
	titleLimit = 100
	// listedMinutes is the longest that Discord keeps a quiet thread in view.
	listedMinutes = 7 * 24 * 60
)

type newThread struct {
	Name    string `json:"name"`
	Listed  int    `json:"auto_archive_duration"`
	Applied []id   `json:"applied_tags,omitempty"`
	Message *draft `json:"message,omitempty"`
}

func titleOf(post chat.NewPost) string {
	words := append([]string{"#" + strconv.FormatInt(post.Ticket, 10)}, strings.Fields(post.Title)...)
	return cut(strings.Join(words, " "), titleLimit)
}

// ticketIn returns the number in a title from titleOf, or 0.
func ticketIn(title string) int64 {
	word, _, _ := strings.Cut(title, " ")
	digits, marked := strings.CutPrefix(word, "#")
	if n, err := strconv.ParseInt(digits, 10, 64); marked && err == nil && n > 0 {
		return n
	}
	return 0
}

// briefOf is never empty, which Discord would refuse.
func briefOf(post chat.NewPost) string {
	if strings.TrimSpace(post.Text) == "" {
		return titleOf(post)
	}
	return post.Text
}

// OpenPost implements [chat.Poster].
func (a *Adapter) OpenPost(ctx context.Context, post chat.NewPost) (chat.ThreadID, error) {
	parent, err := a.lookUp(ctx, urgent, parseID(post.In.Chat))
	var opened id
	switch {
	case err != nil:
	case parent.isForum():
		opened, err = a.openInForum(ctx, parent, post)
	case parent.holdsThreads():
		opened, err = a.openInChannel(ctx, parent, post)
	default:
		err = permanent("a ticket needs a forum or a text channel, and this chat cannot hold threads")
	}
	return a.adopt(ctx, opened, post), a.explain(err, post.In)
}

func (a *Adapter) openInForum(ctx context.Context, forum channel, post chat.NewPost) (id, error) {
	// A missing status tag is no reason to lose the ticket. Show reports it.
	applied, err := forum.retag(nil, post.Status)
	if err != nil && forum.Flags&discordgo.ChannelFlagRequireTag != 0 {
		if i := slices.IndexFunc(forum.Tags, func(t tag) bool { return t.status() == "" }); i >= 0 {
			applied = []id{forum.Tags[i].ID}
		}
	}
	body := newThread{Name: titleOf(post), Listed: listedMinutes, Applied: applied, Message: &draft{Content: briefOf(post)}}
	opened, err := a.startThread(ctx, channelPath(forum.ID), body)
	a.reloadTags(ctx, err, forum.ID)
	return opened, err
}

// openInChannel posts the brief and hangs a thread from it.
func (a *Adapter) openInChannel(ctx context.Context, parent channel, post chat.NewPost) (id, error) {
	text := statusLabel(post.Ticket) + string(post.Status) + "\n" + briefOf(post)
	starter, err := a.Send(ctx, chat.Outgoing{Key: post.Key, To: a.directory.place(parent).Address, Text: text})
	if err != nil {
		return 0, err
	}
	return a.hangThread(ctx, parent.ID, parseID(starter), post)
}

// hangThread is safe to repeat, as a message can have only one thread.
func (a *Adapter) hangThread(ctx context.Context, parent, starter id, post chat.NewPost) (id, error) {
	opened, err := a.startThread(ctx, messagePath(parent, starter), newThread{Name: titleOf(post), Listed: listedMinutes})
	switch {
	case hasCode(err, discordgo.ErrCodeThreadAlreadyCreatedForThisMessage):
		return starter, nil
	case chat.Transient(err):
		// The brief is there, so the next attempt has to begin by looking.
		_, wait := chat.Classify(err)
		return 0, &chat.Failure{Outcome: chat.Unknown, Wait: wait, Err: err}
	}
	return opened, err
}

func (a *Adapter) startThread(ctx context.Context, from string, body newThread) (id, error) {
	var opened channel
	if err := a.rest.do(ctx, request{method: http.MethodPost, path: from + "/threads", body: body, pace: urgent}, &opened); err != nil {
		return 0, err
	}
	a.directory.learn(opened)
	return opened.ID, nil
}

// adopt adds the follower to a ticket's thread, if there is one.
func (a *Adapter) adopt(ctx context.Context, thread id, post chat.NewPost) chat.ThreadID {
	if thread == 0 {
		return ""
	}
	if follower := parseID(post.Follow); follower != 0 {
		path := channelPath(thread) + "/thread-members/" + follower.String()
		if err := a.rest.do(ctx, request{method: http.MethodPut, path: path, pace: brief}, nil); err != nil {
			a.log.Debug("cannot add a person to a thread", "thread", thread, "error", err)
		}
	}
	return chat.ThreadID(thread.String())
}

// FindPost implements [chat.Poster]. Outside a forum it finishes a ticket whose
// brief arrived without its thread.
func (a *Adapter) FindPost(ctx context.Context, post chat.NewPost, since time.Time) (chat.ThreadID, error) {
	parent, err := a.lookUp(ctx, urgent, parseID(post.In.Chat))
	var found id
	switch {
	case err != nil:
	case parent.isForum():
		found, err = a.findInForum(ctx, parent, post, max(a.directory.installed(), a.rest.idAt(since.Add(-clockMargin))))
	default:
		found, err = a.findOwn(ctx, a.directory.place(parent).Address, chat.Doubt{Since: since}, func(m *message) bool {
			return m.ID >= a.directory.installed() && strings.HasPrefix(m.Content, statusLabel(post.Ticket))
		})
		if found != 0 {
			found, err = a.hangThread(ctx, parent.ID, found, post)
		}
	}
	return a.adopt(ctx, found, post), a.explain(err, post.In)
}

func (a *Adapter) findInForum(ctx context.Context, forum channel, post chat.NewPost, from id) (id, error) {
	active := func() ([]channel, error) { return a.activeThreads(ctx, urgent, forum.Guild) }
	archived := func() ([]channel, error) { return a.archivedThreads(ctx, urgent, forum.ID, public, from.time()) }
	// The active ones come twice, since a post can be reopened during the search.
	for _, list := range []func() ([]channel, error){active, archived, active} {
		threads, err := list()
		if err != nil {
			return 0, err
		}
		for _, c := range threads {
			if c.Parent != forum.ID || c.Owner != a.directory.bot() || c.ID < from {
				continue
			}
			if is, err := a.isPost(ctx, c, post); err != nil {
				return 0, err
			} else if is {
				a.directory.learn(c)
				return c.ID, nil
			}
		}
	}
	return 0, nil
}

// isPost goes by the title, or by the brief if a person has renamed the post.
func (a *Adapter) isPost(ctx context.Context, c channel, post chat.NewPost) (bool, error) {
	if ticket := ticketIn(c.Name); ticket != 0 {
		return ticket == post.Ticket, nil
	}
	var starter message
	if err := a.rest.get(ctx, urgent, messagePath(c.ID, c.ID), &starter); err != nil {
		return false, unlessDeleted(err)
	}
	return essence(starter.Content) == essence(briefOf(post)), nil
}

func (a *Adapter) activeThreads(ctx context.Context, p pace, guild id) ([]channel, error) {
	var list threadList
	err := a.rest.get(ctx, p, guildPath(guild)+"/threads/active", &list)
	return list.Threads, err
}
