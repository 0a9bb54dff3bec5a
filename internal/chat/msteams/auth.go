package msteams

import (
	"context"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"justin/internal/chat/uplink"
)

const (
	issuer    = "https://api.botframework.com"
	channelID = "msteams"
)

// logIn returns the header that carries the bot's own token.
func (a *Adapter) logIn(ctx context.Context) (http.Header, error) {
	if tenant := a.config.TenantID; len(tenant) != 36 || strings.Trim(tenant, "0123456789abcdef-") != "" {
		return nil, uplink.Refused("the Teams tenant is not a GUID", "copy the Directory (tenant) ID from the app's registration")
	}
	a.tokenMu.Lock()
	defer a.tokenMu.Unlock()
	if !a.token.Valid() {
		login := clientcredentials.Config{
			ClientID: a.config.AppID, ClientSecret: a.config.AppPassword, AuthStyle: oauth2.AuthStyleInParams,
			TokenURL: a.api.URL + "/" + a.config.TenantID + "/oauth2/v2.0/token",
			Scopes:   []string{issuer + "/.default"},
		}
		token, err := login.Token(context.WithValue(ctx, oauth2.HTTPClient, a.api.HTTP))
		if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			if status := answer.Response.StatusCode; status == http.StatusBadRequest || status == http.StatusUnauthorized {
				return nil, uplink.Refused("Microsoft refuses the Teams bot's login ("+answer.ErrorCode+")",
					"check the app ID and tenant ID, and that the password is the value of a client secret that has not expired")
			}
			err = errors.New(answer.Response.Status)
		}
		if err != nil {
			return nil, uplink.Later(0, uplink.Unanswered("Microsoft's login", err))
		}
		a.token = token
	}
	return http.Header{"Authorization": {"Bearer " + a.token.AccessToken}}, nil
}

// verify returns the service URL that a request's token vouches for.
func (a *Adapter) verify(r *http.Request) (string, error) {
	var claims struct {
		jwt.RegisteredClaims
		ServiceURL string `json:"serviceurl"`
	}
	_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims,
		func(token *jwt.Token) (any, error) { return a.keys.find(r.Context(), token) },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer(issuer), jwt.WithAudience(a.config.AppID),
		jwt.WithExpirationRequired(), jwt.WithLeeway(5*time.Minute))
	if err == nil && claims.ServiceURL == "" {
		err = errors.New("the token names no service URL")
	}
	return claims.ServiceURL, err
}

// keyring holds Microsoft's signing keys. It fetches them again when a request
// finds them a day old or lacking its key, which anyone can cause, so not often.
type keyring struct {
	api uplink.Client

	mu             sync.Mutex
	keys           map[string]*rsa.PublicKey // by ID
	fetched, tried time.Time
}

func (k *keyring) load(ctx context.Context) error {
	keys, err := k.fetch(ctx)
	if err == nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.keys, k.fetched = keys, time.Now()
	}
	return err
}

func (k *keyring) find(ctx context.Context, token *jwt.Token) (*rsa.PublicKey, error) {
	id, _ := token.Header["kid"].(string)
	if id == "" {
		return nil, errors.New("the token names no key")
	}
	k.mu.Lock()
	key := k.keys[id]
	due := (key == nil || time.Since(k.fetched) > 24*time.Hour) && time.Since(k.tried) > 5*time.Minute
	if due {
		k.tried = time.Now()
	}
	k.mu.Unlock()
	// A caller that hangs up must not use up the try. If it fails, the old keys serve.
	if due && k.load(context.WithoutCancel(ctx)) == nil {
		return k.find(ctx, token)
	}
	if key == nil {
		return nil, errors.New("the token's key is not one of Microsoft's for Teams")
	}
	return key, nil
}

// fetch keeps only the keys that are endorsed for Teams.
func (k *keyring) fetch(ctx context.Context) (map[string]*rsa.PublicKey, error) {
	var published struct {
		URL  string `json:"jwks_uri"` // where the metadata says that the keys are
		Keys []struct {
			Kty, Kid, N, E string
			Endorsements   []string
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	err := k.api.Decode(ctx, uplink.Request{URL: k.api.URL + "/v1/.well-known/openidconfiguration"}, &published)
	if err == nil {
		err = k.api.Decode(ctx, uplink.Request{URL: published.URL}, &published)
	}
	if err != nil {
		return nil, fmt.Errorf("reading Teams' signing keys: %w", err)
	}
	keys := map[string]*rsa.PublicKey{}
	for _, key := range published.Keys {
		n, badN := base64.RawURLEncoding.DecodeString(strings.TrimRight(key.N, "="))
		e, badE := base64.RawURLEncoding.DecodeString(strings.TrimRight(key.E, "="))
		if key.Kty == "RSA" && badN == nil && badE == nil && slices.Contains(key.Endorsements, channelID) {
			keys[key.Kid] = &rsa.PublicKey{N: new(big.Int).SetBytes(n), E: int(new(big.Int).SetBytes(e).Int64())}
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("none of Microsoft's signing keys is for Teams")
	}
	return keys, nil
}
