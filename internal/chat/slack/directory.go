package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
	"justin/internal/text/spelling"
)

// listChats learns which chats the bot is in, and returns them.
func (a *Adapter) listChats(ctx context.Context) (ids []chat.ChatID, err error) {
	query := params{Types: "public_channel,private_channel,im,mpim", NoArchived: true}
	list, err := a.pages(ctx, "users.conversations", query, nil)
	if errors.Is(err, apiError("missing_scope")) {
		return nil, uplink.Refused("the Slack app may not list its chats",
			"add the scopes channels:read, groups:read, im:read and mpim:read, and reinstall it")
	} else if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.chats)
	for _, c := range list.Channels {
		ids, a.chats[c.ID] = append(ids, c.ID), c.Name
	}
	return ids, nil
}

// lookUp understands a chat's ID, and the name of a channel that the bot is in.
func (a *Adapter) lookUp(ref string) (chat.Place, bool) {
	id := chat.ChatID(ref)
	found := len(ref) >= 9 && strings.IndexAny(ref, "CDG") == 0 && strings.Trim(ref, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	a.mu.Lock()
	for candidate, name := range a.chats {
		if !found && name != "" && strings.EqualFold(name, strings.TrimPrefix(ref, "#")) {
			id, found = candidate, true
		}
	}
	a.mu.Unlock()
	return a.place(id, ""), found
}

// misspelt describes the entries whose name is that of no channel which the bot is in.
func (a *Adapter) misspelt(layout chat.Layout) (found []chat.Finding) {
	a.mu.Lock()
	names := slices.Sorted(maps.Values(a.chats))
	a.mu.Unlock()
	for _, want := range layout.Channels {
		if _, known := a.lookUp(want.Ref); !known && len(want.RuledIn) > 0 {
			problem := uplink.UnknownChat(want.Ref)
			if near := spelling.Nearest(want.Ref, names); near != "" {
				problem.Fix = fmt.Sprintf("correct the name in justin.yaml: did you mean %q?", near)
			}
			found = append(found, problem)
		}
	}
	return found
}

func (a *Adapter) place(id chat.ChatID, thread string) chat.Place {
	a.mu.Lock()
	defer a.mu.Unlock()
	place := chat.Place{Address: chat.Address{Account: a.Account, Chat: id, Thread: chat.ThreadID(thread)}, Kind: chat.Channel, Name: a.chats[id]}
	if strings.HasPrefix(string(id), "D") {
		place.Kind = chat.Direct
	}
	if self := a.self.Load(); self != nil && place.Kind == chat.Channel {
		place.Space = self.Team
	}
	return place
}

type member struct {
	Name     string
	RealName string `json:"real_name"`
	Profile  struct {
		DisplayName string `json:"display_name"`
	}
}

// person asks for a name once. A message never fails for want of one.
func (a *Adapter) person(ctx context.Context, user string) chat.User {
	id := chat.UserID(user)
	a.mu.Lock()
	name, known := a.people[id]
	a.mu.Unlock()
	if !known {
		ctx, cancel := context.WithTimeout(ctx, acknowledgeWithin/2)
		defer cancel()
		var info struct{ User member }
		if err := a.call(ctx, "users.info", params{User: id}, &info); chat.Transient(err) {
			return chat.User{ID: id}
		}
		name = cmp.Or(info.User.Profile.DisplayName, info.User.RealName, info.User.Name)
		a.mu.Lock()
		a.people[id] = name
		a.mu.Unlock()
	}
	return chat.User{ID: id, Name: name}
}

// Direct implements [chat.Messenger].
func (a *Adapter) Direct(ctx context.Context, user chat.UserID) (chat.Address, error) {
	var opened struct{ Channel channel }
	err := a.call(ctx, "conversations.open", params{Users: user}, &opened)
	if err == nil && opened.Channel.ID == "" {
		err = errors.New("from Slack: no DM was opened")
	}
	return chat.Address{Account: a.Account, Chat: opened.Channel.ID}, err
}

// Link implements [chat.Linker].
func (a *Adapter) Link(at chat.Address) string {
	self := a.self.Load()
	if self == nil {
		return ""
	}
	link := strings.TrimSuffix(self.URL, "/") + "/archives/" + string(at.Chat)
	if at.Thread != "" {
		link += "/p" + strings.Replace(string(at.Thread), ".", "", 1)
	}
	return link
}
