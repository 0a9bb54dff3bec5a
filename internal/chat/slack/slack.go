// Package slack is the adapter for Slack, in Socket Mode.
//
// An event is acknowledged only after it is stored, and what Slack gave up on
// during an absence is read from history. Each message carries its key as
// metadata, so a send whose answer was lost can be found.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Adapter is one app in one workspace.
type Adapter struct {
	uplink.Keeper
	dialer   websocket.Dialer
	bot, app http.Header // which carry the tokens
	api      uplink.Client
	reads    *rate.Limiter // of lists
	edits    *rate.Limiter
	self     atomic.Pointer[identity]

	mu     sync.Mutex
	chats  map[chat.ChatID]string // names of those that the bot is in
	people map[chat.UserID]string
}

// New returns an adapter, which does nothing until it is used. The bot's token
// is xoxb-…, and the app's is xapp-…, with the scope connections:write.
func New(config uplink.Config, botToken, appToken string) *Adapter {
	tier3 := uplink.Pace{Every: time.Minute / 50, Burst: 20} // for each method, across the workspace
	return &Adapter{
		Keeper: uplink.NewKeeper(config.Account, uplink.NewPacer(uplink.Pace{Every: time.Second / 5, Burst: 20}, uplink.EverySecond)),
		api:    config.API("Slack", "https://slack.com/api"),
		dialer: websocket.Dialer{NetDialContext: config.Dial, Proxy: http.ProxyFromEnvironment, HandshakeTimeout: 15 * time.Second},
		bot:    bearer(botToken),
		app:    bearer(appToken),
		reads:  tier3.Limiter(),
		edits:  tier3.Limiter(),
		chats:  map[chat.ChatID]string{},
		people: map[chat.UserID]string{},
	}
}

// Check implements [chat.Checker]. It opens no socket, which would take events
// from a running copy.
func (a *Adapter) Check(ctx context.Context, layout chat.Layout) []chat.Finding {
	const fix = "check the network, and the app's settings against docs/chat-services.md"
	err := a.logIn(ctx)
	if err == nil {
		err = a.checkScopes(ctx)
	}
	_, unopened := a.socketURL(ctx)
	found := []chat.Finding{uplink.Finding("Slack bot token", err, fix), uplink.Finding("Slack app token", unopened, fix)}
	if err != nil {
		return found
	}
	if _, err := a.listChats(ctx); err != nil {
		return append(found, uplink.Finding("Slack channels", err, fix))
	}
	return append(found, a.misspelt(layout)...)
}

func (a *Adapter) checkScopes(ctx context.Context) error {
	response, err := a.api.Do(ctx, uplink.Request{Method: http.MethodPost, URL: a.api.URL + "/auth.test", Header: a.bot})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	granted := response.Header.Get("X-OAuth-Scopes")
	have := strings.Split(strings.ReplaceAll(granted, " ", ""), ",")
	missing := slices.DeleteFunc(strings.Fields(`chat:write files:read files:write users:read im:write
		channels:read groups:read im:read mpim:read channels:history groups:history im:history mpim:history`),
		func(scope string) bool { return slices.Contains(have, scope) })
	if granted == "" || len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the app lacks the scopes %s", strings.Join(missing, ", "))
}

// identity is who the bot is.
type identity struct {
	URL, User string
	UserID    string       `json:"user_id"`
	BotID     string       `json:"bot_id"`
	Team      chat.SpaceID `json:"team_id"`
}

func (a *Adapter) logIn(ctx context.Context) error {
	self := new(identity)
	if err := a.call(ctx, "auth.test", params{}, self); err != nil {
		return err
	}
	if self.BotID == "" { // the app would answer its own words
		return uplink.Refused("the Slack token is not a bot's", "use the Bot User OAuth Token (xoxb-…)")
	}
	a.self.Store(self)
	return nil
}

func (a *Adapter) socketURL(ctx context.Context) (string, error) {
	var opened struct{ URL string }
	err := a.callAs(ctx, a.app, "apps.connections.open", params{}, &opened)
	if errors.Is(err, chat.ErrRefused) || err != nil && !chat.Transient(err) {
		return "", uplink.Refused("Slack refuses the app token", "turn on Socket Mode, and make an app-level token (xapp-…) with connections:write")
	}
	return opened.URL, err
}

// call runs a method as the bot, and decodes the answer into result, if any.
func (a *Adapter) call(ctx context.Context, method string, p params, result any) error {
	return a.callAs(ctx, a.bot, method, p, result)
}

func (a *Adapter) callAs(ctx context.Context, token http.Header, method string, p params, result any) error {
	var status struct {
		OK    bool
		Error apiError
	}
	request := uplink.Request{Method: http.MethodPost, URL: a.api.URL + "/" + method, Header: token, Form: p}
	if err := a.api.Decode(ctx, request, &status, &result); err != nil || status.OK {
		return err
	}
	return status.Error.classify()
}

func bearer(token string) http.Header {
	return http.Header{"Authorization": {"Bearer " + strings.TrimSpace(token)}}
}

// apiError is Slack's name for an error.
type apiError string

func (e apiError) Error() string { return "from Slack: " + cmp.Or(string(e), "an unreadable answer") }

func (e apiError) classify() error {
	var err error = e
	switch e {
	case "", "internal_error", "fatal_error", "request_timeout":
		return err
	case "ratelimited", "rate_limited", "service_unavailable", "team_added_to_org", "org_login_required":
		return uplink.Later(0, err)
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return uplink.Refused("Slack refuses the bot token", "copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions")
	case "channel_not_found", "thread_not_found", "is_archived":
		return uplink.Gone(err)
	case "not_in_channel":
		err = fmt.Errorf("%w: invite the bot to the channel", err)
	case "missing_scope":
		err = fmt.Errorf("%w: `justin doctor` names it; add it and reinstall the app", err)
	}
	return uplink.Permanent(err)
}
