// Package board is the local board: one more chat adapter, whose service is a
// page in the owner's browser.
//
// It stores only what is unread or can still be undone. What the owner does goes through the
// same sink as any chat's messages, and pages are read from the journal, so they
// also show the tickets that live on other services. They show only what the
// owner may read, need the token from the printed link, and load nothing from
// elsewhere.
//
// This package is the adapter, the server and its handlers. Package page builds the pages.
package board

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"justin/internal/assistant"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/chat/accounts"
	"justin/internal/feature/mail"
	"justin/internal/feature/search"
	"justin/internal/intake"
	"justin/internal/journal"
	"justin/internal/wake"
	"justin/mindsets"
)

// Account is the board's one account.
var Account = page.Account

// ErrNoBoard means that the pages cannot be served until the owner changes something.
var ErrNoBoard = errors.New("the board cannot be served")

// owner is the board's one user: whoever holds its token.
var owner = chat.User{ID: "owner"}

// Config is what the board takes from outside.
type Config struct {
	Host     string // an IP address
	Port     int    // zero for any that is free
	StateDir string // holds the token, and uploads
	page.Services
	Setup    Setup
	Index    *search.Index
	FindMail func(context.Context, *mail.Account) error
	// Listening is given the link that opens the board, token and all.
	Listening func(link string)
	Triggers  func() http.Handler // of their paths, which have secrets of their own
}

func (c Config) address() string { return net.JoinHostPort(c.Host, strconv.Itoa(c.Port)) }

// Attach adds the board to settings, after every other account, and gives each
// mindset a chat on it.
func Attach(s *assistant.Settings, c Config) {
	s.Accounts = append(s.Accounts, accounts.Config{Account: Account, Login: c.address(), Local: true, Open: func() chat.Adapter { return New(c) }})
	s.Access[Account] = intake.Access{Rules: []chat.Rule{{}, {Direct: true}}}
	for _, m := range s.Roster.Mindsets {
		if m.Member == 0 {
			s.Roster.Bindings = append(s.Roster.Bindings, mindsets.Binding{Mindset: m.ID, Service: Account.Service, Chat: string(m.ID), Makes: true})
		}
	}
}

// Server is the adapter.
type Server struct {
	Config
	port       atomic.Int64 // where links lead; zero if nowhere
	rearranged wake.Signal
	planned    wake.Signal // an act has been stored
	// hasModels remembers, until the settings change, that every mindset has a model.
	hasModels atomic.Bool
}

// New returns a board. It does nothing until it is run.
func New(c Config) *Server {
	b := &Server{Config: c, rearranged: wake.NewSignal(), planned: wake.NewSignal()}
	b.port.Store(int64(c.Port))
	return b
}

// Run serves the pages. If it cannot, and there is another account to say so on,
// the board's tickets go on without them and each new setting is cause to try again.
func (srv *Server) Run(ctx context.Context, sink chat.Sink) error {
	var server *http.Server
	defer func() {
		if server != nil {
			_ = server.Close() // what was acknowledged is stored, and pages reconnect
		}
	}()
	for online := false; ; online = true {
		if err := sink.Arranged(ctx, srv.surroundings(sink.Layout())); err != nil {
			return err
		}
		if server == nil {
			var err error
			if server, err = srv.serve(sink); err != nil {
				srv.port.Store(0)
				if len(srv.ChatAccounts()) == 0 { // it is the only way to reach justin
					return err
				}
				if err := sink.Warn(ctx, "Chat works, but "+err.Error()+"."); err != nil {
					return err
				}
			}
		}
		if !online {
			sink.Online()
		}
		if err := srv.actUntilRearranged(ctx); err != nil || ctx.Err() != nil {
			return err
		}
	}
}

