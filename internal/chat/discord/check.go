package discord

import (
	"context"
	"errors"
	"time"

	"justin/internal/chat"
)

// contentFlags are an application's flags for the Message Content Intent: one
// for bots that Discord has verified and one for the rest.
const contentFlags = 1<<18 | 1<<19

// Check implements [chat.Checker]. It has no marks, so it knows a channel only
// by its ID or its present name.
func (a *Adapter) Check(ctx context.Context, layout chat.Layout) []chat.Finding {
	// A directory of its own leaves that of a running adapter alone.
	probe := &Adapter{config: a.config, rest: a.rest, log: a.log, directory: newDirectory(a.directory.account)}
	app, err := probe.fetchApplication(ctx)
	if errors.Is(err, chat.ErrRefused) {
		return []chat.Finding{{Subject: "token", Problem: "Discord does not accept it", Fix: tokenFix}}
	}
	var homes []guild
	if err == nil {
		err = probe.readGuilds(ctx)
	}
	if err == nil {
		homes, err = probe.homes(ctx, app.owner().ID)
	}
	if err != nil {
		return []chat.Finding{{Subject: "connection", Problem: err.Error(), Fix: "check the network and https://discordstatus.com, then try again"}}
	}

	link := invite(app.ID, layout)
	intent, server := chat.Finding{Subject: "Message Content Intent"}, chat.Finding{Subject: "server"}
	if app.Flags&contentFlags == 0 {
		intent.Problem, intent.Fix = "it is off, so Discord refuses the login", intentFix
	}
	if len(homes) == 0 && (len(a.config.Guilds) == 0 || len(probe.directory.available()) == 0) {
		server.Problem, server.Fix = "the bot is in no server that it may use", "invite it to one that you are in with "+link
		return []chat.Finding{{Subject: "token"}, intent, server}
	}
	findings := []chat.Finding{{Subject: "token"}, intent, server}
	for _, want := range layout.Channels {
		findings = append(findings, probe.checkChannel(ctx, want, homes, link)...)
	}
	return findings
}

func (a *Adapter) checkChannel(ctx context.Context, want chat.Want, homes []guild, link string) []chat.Finding {
	c, found := a.named(want, homes)
	switch which := refID(want.Ref); {
	case which != 0:
		var err error
		if c, err = a.lookUp(ctx, urgent, which); err != nil {
			return []chat.Finding{notFound(want.Ref, err)}
		}
	case found:
	case !want.Bound || len(homes) == 0:
		return []chat.Finding{a.misspelt(want, homes)}
	default:
		return []chat.Finding{a.unmakeable(want.Ref, homes[0], link)}
	}
	return append(misplaced(want, c), a.inspect(c, want.Bound))
}

// readGuilds fills the directory with what a login would have told it.
func (a *Adapter) readGuilds(ctx context.Context) error {
	var self user
	var guilds []struct{ ID id }
	if err := errors.Join(a.rest.get(ctx, urgent, "/users/@me", &self), a.rest.get(ctx, urgent, "/users/@me/guilds", &guilds)); err != nil {
		return err
	}
	a.directory.loggedIn(self.ID, nil)
	for _, g := range guilds {
		if !a.hears(g.ID) {
			continue
		}
		var state guildState
		me, err := a.fetchMember(ctx, urgent, g.ID, self.ID)
		err = errors.Join(err, a.rest.get(ctx, urgent, guildPath(g.ID), &state),
			a.rest.get(ctx, urgent, guildPath(g.ID)+"/channels", &state.Channels))
		if err != nil {
			return err
		}
		state.Members = []member{me}
		a.directory.guildArrived(&state, time.Now())
	}
	return nil
}
