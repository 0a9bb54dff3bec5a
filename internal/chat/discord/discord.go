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
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
)

// Service is Discord's name in the configuration and in addresses.
const Service chat.Service = "discord"

// partLimit leaves room in Discord's 2,000 characters for a mention or a
// ticket's status line.
const partLimit = 1950

// Config describes one bot. Only Account and Token are needed.
type Config struct {
	Account chat.AccountID
	Token   string
	// Guilds, if any, are the only servers that the bot hears and sets up.
	Guilds []chat.SpaceID
	// BaseURL is the REST API's root, with its version. The gateway's address is
	// asked of it.
	BaseURL string
	// Client makes REST requests and downloads.
	Client *http.Client
	// Dial connects to the gateway. Without it, the environment's proxy is used.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Adapter is one bot account.
type Adapter struct {
	config    Config
	rest      *rest
	directory *directory
	log       *slog.Logger
	rearrange uplink.Signal
}

var _ interface {
	chat.Adapter
	chat.Arranger
	chat.Poster
	chat.Checker
	chat.Downloader
	chat.Editor
	chat.Finder
	chat.Historian
	chat.Linker
	chat.Messenger
	chat.Typist
} = (*Adapter)(nil)

// New returns an adapter. It makes no request.
func New(config Config) *Adapter {
	config.Token = "Bot " + strings.TrimPrefix(strings.TrimSpace(config.Token), "Bot ")
	config.BaseURL = strings.TrimSuffix(cmp.Or(config.BaseURL, "https://discord.com/api/v10"), "/")
	if config.Client == nil {
		// All requests share one connection, so pings must notice when it has died.
		config.Client = &http.Client{Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 10 * time.Second,
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		}}
	}
	return &Adapter{
		config:    config,
		rest:      &rest{base: config.BaseURL, token: config.Token, client: config.Client, dial: config.Dial, gate: newGate(), refused: uplink.NewSignal()},
		directory: newDirectory(chat.Account{Service: Service, ID: config.Account}),
		log:       slog.With("service", Service, "account", config.Account),
		rearrange: uplink.NewSignal(),
	}
}

// Split implements [chat.Adapter].
func (a *Adapter) Split(text string) []string {
	return markdown.Split(text, markdown.Discord, partLimit)
}

// Rearrange implements [chat.Arranger].
func (a *Adapter) Rearrange() { a.rearrange.Raise() }

// Link implements [chat.Linker].
func (a *Adapter) Link(at chat.Address) string {
	space := "@me"
	if c, _ := a.directory.channel(parseID(at.Chat)); c.Guild != 0 {
		space = c.Guild.String()
	} else if a.directory.bot() == 0 {
		return "" // before the first login, a DM cannot be told from a channel
	}
	return "https://discord.com/channels/" + space + "/" + target(at).String()
}

// Direct implements [chat.Messenger].
func (a *Adapter) Direct(ctx context.Context, user chat.UserID) (chat.Address, error) {
	dm, err := a.openDM(ctx, urgent, parseID(user))
	if err != nil {
		return chat.Address{}, err
	}
	return a.directory.place(dm).Address, nil
}

func (a *Adapter) openDM(ctx context.Context, p pace, user id) (dm channel, err error) {
	body := map[string]id{"recipient_id": user}
	err = a.rest.do(ctx, request{method: http.MethodPost, path: "/users/@me/channels", body: body, pace: p}, &dm)
	return dm, err
}

// hears reports whether the configuration admits a server. Zero stands for DMs.
func (a *Adapter) hears(guild id) bool {
	return guild == 0 || len(a.config.Guilds) == 0 || slices.Contains(a.config.Guilds, chat.SpaceID(guild.String()))
}

// lookUp returns a channel or thread, asking Discord only about one that the
// gateway has not described.
func (a *Adapter) lookUp(ctx context.Context, p pace, which id) (channel, error) {
	c, known := a.directory.channel(which)
	if !known {
		if err := a.rest.get(ctx, p, channelPath(which), &c); err != nil {
			return c, err
		}
		a.directory.learn(c)
	}
	return c, nil
}

// locate returns the place of a channel that an event names. An event without
// a server is from a DM.
func (a *Adapter) locate(ctx context.Context, guild, which id) (chat.Place, error) {
	if guild == 0 {
		return a.directory.place(channel{ID: which}), nil
	}
	c, err := a.lookUp(ctx, brief, which)
	return a.directory.place(c), err
}
