package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"justin/internal/disk"
)

const refreshTimeout = 30 * time.Second

// grant is a stored login.
type grant struct {
	URL    string // the only server to which the token is sent
	Client *oauth2.Config
	Token  *oauth2.Token
}

// Login signs in to a server with OAuth: discovery, a registered client or else dynamic registration, and
// PKCE. It hands show the address to open in a browser, and waits for the
// browser to come back to a loopback port. A running justin uses the new token.
func (p *Pool) Login(ctx context.Context, name string, show func(address string)) error {
	s := p.server(name)
	if s == nil || !s.config.OAuth {
		return fmt.Errorf("mcp.servers has no server %q with auth: oauth", name)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", s.config.CallbackPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	var registered *oauthex.ClientCredentials
	saved, offline := false, ""
	if s.config.ClientID != "" {
		registered, offline = &oauthex.ClientCredentials{ClientID: s.config.ClientID}, "&access_type=offline" // or Google gives no refresh token
		if s.config.ClientSecret != "" {
			registered.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: s.config.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		Client:                p.http,
		PreregisteredClient:   registered,
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true, // it must still match
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "justin",
			RedirectURIs:            []string{"http://" + listener.Addr().String() + "/callback"},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return awaitBrowser(ctx, listener, args.URL+offline, show)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			saved = true
			return oauth2.StaticTokenSource(token), save(s.file("token"), grant{s.config.URL, client, token})
		},
	})
	if err != nil {
		return err
	}
	// The server's refusal of an anonymous request says where to sign in.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.config.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return s.config.Validate()
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	refusal, err := p.http.Do(request)
	if err == nil {
		defer refusal.Body.Close()
		err = handler.Authorize(ctx, request, refusal)
	}
	if err == nil && !saved {
		err = errors.New("it answers 403 and offers no way to sign in")
	}
	if err != nil {
		return fmt.Errorf("sign in to %s: %s", name, s.config.mask(err.Error()))
	}
	return nil
}

func awaitBrowser(ctx context.Context, listener net.Listener, address string, show func(string)) (*auth.AuthorizationResult, error) {
	sent, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	answers := make(chan url.Values, 1)
	callback := &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != sent.Query().Get("state") {
			http.Error(w, "This is not the sign-in that justin is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this tab and go back to the terminal.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = callback.Serve(listener) }()
	defer func() { _ = callback.Shutdown(ctx) }()
	show(address)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("refused with %q", answer.Get("error"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}

func (s *server) loginNeeded() error { return fmt.Errorf("sign in with: justin mcp login %s", s.name) }

// accessToken returns the stored token, refreshed if it has expired or is the refused one.
func (s *server) accessToken(ctx context.Context, refused string) (string, error) {
	// A refresh token may be good for one use. So one caller in all processes
	// spends it, and stores its successor even if the call is stopped meanwhile.
	ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, s.pool.http), refreshTimeout)
	defer cancel()
	path := s.file("token")
	unlock, err := disk.Lock(ctx, path+".lock")
	if err != nil {
		return "", fmt.Errorf("read the token: %w", err)
	}
	defer unlock()
	var stored grant
	switch {
	case load(path, &stored) != nil || stored.URL != s.config.URL || stored.Token == nil:
		return "", s.loginNeeded()
	case stored.Token.Valid() && stored.Token.AccessToken != refused:
		return stored.Token.AccessToken, nil
	case stored.Client == nil || stored.Token.RefreshToken == "":
		return "", s.loginNeeded()
	}
	token, err := stored.Client.TokenSource(ctx, &oauth2.Token{RefreshToken: stored.Token.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refusal.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return "", fmt.Errorf("refresh the token: %s", refusal.Response.Status)
		}
		return "", s.loginNeeded()
	} else if err != nil {
		return "", fmt.Errorf("refresh the token: %w", err)
	}
	stored.Token = token
	return token.AccessToken, save(path, stored)
}
