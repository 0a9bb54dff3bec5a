package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

const (
	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent
	// longestHeartbeat is more than a heartbeat takes on the wire, and less than
	// an identify.
	longestHeartbeat = 160
)

var (
	errSilent  = errors.New("the gateway stopped answering heartbeats")
	errClosed  = errors.New("the gateway closed the connection")
	errInvalid = errors.New("the gateway declared the session invalid")
	errStalled = errors.New("the gateway did not finish the login in time")
)

// socket is the connection beneath one discordgo session, and the means of
// controlling it: discordgo itself bears five missed heartbeats, answers every
// refusal with another login, and takes a second to close.
type socket struct {
	net.Conn
	end        context.CancelCauseFunc
	open       atomic.Bool // the login is over
	unanswered atomic.Bool // nothing has been read since the last heartbeat
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.unanswered.Store(false)
	if err != nil && s.open.Load() {
		s.end(fmt.Errorf("%w: %w", errClosed, err))
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	var fault error
	switch {
	case !s.open.Load():
	case len(p) > longestHeartbeat:
		fault = errInvalid
	case s.unanswered.Swap(true):
		fault = errSilent
	}
	if fault != nil {
		s.end(fault)
		return 0, fault
	}
	return s.Conn.Write(p)
}

func (s *socket) Close() error {
	if s.open.Load() {
		s.end(errClosed)
	}
	return s.Conn.Close()
}

// knownGateway answers the one request that discordgo makes before it dials.
type knownGateway string

func (url knownGateway) RoundTrip(*http.Request) (*http.Response, error) {
	body, err := json.Marshal(map[string]knownGateway{"url": url})
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, err
}

// connect logs in with a discordgo session that is never used again, and hands
// its events to [session.handle] until ctx ends. It calls dialled once there is
// a connection on which to log in.
func (s *session) connect(ctx context.Context, url string, patience time.Duration, dialled func()) error {
	gateway, err := discordgo.New(s.config.Token)
	if err != nil {
		return err
	}
	conn := &socket{end: s.end}
	dial, proxy := s.config.Dial, http.ProxyFromEnvironment
	if dial == nil {
		dial = new(net.Dialer).DialContext
	} else {
		proxy = nil
	}
	dialOver := make(chan struct{})
	endDial := sync.OnceFunc(func() { close(dialOver) })
	gateway.Dialer = &websocket.Dialer{Proxy: proxy, NetDial: func(network, address string) (net.Conn, error) {
		defer endDial()
		raw, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		conn.Conn = raw
		context.AfterFunc(ctx, func() { raw.Close() })
		return conn, nil
	}}
	gateway.Client = &http.Client{Transport: knownGateway(url)}
	gateway.Identify.Intents = intents
	gateway.Compress, gateway.StateEnabled, gateway.ShouldReconnectOnError = false, false, false
	gateway.SyncEvents, gateway.LogLevel = true, discordgo.LogError-1

	ready := false
	gateway.AddHandler(func(*discordgo.Session, *discordgo.Connect) {
		conn.open.Store(true)
		if !ready {
			s.end(errInvalid)
		}
	})
	gateway.AddHandler(func(_ *discordgo.Session, e *discordgo.Event) {
		ready = true
		if ctx.Err() == nil {
			if err := s.handle(e.Type, e.RawData); err != nil {
				s.log.Warn("cannot read an event", "event", e.Type, "error", err)
				s.sweepSoon.raise()
			}
		}
	})

	// Open takes no context, and deadlocks for good if it is asked to reconnect
	// before it returns. Its goroutine is then left behind.
	opened := make(chan error, 1)
	go func() {
		defer endDial()
		opened <- gateway.Open()
	}()
	stalled := time.AfterFunc(patience, func() { s.end(errStalled) })
	defer stalled.Stop()
	select {
	case <-dialOver:
		if conn.Conn != nil {
			dialled()
		}
	case <-ctx.Done():
	}
	select {
	case err = <-opened:
	case <-ctx.Done():
	}
	if err != nil && ctx.Err() == nil {
		return loginError(err)
	}
	return context.Cause(ctx)
}
