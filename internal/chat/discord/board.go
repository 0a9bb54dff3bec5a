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
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/directory"
)

const (
	titleLimit = 100
	// listedMinutes is the longest that Discord keeps a quiet thread in view.
	listedMinutes = 7 * 24 * 60
)

type newThread struct {
	Name    string   `json:"name"`
	Listed  int      `json:"auto_archive_duration"`
	Applied []api.ID `json:"applied_tags,omitempty"`
	Message *draft   `json:"message,omitempty"`
}

func titleOf(post chat.NewPost) string {
	words := append([]string{"#" + strconv.FormatInt(post.Ticket, 10)}, strings.Fields(post.Title)...)
	return cut(strings.Join(words, " "), titleLimit)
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
	parent, err := a.directory.LookUp(ctx, api.Urgent, api.ParseID(post.In.Chat))
	var opened api.ID
	switch {
	case err != nil:
	case parent.IsForum():
		opened, err = a.openInForum(ctx, parent, post)
	case parent.HoldsThreads():
		opened, err = a.openInChannel(ctx, parent, post)
	default:
		err = api.Permanent("a ticket needs a forum or a text channel, and this chat cannot hold threads")
	}
	return a.addFollower(ctx, opened, post), a.explain(err, post.In)
}

func (a *Adapter) openInForum(ctx context.Context, forum api.Channel, post chat.NewPost) (api.ID, error) {
	// A missing status tag is no reason to lose the ticket. Show reports it.
	applied, err := forum.Retag(nil, post.Status)
	if err != nil && forum.Flags&discordgo.ChannelFlagRequireTag != 0 {
		if i := slices.IndexFunc(forum.Tags, func(t api.Tag) bool { return t.Status() == "" }); i >= 0 {
			applied = []api.ID{forum.Tags[i].ID}
		}
	}
	body := newThread{Name: titleOf(post), Listed: listedMinutes, Applied: applied, Message: &draft{Content: briefOf(post)}}
	opened, err := a.startThread(ctx, api.ChannelPath(forum.ID), body)
	a.reloadTags(ctx, err, forum.ID)
	return opened, err
}

// openInChannel posts the brief and hangs a thread from it.
func (a *Adapter) openInChannel(ctx context.Context, parent api.Channel, post chat.NewPost) (api.ID, error) {
	text := statusLabel(post.Ticket) + string(post.Status) + "\n" + briefOf(post)
	starter, err := a.Send(ctx, chat.Outgoing{Key: post.Key, To: a.directory.Place(parent).Address, Text: text})
	if err != nil {
		return 0, err
	}
	return a.attachThread(ctx, parent.ID, api.ParseID(starter), post)
}

// attachThread is safe to repeat, as a message can have only one thread.
func (a *Adapter) attachThread(ctx context.Context, parent, starter api.ID, post chat.NewPost) (api.ID, error) {
	opened, err := a.startThread(ctx, api.MessagePath(parent, starter), newThread{Name: titleOf(post), Listed: listedMinutes})
	switch {
	case api.HasCode(err, discordgo.ErrCodeThreadAlreadyCreatedForThisMessage):
		return starter, nil
	case chat.Transient(err):
		// The brief is there, so the next attempt has to begin by looking.
		_, wait := chat.Classify(err)
		return 0, &chat.Failure{Outcome: chat.Unknown, Wait: wait, Err: err}
	}
	return opened, err
}

func (a *Adapter) startThread(ctx context.Context, from string, body newThread) (api.ID, error) {
	var opened api.Channel
	if err := a.rest.Do(ctx, api.Request{Method: http.MethodPost, Path: from + "/threads", Body: body, Pace: api.Urgent}, &opened); err != nil {
		return 0, err
	}
	a.directory.Learn(opened)
	return opened.ID, nil
}

// addFollower adds the follower to a ticket's thread, if there is one.
func (a *Adapter) addFollower(ctx context.Context, thread api.ID, post chat.NewPost) chat.ThreadID {
	if thread == 0 {
		return ""
	}
	if follower := api.ParseID(post.Follow); follower != 0 {
		path := api.ChannelPath(thread) + "/thread-members/" + follower.String()
		if err := a.rest.Do(ctx, api.Request{Method: http.MethodPut, Path: path, Pace: api.Brief}, nil); err != nil {
			a.log.Debug("cannot add a person to a thread", "thread", thread, "error", err)
		}
	}
	return chat.ThreadID(thread.String())
}

// FindPost implements [chat.Poster]. Outside a forum it finishes a ticket whose
// brief arrived without its thread.
func (a *Adapter) FindPost(ctx context.Context, post chat.NewPost, since time.Time) (chat.ThreadID, error) {
	parent, err := a.directory.LookUp(ctx, api.Urgent, api.ParseID(post.In.Chat))
	var found api.ID
	switch {
	case err != nil:
	case parent.IsForum():
		found, err = a.findInForum(ctx, parent, post, max(a.directory.Installed(), a.rest.IDAt(since.Add(-clockMargin))))
	default:
		found, err = a.findOwn(ctx, a.directory.Place(parent).Address, chat.Doubt{Since: since}, func(m *api.Message) bool {
			return m.ID >= a.directory.Installed() && strings.HasPrefix(m.Content, statusLabel(post.Ticket))
		})
		if found != 0 {
			found, err = a.attachThread(ctx, parent.ID, found, post)
		}
	}
	return a.addFollower(ctx, found, post), a.explain(err, post.In)
}

func (a *Adapter) findInForum(ctx context.Context, forum api.Channel, post chat.NewPost, from api.ID) (api.ID, error) {
	active := func() ([]api.Channel, error) { return a.rest.ActiveThreads(ctx, api.Urgent, forum.Guild) }
	archived := func() ([]api.Channel, error) {
		return a.rest.ArchivedThreads(ctx, api.Urgent, forum.ID, "public", from.Time())
	}
	// The active ones come twice, since a post can be reopened during the search.
	for _, list := range []func() ([]api.Channel, error){active, archived, active} {
		threads, err := list()
		if err != nil {
			return 0, err
		}
		for _, c := range threads {
			if c.Parent != forum.ID || c.Owner != a.directory.Bot() || c.ID < from {
				continue
			}
			if is, err := a.isPost(ctx, c, post); err != nil {
				return 0, err
			} else if is {
				a.directory.Learn(c)
				return c.ID, nil
			}
		}
	}
	return 0, nil
}

// isPost goes by the title, or by the brief if a person has renamed the post.
func (a *Adapter) isPost(ctx context.Context, c api.Channel, post chat.NewPost) (bool, error) {
	if ticket := directory.TicketIn(c.Name); ticket != 0 {
		return ticket == post.Ticket, nil
	}
	var starter api.Message
	if err := a.rest.Get(ctx, api.Urgent, api.MessagePath(c.ID, c.ID), &starter); err != nil {
		return false, unlessDeleted(err)
	}
	return normalized(starter.Content) == normalized(briefOf(post)), nil
}
