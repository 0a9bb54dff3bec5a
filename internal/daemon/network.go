package daemon

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/chat/discord"
	"justin/internal/chat/msteams"
	"justin/internal/chat/signal"
	"justin/internal/chat/slack"
	"justin/internal/chat/telegram"
	"justin/internal/chat/uplink"
	"justin/internal/config"
	"justin/internal/feature/mail"
)

// connectTimeout leaves time to reach a fallback model within ten seconds.
const connectTimeout = 4 * time.Second

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Network is the way out of the process.
type Network struct {
	// Client has no overall timeout, since answers stream and polls are long.
	Client *http.Client
	// dial is nil where each part's own way of dialling will do.
	dial dialFunc
}

// NewNetwork returns the real network or, with dial, one that connects only through it.
func NewNetwork(dial dialFunc) Network {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     5 * time.Minute,
		MaxIdleConnsPerHost: 4,
		ForceAttemptHTTP2:   true,
		// Without pings, requests would queue on a dead connection for a quarter of an hour.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 10 * time.Second},
	}
	if dial != nil {
		transport.Proxy, transport.DialContext = nil, dial
	}
	return Network{&http.Client{Transport: transport}, dial}
}

// accountConfig returns an account to connect.
func (n Network) accountConfig(account config.Account) accounts.Config {
	return accounts.Config{
		Account: account.Account,
		Login:   fmt.Sprint([]string{account.APIURL, account.Token, account.AppToken, account.Number}, account.Teams, spaces(account)),
		Open:    func() chat.Adapter { return n.adapter(account) },
	}
}

func (n Network) adapter(a config.Account) chat.Adapter {
	common := uplink.Config{Account: a.Account, URL: a.APIURL, Client: n.Client, Dial: n.dial}
	switch a.Service {
	case config.Telegram:
		return telegram.New(common, a.Token)
	case config.Slack:
		return slack.New(common, a.Token, a.AppToken)
	case config.Signal:
		return signal.New(common, a.Number)
	case config.MSTeams:
		return msteams.New(common, a.Teams)
	}
	return discord.New(common, a.Token, spaces(a))
}

// spaces lists the only servers that an account hears, or nothing if it hears any.
func spaces(account config.Account) (only []chat.SpaceID) {
	for _, rule := range account.Rules {
		switch {
		case rule.Direct || rule.Off || slices.Contains(only, rule.Space):
		case rule.Space == "":
			return nil
		default:
			only = append(only, rule.Space)
		}
	}
	return only
}

// Mail returns the way to mail servers.
func (n Network) Mail() mail.Network {
	if n.dial == nil {
		return mail.Network{HTTP: n.Client, Dial: (&net.Dialer{Timeout: connectTimeout}).DialContext}
	}
	return mail.Network{HTTP: n.Client, Dial: n.dial, Resolver: &net.Resolver{PreferGo: true, Dial: n.dial}}
}

// AddMail tries an account whose servers the owner has seen, and stores it if it works.
func (h *Home) AddMail(ctx context.Context, a mail.Account) error {
	h.Redactor.Add(a.Password)
	if err := h.Net.Mail().Try(ctx, a); err != nil {
		return err
	}
	return h.Editor().AddMail(a)
}
