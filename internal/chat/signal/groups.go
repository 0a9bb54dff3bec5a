package signal

import (
	"context"
	"fmt"
	"slices"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// A bot that is added to a group is often only invited, and hears nothing there until it accepts.

type group struct {
	ID             chat.ChatID
	Name           string
	PendingMembers []member
}

type member struct{ Number string }

// invitations returns the groups that the bot has yet to join.
func (a *Adapter) invitations(ctx context.Context) (groups []group, err error) {
	err = a.call(ctx, "listGroups", params{}, &groups)
	return slices.DeleteFunc(groups, func(g group) bool { return !slices.Contains(g.PendingMembers, member{a.number}) }), err
}

// accept joins a group, if the bot is invited to it.
func (a *Adapter) accept(ctx context.Context, link *uplink.Link, in chat.Place) error {
	groups, err := a.invitations(ctx)
	if slices.ContainsFunc(groups, func(g group) bool { return g.ID == in.Chat }) {
		err = a.call(ctx, "updateGroup", params{Group: in.Chat}, nil)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return link.Warn(ctx, fmt.Sprintf("I could not join the Signal group %.40q (%v). `justin doctor` says how to.", in.Name, err))
}

// Check implements [chat.Checker]. It opens no stream, which would use up
// messages. An invitation is no problem, since anyone can send one.
func (a *Adapter) Check(ctx context.Context, _ chat.Layout) []chat.Finding {
	groups, err := a.invitations(ctx)
	found := []chat.Finding{uplink.Finding("signal-cli", err, "start it with: signal-cli -a NUMBER daemon --http --receive-mode on-connection")}
	for _, g := range groups {
		found = append(found, chat.Finding{
			Subject: fmt.Sprintf("hears nothing in the group %.40q, to which it is only invited", g.Name),
			Fix: fmt.Sprintf("to accept, stop the daemon and run `signal-cli -a %[1]s updateProfile --given-name justin`, "+
				"then `signal-cli -a %[1]s updateGroup -g %[2]s`", a.number, g.ID),
		})
	}
	return found
}