func (srv *Server) serve(sink chat.Sink) (*http.Server, error) {
	creds, err := loadCredentials(srv.StateDir)
	if err != nil {
		return nil, fmt.Errorf("%w without its token: %w", ErrNoBoard, err)
	}
	srv.Secrets.Add(creds.token, creds.prefix)
	listener, err := srv.listen()
	if err != nil {
		return nil, err
	}
	srv.port.Store(int64(listener.Addr().(*net.TCPAddr).Port))
	server := &http.Server{Handler: newSite(srv, sink, creds), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the board has stopped listening", "reason", err)
		}
	}()
	srv.Listening(srv.origin() + "/?token=" + creds.token)
	return server, nil
}

// CheckMove fails if the board, leaving a host and port, could not have the configured ones.
func (c Config) CheckMove(host string, port int) error {
	if c.Host == host && c.Port == port {
		return nil
	}
	if c.Port == port && (anyHost(host) || anyHost(c.Host)) {
		c.Port = 0 // or the board would be in its own way
	}
	probe, err := c.listen()
	if err != nil {
		return err
	}
	return probe.Close()
}

func anyHost(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsUnspecified()
}

// listen takes the board's port. Its error says what to change.
func (c Config) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", c.address())
	if err != nil {
		return nil, fmt.Errorf("%w on %s (%w): stop what is using it, or change `gateway.port` or `gateway.bind` in justin.yaml",
			ErrNoBoard, c.address(), errors.Unwrap(err))
	}
	return listener, nil
}

func (srv *Server) surroundings(layout chat.Layout) chat.Surroundings {
	found := chat.Surroundings{Owner: owner, Channels: map[string]chat.Place{}}
	for _, want := range layout.Channels {
		found.Channels[want.Ref] = srv.place(chat.ChatID(want.Ref))
	}
	return found
}

// place describes a mindset's chat: #justin for the default one, and else a forum.
func (srv *Server) place(id chat.ChatID) chat.Place {
	at := chat.Address{Account: Account, Chat: id}
	if string(id) == string(srv.Settings().Roster.Default) {
		return chat.Place{Address: at, Kind: chat.Channel, Name: "justin"}
	}
	return chat.Place{Address: at, Kind: chat.Forum, Name: string(id)}
}

// Rearrange implements [chat.Arranger].
func (srv *Server) Rearrange() {
	srv.hasModels.Store(false)
	srv.rearranged.Raise()
}

func (srv *Server) origin() string {
	host := srv.Host
	if anyHost(host) {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.FormatInt(srv.port.Load(), 10))
}

// Link implements [chat.Linker]. A link holds no secret, so it opens only in a
// browser that has had the token.
func (srv *Server) Link(at chat.Address) string {
	if srv.port.Load() == 0 {
		return ""
	}
	return srv.origin() + "/at/" + url.PathEscape(string(at.Chat)) + "/" + url.PathEscape(string(at.Thread))
}

// PageURL returns the link to any conversation's page, or "" if the board is not listening.
func PageURL(running *accounts.Manager, id journal.ConversationID) string {
	if b, ok := running.State(Account).Adapter.(*Server); ok && b.port.Load() != 0 {
		return fmt.Sprint(b.origin(), "/threads/", id)
	}
	return ""
}

// The outbox is what the pages show, so whatever is sent is there already, and
// it only remains to give it an ID that every attempt agrees on.

// Split implements [chat.Adapter]. A page holds markdown of any length.
func (*Server) Split(markdown string) []string {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	return []string{markdown}
}

// Send implements [chat.Adapter].
func (*Server) Send(_ context.Context, out chat.Outgoing) (chat.MessageID, error) {
	return chat.MessageID(out.Key), nil
}

// OpenPost implements [chat.Poster].
func (*Server) OpenPost(_ context.Context, post chat.NewPost) (chat.ThreadID, error) {
	return chat.ThreadID(digest(post.Key)), nil
}

// FindPost implements [chat.Poster].
func (srv *Server) FindPost(ctx context.Context, post chat.NewPost, _ time.Time) (chat.ThreadID, error) {
	return srv.OpenPost(ctx, post)
}

// Show implements [chat.Poster].
func (*Server) Show(context.Context, chat.Address, chat.Look) error { return nil }

// digest makes a short name that says nothing of the text.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}
