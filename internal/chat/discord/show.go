package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/directory"
)

var errOvertaken = &chat.Failure{Outcome: chat.Later, Err: errors.New("a person has just changed the post's status")}

// threadEdit always says whether the thread is archived, because Discord
// refuses any other change to one that is.
type threadEdit struct {
	Name     string   `json:"name,omitempty"`
	Applied  []api.ID `json:"applied_tags,omitempty"`
	Archived bool     `json:"archived"`
	Locked   *bool    `json:"locked,omitempty"`
}

// Show implements [chat.Poster]. It makes no request for a post that already
// looks right.
func (a *Adapter) Show(ctx context.Context, at chat.Address, look chat.Look) error {
	c, err := a.directory.LookUp(ctx, api.Background, api.Target(at))
	if err != nil {
		return err
	}
	postponed := a.rename(ctx, c, look.Title)
	parent, err := a.directory.LookUp(ctx, api.Background, c.Parent)
	if err != nil {
		return err
	}
	if !parent.IsForum() {
		if err := a.showInStarter(ctx, c, look.Status); err != nil {
			return a.explain(err, at)
		}
	}
	before := a.directory.View(c)
	edit, untaggable := editFor(before, look)
	if before.Idle && edit.Applied == nil && edit.Locked == nil && edit.Archived == before.State.Archived {
		return cmp.Or(untaggable, postponed)
	}
	// The wait for a turn can be long, so the edit is worked out afresh after it.
	apply := func(archive bool) error {
		return a.editThread(ctx, api.Background, c, "", func(now directory.View) (threadEdit, error) {
			if now.Retags != before.Retags {
				return threadEdit{}, errOvertaken
			}
			edit, _ := editFor(now, look)
			edit.Archived = archive
			return edit, nil
		})
	}
	reopenFirst := edit.Archived && before.State.Archived
	if !reopenFirst {
		err = apply(edit.Archived)
		reopenFirst = api.HasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread)
	}
	if reopenFirst {
		if err = apply(false); err == nil {
			err = apply(edit.Archived)
		}
	}
	if err != nil {
		a.reloadTags(ctx, err, parent.ID)
		return a.explain(err, at)
	}
	return cmp.Or(untaggable, postponed)
}

// rename returns an error only if it should be tried again. Discord allows
// a thread two renames in ten minutes, and the status must not wait for that.
func (a *Adapter) rename(ctx context.Context, c api.Channel, title string) error {
	name := cut(title, titleLimit)
	if ticket := directory.TicketIn(c.Name); ticket != 0 {
		name = titleOf(chat.NewPost{Ticket: ticket, Title: title})
	}
	if title == "" || name == c.Name {
		return nil
	}
	err := a.editThread(ctx, api.Background, c, "rename", func(directory.View) (threadEdit, error) { return threadEdit{Name: name}, nil })
	if err != nil && !chat.Transient(err) {
		a.log.Warn("cannot rename a thread", "thread", c.ID, "error", err)
		return nil
	}
	return err
}

// editFor returns what has to change. If the status cannot be shown it says
// why, and the rest of the edit still holds.
func editFor(v directory.View, look chat.Look) (edit threadEdit, err error) {
	edit.Archived = look.Status.Closed()
	// A person's lock stays on a closed ticket.
	if look.Locked != v.State.Locked && (look.Locked || !edit.Archived) {
		edit.Locked = &look.Locked
	}
	wanted := api.SetOf(look.Status)
	if v.Forum.IsForum() && (!v.Idle || v.Seen != wanted || v.Forum.StatusesOf(v.Applied) != wanted) {
		edit.Applied, err = v.Forum.Retag(v.Applied, look.Status)
	}
	return edit, err
}

// editThread is the only way in which a thread is changed, so that every echo
// is expected.
func (a *Adapter) editThread(ctx context.Context, p api.Pace, c api.Channel, limit string, plan func(directory.View) (threadEdit, error)) error {
	var w *directory.Write
	var result api.Channel
	err := a.rest.Do(ctx, api.Request{Method: http.MethodPatch, Path: api.ChannelPath(c.ID), Pace: p, Limit: limit, Prepare: func() (any, error) {
		edit, err := plan(a.directory.View(c))
		if err == nil {
			w = a.directory.BeginWrite(c, edit.Applied)
		}
		return edit, err
	}}, &result)
	if w != nil {
		a.directory.EndWrite(w, result, err)
	}
	return err
}

func (a *Adapter) setArchived(ctx context.Context, p api.Pace, thread api.ID, archived bool) error {
	c, err := a.directory.LookUp(ctx, p, thread)
	if err != nil {
		return err
	}
	return a.editThread(ctx, p, c, "", func(directory.View) (threadEdit, error) { return threadEdit{Archived: archived}, nil })
}

// reloadTags readies the next attempt after Discord has not known a tag.
func (a *Adapter) reloadTags(ctx context.Context, err error, forum api.ID) {
	var fresh api.Channel
	if api.HasCode(err, api.CodeUnknownTag) && a.rest.Get(ctx, api.Urgent, api.ChannelPath(forum), &fresh) == nil {
		a.directory.Put(fresh)
		a.Rearrange()
	}
}

// A ticket outside a forum has its status in the first line of the message
// from which its thread hangs. A title can be changed only twice in ten minutes.
const (
	statusPrefix    = "-# Ticket #"
	statusSeparator = " · "
)

func statusLabel(ticket int64) string {
	return statusPrefix + strconv.FormatInt(ticket, 10) + statusSeparator
}

func (a *Adapter) showInStarter(ctx context.Context, thread api.Channel, status chat.Status) error {
	if thread.Owner != a.directory.Bot() {
		return nil
	}
	var starter api.Message
	if err := a.rest.Get(ctx, api.Background, api.MessagePath(thread.Parent, thread.ID), &starter); err != nil {
		return unlessDeleted(err)
	}
	line, brief, _ := strings.Cut(starter.Content, "\n")
	label, shown, _ := strings.Cut(line, statusSeparator)
	if !strings.HasPrefix(label, statusPrefix) || shown == string(status) {
		return nil
	}
	body := draft{Content: label + statusSeparator + string(status) + "\n" + brief}
	edit := api.Request{Method: http.MethodPatch, Path: api.MessagePath(thread.Parent, thread.ID), Body: body, Pace: api.Background}
	return unlessDeleted(a.rest.Do(ctx, edit, nil))
}
