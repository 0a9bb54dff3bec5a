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
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Service is Slack's name in addresses and in the configuration.
const Service chat.Service = "slack"

// Config describes one app in one workspace.
type Config struct {
	Account  chat.AccountID
	BotToken string // xoxb-…
	AppToken string // xapp-…, with the scope connections:write
	URL      string // the Web API, if not https://slack.com/api

	// Both are optional. Dial opens the socket.
	Client *http.Client
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Adapter is one app in one workspace.
type Adapter struct {
	uplink.Keeper
	config Config
	api    *slack.Client
	reads  *rate.Limiter // of history
	edits  *rate.Limiter
	self   atomic.Pointer[slack.AuthTestResponse]

	mu     sync.Mutex
	chats  map[chat.ChatID]string // names of those that the bot is in
	people map[chat.UserID]string
}

// New returns an adapter, which does nothing until it is used.
func New(config Config) *Adapter {
	client := *cmp.Or(config.Client, http.DefaultClient)
	client.Timeout = cmp.Or(client.Timeout, 2*time.Minute)
	tier3 := uplink.Pace{Every: time.Minute / 50, Burst: 20} // for each method, across the workspace
	account := chat.Account{Service: Service, ID: config.Account}
	return &Adapter{
		Keeper: uplink.NewKeeper(account, uplink.NewPacer(uplink.Pace{Every: time.Second / 5, Burst: 20}, uplink.EverySecond)),
		config: config,
		api: slack.New(strings.TrimSpace(config.BotToken), slack.OptionAppLevelToken(strings.TrimSpace(config.AppToken)),
			slack.OptionHTTPClient(&client), slack.OptionAPIURL(strings.TrimSuffix(cmp.Or(config.URL, slack.APIURL), "/")+"/")),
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
	self, err := a.logIn(ctx)
	if err == nil {
		err = missingScopes(self.Header.Get("X-OAuth-Scopes"))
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

func missingScopes(granted string) error {
	have := strings.Split(strings.ReplaceAll(granted, " ", ""), ",")
	missing := slices.DeleteFunc(strings.Fields(`chat:write files:read files:write users:read im:write
		channels:read groups:read im:read mpim:read channels:history groups:history im:history mpim:history`),
		func(scope string) bool { return slices.Contains(have, scope) })
	if granted == "" || len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the app lacks the scopes %s", strings.Join(missing, ", "))
}

func (a *Adapter) logIn(ctx context.Context) (*slack.AuthTestResponse, error) {
	self, err := a.api.AuthTestContext(ctx)
	if err != nil {
		return nil, classify(err)
	}
	if self.BotID == "" { // the app would answer its own words
		return nil, uplink.Refused("the Slack token is not a bot's", "use the Bot User OAuth Token (xoxb-…)")
	}
	a.self.Store(self)
	return self, nil
}

func (a *Adapter) socketURL(ctx context.Context) (string, error) {
	_, address, err := a.api.StartSocketModeContext(ctx)
	if err = classify(err); errors.Is(err, chat.ErrRefused) || err != nil && !chat.Transient(err) {
		return "", uplink.Refused("Slack refuses the app token", "turn on Socket Mode, and make an app-level token (xapp-…) with connections:write")
	}
	return address, err
}

// code is Slack's name for an error, if it is one of Slack's.
func code(err error) string {
	answer, _ := errors.AsType[slack.SlackErrorResponse](err)
	return answer.Err
}

func classify(cause error) error {
	if cause == nil {
		return nil
	}
	if _, ok := errors.AsType[*url.Error](cause); ok {
		return uplink.Unanswered("Slack", cause)
	}
	err := fmt.Errorf("from Slack: %w", cause)
	if limit, ok := errors.AsType[*slack.RateLimitedError](cause); ok {
		return uplink.Later(limit.RetryAfter, err)
	}
	if status, ok := errors.AsType[slack.StatusCodeError](cause); ok {
		return uplink.ByStatus(status.Code, 0, err)
	}
	switch code(cause) {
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
