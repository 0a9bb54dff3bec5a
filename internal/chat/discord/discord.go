// Package discord speaks for one Discord bot, as a [chat.Adapter] with every
// optional ability.
//
// Each connection is a fresh login followed by a catch-up over REST, so nothing
// depends on a session surviving. Only a complete catch-up moves a cursor: a
// message may be reported twice, but one that still exists is not skipped.
// Writes are attempted once, paced below Discord's limits, and can be looked
// for afterwards. A tag change is reported only if a person made it.
//
// Adapters share no state, so one process can run several.
package discord

import (
	"context"
	"log/slog"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
	"justin/internal/chat/discord/directory"
	"justin/internal/chat/discord/setup"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
	"justin/internal/wake"
)

// partLimit leaves room in Discord's 2,000 characters for a mention or a
// ticket's status line.
const partLimit = 1950

// Adapter is one bot account.
type Adapter struct {
	rest      *api.Client
	directory *directory.Directory
	log       *slog.Logger
	rearrange wake.Signal
}

// New returns an adapter. It makes no request. The guilds, if any, are the only
// servers that the bot hears and sets up.
func New(config uplink.Config, token string, guilds []chat.SpaceID) *Adapter {
	client := api.NewClient(config, token)
	return &Adapter{
		rest:      client,
		directory: directory.New(config.Account, client, guilds),
		log:       slog.With("service", config.Account.Service, "account", config.Account.ID),
		rearrange: wake.NewSignal(),
	}
}

// Split implements [chat.Adapter].
func (a *Adapter) Split(text string) []string {
	return markdown.Split(text, markdown.Discord, partLimit)
}

// Rearrange implements [chat.Arranger].
func (a *Adapter) Rearrange() { a.rearrange.Raise() }

// Check implements [chat.Checker]. A directory of its own leaves that of a running adapter alone.
func (a *Adapter) Check(ctx context.Context, layout chat.Layout) []chat.Finding {
	return setup.New(a.rest, directory.New(chat.Account{}, a.rest, a.directory.Listed), a.log).Check(ctx, layout)
}

// Link implements [chat.Linker].
func (a *Adapter) Link(at chat.Address) string {
	space := "@me"
	if c, _ := a.directory.Channel(api.ParseID(at.Chat)); c.Guild != 0 {
		space = c.Guild.String()
	} else if a.directory.Bot() == 0 {
		return "" // before the first login, a DM cannot be told from a channel
	}
	return "https://discord.com/channels/" + space + "/" + api.Target(at).String()
}

// Direct implements [chat.Messenger].
func (a *Adapter) Direct(ctx context.Context, user chat.UserID) (chat.Address, error) {
	dm, err := a.rest.OpenDM(ctx, api.Urgent, api.ParseID(user))
	if err != nil {
		return chat.Address{}, err
	}
	return a.directory.Place(dm).Address, nil
}
