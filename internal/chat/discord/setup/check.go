package setup

import (
	"cmp"
	"context"
	"errors"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

// contentFlags are an application's flags for the Message Content Intent: one
// for bots that Discord has verified and one for the rest.
const contentFlags = 1<<18 | 1<<19

// Check examines the set-up without changing it. With no bindings, it knows a
// channel only by its ID or its present name.
func (p *Provisioner) Check(ctx context.Context, layout chat.Layout) []chat.Finding {
	app, err := p.rest.FetchApplication(ctx)
	if errors.Is(err, chat.ErrRefused) {
		return []chat.Finding{{Subject: "token", Problem: "Discord does not accept it", Fix: api.TokenFix}}
	}
	var homes []api.Guild
	if err == nil {
		err = p.readGuilds(ctx)
	}
	if err == nil {
		homes, err = p.homes(ctx, app.OwningUser().ID)
	}
	if err != nil {
		return []chat.Finding{{Subject: "connection", Problem: err.Error(), Fix: "check the network and https://discordstatus.com, then try again"}}
	}

	link := invite(app.ID, layout)
	intent, server := chat.Finding{Subject: "Message Content Intent"}, chat.Finding{Subject: "server"}
	if app.Flags&contentFlags == 0 {
		intent.Problem, intent.Fix = "it is off, so Discord refuses the login", api.IntentFix
	}
	if len(homes) == 0 && (len(p.directory.Listed) == 0 || len(p.directory.Available()) == 0) {
		server.Problem, server.Fix = "the bot is in no server that it may use", "invite it to one that you are in with "+link
		return []chat.Finding{{Subject: "token"}, intent, server}
	}
	findings := []chat.Finding{{Subject: "token"}, intent, server}
	for _, want := range layout.Channels {
		findings = append(findings, p.checkChannel(ctx, want, homes, link)...)
	}
	return findings
}

func (p *Provisioner) checkChannel(ctx context.Context, want chat.Want, homes []api.Guild, link string) []chat.Finding {
	c, found := p.named(want, homes)
	switch which := RefID(want.Ref); {
	case which != 0:
		var err error
		if c, err = p.directory.LookUp(ctx, api.Urgent, which); err != nil {
			return []chat.Finding{notFound(want.Ref, err)}
		}
	case found:
	case !want.Bound || len(homes) == 0:
		return []chat.Finding{p.misspelt(want, homes)}
	default:
		absent := p.cannotCreate(want.Ref, homes[0], link)
		absent.Fix = cmp.Or(absent.Fix, "the bot sees no channel of this name; when it runs it makes one, unless the channel was renamed or may be hidden from it")
		return []chat.Finding{absent}
	}
	return append(misplaced(want, c), p.inspect(c, want.Bound))
}

// readGuilds fills the directory with what a login would have told it.
func (p *Provisioner) readGuilds(ctx context.Context) error {
	var self api.User
	var guilds []struct{ ID api.ID }
	if err := errors.Join(p.rest.Get(ctx, api.Urgent, "/users/@me", &self), p.rest.Get(ctx, api.Urgent, "/users/@me/guilds", &guilds)); err != nil {
		return err
	}
	p.directory.LoggedIn(self.ID, nil)
	for _, g := range guilds {
		if !p.directory.Hears(g.ID) {
			continue
		}
		var state api.GuildState
		me, err := p.rest.FetchMember(ctx, api.Urgent, g.ID, self.ID)
		err = errors.Join(err, p.rest.Get(ctx, api.Urgent, api.GuildPath(g.ID), &state),
			p.rest.Get(ctx, api.Urgent, api.GuildPath(g.ID)+"/channels", &state.Channels))
		if err != nil {
			return err
		}
		state.Members = []api.Member{me}
		p.directory.GuildArrived(&state, time.Now())
	}
	return nil
}
