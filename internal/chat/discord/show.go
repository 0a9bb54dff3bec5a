package discord

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
)

var errOvertaken = &chat.Failure{Outcome: chat.Later, Err: errors.New("a person has just changed the post's status")}

// threadEdit always says whether the thread is archived, because Discord
// refuses any other change to one that is.
type threadEdit struct {
	Applied  []id  `json:"applied_tags,omitempty"`
	Archived bool  `json:"archived"`
	Locked   *bool `json:"locked,omitempty"`
}

// Show implements [chat.Poster]. It makes no request for a post that already
// looks right.
func (a *Adapter) Show(ctx context.Context, at chat.Address, look chat.Look) error {
	c, err := a.lookUp(ctx, background, target(at))
	if err != nil {
		return err
	}
	parent, err := a.lookUp(ctx, background, c.Parent)
	if err != nil {
		return err
	}
	if !parent.isForum() {
		if err := a.showInStarter(ctx, c, look.Status); err != nil {
			return a.explain(err, at)
		}
	}
	before := a.directory.view(c)
	edit, untaggable := before.editFor(look)
	if before.settled && edit.Applied == nil && edit.Locked == nil && edit.Archived == before.State.Archived {
		return untaggable
	}
	// The wait for a turn can be long, so the edit is worked out afresh after it.
	apply := func(archive bool) error {
		return a.editThread(ctx, background, c, func(now view) (threadEdit, error) {
			if now.retags != before.retags {
				return threadEdit{}, errOvertaken
			}
			edit, _ := now.editFor(look)
			edit.Archived = archive
			return edit, nil
		})
	}
	reopenFirst := edit.Archived && before.State.Archived
	if !reopenFirst {
		err = apply(edit.Archived)
		reopenFirst = hasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread)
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
	return untaggable
}

// editFor returns what has to change. If the status cannot be shown it says
// why, and the rest of the edit still holds.
func (v view) editFor(look chat.Look) (edit threadEdit, err error) {
	edit.Archived = look.Status.Closed()
	// A person's lock stays on a closed ticket.
	if look.Locked != v.State.Locked && (look.Locked || !edit.Archived) {
		edit.Locked = &look.Locked
	}
	wanted := only(look.Status)
	if v.parent.isForum() && (!v.settled || v.seen != wanted || v.parent.statusesOf(v.Applied) != wanted) {
		edit.Applied, err = v.parent.retag(v.Applied, look.Status)
	}
	return edit, err
}

// editThread is the only way in which a thread is changed, so that every echo
// is expected.
func (a *Adapter) editThread(ctx context.Context, p pace, c channel, plan func(view) (threadEdit, error)) error {
	var w *write
	var result channel
	err := a.rest.do(ctx, request{method: http.MethodPatch, path: channelPath(c.ID), pace: p, prepare: func() (any, error) {
		edit, err := plan(a.directory.view(c))
		if err == nil {
			w = a.directory.beginWrite(c, edit.Applied)
		}
		return edit, err
	}}, &result)
	if w != nil {
		a.directory.endWrite(w, result, err)
	}
	return err
}

func (a *Adapter) setArchived(ctx context.Context, p pace, thread id, archived bool) error {
	c, err := a.lookUp(ctx, p, thread)
	if err != nil {
		return err
	}
	return a.editThread(ctx, p, c, func(view) (threadEdit, error) { return threadEdit{Archived: archived}, nil })
}

// reloadTags readies the next attempt after Discord has not known a tag.
func (a *Adapter) reloadTags(ctx context.Context, err error, forum id) {
	var fresh channel
	if hasCode(err, codeUnknownTag) && a.rest.get(ctx, urgent, channelPath(forum), &fresh) == nil {
		a.directory.put(fresh)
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

func (a *Adapter) showInStarter(ctx context.Context, thread channel, status chat.Status) error {
	if thread.Owner != a.directory.bot() {
		return nil
	}
	var starter message
	if err := a.rest.get(ctx, background, messagePath(thread.Parent, thread.ID), &starter); err != nil {
		return unlessDeleted(err)
	}
	line, brief, _ := strings.Cut(starter.Content, "\n")
	label, shown, _ := strings.Cut(line, statusSeparator)
	if !strings.HasPrefix(label, statusPrefix) || shown == string(status) {
		return nil
	}
	body := draft{Content: label + statusSeparator + string(status) + "\n" + brief}
	edit := request{method: http.MethodPatch, path: messagePath(thread.Parent, thread.ID), body: body, pace: background}
	return unlessDeleted(a.rest.do(ctx, edit, nil))
}
