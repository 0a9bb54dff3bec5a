package mcp

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"justin/internal/secret"
)

// Server says how to reach a server: by Command or by URL.
type Server struct {
	Command string
	Args    []string
	// Env is added to the allow-listed environment.
	Env map[string]string
	// Cwd defaults to the user's home.
	Cwd string

	URL     string
	Headers map[string]string
	// OAuth means that requests carry the token that [Pool.Login] obtained.
	OAuth bool
	// ClientID and ClientSecret are a registered client's, which usually needs a fixed CallbackPort.
	ClientID, ClientSecret string
	CallbackPort           int
	// SSE means that the server speaks the older HTTP transport.
	SSE bool

	// ConnectTimeout and CallTimeout have defaults.
	ConnectTimeout, CallTimeout time.Duration

	Rules
}

// Rules are globs over the server's own names for its tools.
type Rules struct {
	// Include, if not empty, names the only tools offered. Exclude wins over it.
	Include, Exclude []string
	// Approve names the tools that wait for a person.
	Approve []string
}

// Validate says what to change in a server's configuration.
func (s Server) Validate() error {
	address, err := url.Parse(s.URL)
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New("set either command or url")
	case s.Command != "" && (s.OAuth || len(s.Headers) > 0):
		return errors.New("auth and headers go with url; give a command its secrets in env")
	case s.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("url must begin with http:// or https://")
	}
	for _, glob := range slices.Concat(s.Include, s.Exclude, s.Approve) {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("%q is not a pattern such as send_*", glob)
		}
	}
	return nil
}

// fingerprint changes when the way to reach the server does.
func (s Server) fingerprint() string {
	s.Rules = Rules{}
	return digest(fmt.Sprintf("%#v", s))
}

// connectTimeout by default leaves npx time to download a server.
func (s Server) connectTimeout() time.Duration { return cmp.Or(s.ConnectTimeout, time.Minute) }
func (s Server) callTimeout() time.Duration    { return cmp.Or(s.CallTimeout, 5*time.Minute) }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// mask hides what may be a secret in text that a server or a library wrote.
func (s Server) mask(text string) string {
	var secrets secret.Redactor
	for _, value := range slices.Concat([]string{s.URL, s.ClientSecret}, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers))) {
		secrets.Add(strings.TrimPrefix(value, "Bearer "))
	}
	return secrets.Redact(text)
}

// matches accepts a tool's name with or without its server's prefix, so that a
// rule written either way holds.
func matches(globs []string, names ...string) bool {
	plain := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") } // so that * matches a slash too
	for _, glob := range globs {
		for _, name := range names {
			if ok, _ := path.Match(plain(glob), plain(name)); ok {
				return true
			}
		}
	}
	return false
}
