package board

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"justin/internal/board/page"
	"justin/internal/feature/triggers"
)

const (
	tokenFile  = "board-token"
	cookieName = "justin"
	cookieLife = 365 * 24 * time.Hour
	policy     = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// credentials are what opens the board.
type credentials struct {
	token string
	// prefix is the folder that the pages are in, and the cookie's path. A browser
	// sends a host's cookies to all its ports, so with a path that could be guessed,
	// a site that a mindset serves on this machine would be handed the token.
	prefix string
}

func loadCredentials(dir string) (credentials, error) {
	file := filepath.Join(dir, tokenFile)
	stored, err := os.ReadFile(file)
	token := strings.TrimSpace(string(stored))
	if errors.Is(err, fs.ErrNotExist) || err == nil && token == "" {
		token = rand.Text()
		err = renameio.WriteFile(file, []byte(token+"\n"), 0o600)
	}
	return credentials{token, digest(token)}, err
}

func (c credentials) root() string { return "/" + c.prefix }

func (c credentials) is(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(c.token)) == 1
}

func (c credentials) heldBy(r *http.Request) bool {
	return c.is(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) ||
		slices.ContainsFunc(r.CookiesNamed(cookieName), func(cookie *http.Cookie) bool { return c.is(cookie.Value) })
}

// ServeHTTP checks who is asking, before any page.
func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	held := s.credentials.heldBy(r)
	switch path := r.URL.Path; {
	case path == "/healthz":
		s.answering(s.healthz)(w, r)
	case path == "/metrics" && (held || fromLoopback(r) && ownHost(r.Host)):
		s.answering(s.metrics)(w, r)
	case strings.HasPrefix(path, triggers.Path):
		s.Triggers().ServeHTTP(w, r)
	case !ownHost(r.Host):
		http.Error(w, "Open the board by this machine's IP address, by its host name, or as localhost.", http.StatusMisdirectedRequest)
	case strings.HasPrefix(path, "/assets/"):
		http.FileServerFS(page.Assets).ServeHTTP(w, r)
	case s.credentials.is(strings.TrimSpace(r.URL.Query().Get("token"))):
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.credentials.token, Path: s.credentials.root() + "/",
			MaxAge: int(cookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode})
		s.redirect(w, r, "/")
	case held:
		s.pages.ServeHTTP(w, r)
	default:
		// In a browser that has been let in, this page's script knows the way on.
		write(w, http.StatusUnauthorized, page.Locked(whyLocked(r)))
	}
}

// whyLocked says what is wrong with the token that a request has, if it has one.
func whyLocked(r *http.Request) string {
	switch {
	case r.URL.Query().Has("token"):
		return "That is not this board’s token. It may have been cut short, or replaced since."
	case len(r.CookiesNamed(cookieName)) > 0:
		return "The board’s token has been replaced since this browser was let in."
	}
	return ""
}

// ownHost refuses a name that someone else's DNS could point at this machine.
func ownHost(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return true
	}
	own, err := os.Hostname()
	return err == nil && strings.TrimSuffix(name, ".local") == strings.TrimSuffix(strings.ToLower(own), ".local")
}

func fromLoopback(r *http.Request) bool {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr().IsLoopback()
}
