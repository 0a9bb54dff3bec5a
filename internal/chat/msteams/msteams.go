// Package msteams is the adapter for Microsoft Teams, through the Bot
// Framework's REST API.
//
// Teams posts activities to an endpoint. One is believed only if its token is
// Microsoft's, for this bot and for the service URL that it names, and if it
// comes from Teams in the configured tenant. It is answered with success only
// after it is stored. The bot's own token goes to no other service URL. A reply
// joins the thread of its address. Bots cannot read history, so there is no
// catching up and no looking for a send.
package msteams

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Config describes one bot in one tenant.
type Config struct {
	AppID       string
	AppPassword string
	TenantID    string // the GUID
	Addr        string // where to listen; 127.0.0.1:3978 if empty
	Path        string // of the endpoint; /api/messages if empty
	// TopLevel makes a channel one conversation, in which each reply is a new post.
	TopLevel bool
	// Listen is optional.
	Listen func(network, address string) (net.Listener, error)
}

// Adapter is one bot in one tenant.
type Adapter struct {
	uplink.Keeper
	config Config
	api    uplink.Client
	keys   *keyring
	// service is the latest verified service URL, which serviceMark also holds.
	service atomic.Pointer[string]

	offers   ttlCache[chat.File]              // files that wait for a person's consent
	ahead    ttlCache[chat.MessageID]         // texts whose buttons have yet to follow, by key
	channels ttlCache[map[chat.ChatID]string] // names, by team

	tokenMu sync.Mutex
	token   *oauth2.Token
}

// New returns an adapter, which does nothing until it is used. A URL stands in for Microsoft's login and key servers.
func New(common uplink.Config, config Config) *Adapter {
	config.AppID, config.TenantID = strings.ToLower(config.AppID), strings.ToLower(config.TenantID)
	config.Addr, config.Path = cmp.Or(config.Addr, "127.0.0.1:3978"), cmp.Or(config.Path, "/api/messages")
	if config.Listen == nil {
		config.Listen = net.Listen
	}
	return &Adapter{
		Keeper: uplink.NewKeeper(common.Account, uplink.NewPacer(uplink.Pace{Every: time.Second / 40, Burst: 10}, uplink.EverySecond)),
		config: config,
		api:    common.API("Microsoft", "https://login.microsoftonline.com"),
		keys:   &keyring{api: common.API("Microsoft", "https://login.botframework.com")},
	}
}

// Check implements [chat.Checker]. It cannot tell whether Teams can reach the endpoint.
func (a *Adapter) Check(ctx context.Context, _ chat.Layout) []chat.Finding {
	const fix = "allow connections to login.microsoftonline.com and login.botframework.com"
	_, unlogged := a.logIn(ctx)
	_, unread := a.keys.fetch(ctx)
	return []chat.Finding{uplink.Finding("Teams login", unlogged, fix), uplink.Finding("Teams signing keys", unread, fix)}
}

// isChannel tells a team's channel from a DM ("a:…") and a group chat ("…@thread.v2").
func isChannel(id chat.ChatID) bool {
	return strings.HasSuffix(string(id), "@thread.tacv2") || strings.HasSuffix(string(id), "@thread.skype")
}

func isDirect(id chat.ChatID) bool { return strings.HasPrefix(string(id), "a:") }

// place reads a conversation's ID, which for a thread also names its first message.
func (a *Adapter) place(conversation string) chat.Place {
	id, thread, _ := strings.Cut(conversation, ";messageid=")
	place := chat.Place{Address: chat.Address{Account: a.Account, Chat: chat.ChatID(id), Thread: chat.ThreadID(thread)}, Kind: chat.Channel}
	if isDirect(place.Chat) {
		place.Kind = chat.Direct
	}
	return place
}

// lookUp understands a conversation's ID, also as it is escaped in a link.
func (a *Adapter) lookUp(ref string) (chat.Place, bool) {
	id, _ := url.PathUnescape(ref)
	return a.place(id), strings.HasPrefix(id, "19:") || isDirect(chat.ChatID(id))
}

// Link implements [chat.Linker].
func (a *Adapter) Link(at chat.Address) string {
	const teams = "https://teams.microsoft.com/l/"
	id, tenant := url.PathEscape(string(at.Chat)), "?tenantId="+a.config.TenantID
	switch {
	case isDirect(at.Chat):
		return teams + "chat/0/0" + tenant + "&users=28:" + a.config.AppID
	case at.Thread != "":
		return teams + "message/" + id + "/" + url.PathEscape(string(at.Thread)) + tenant
	case isChannel(at.Chat):
		return teams + "channel/" + id + "/channel" + tenant
	}
	return teams + "chat/" + id + "/conversations"
}
