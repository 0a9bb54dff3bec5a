package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

const intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent | pollVotes

// pollVotes are the intents for votes in servers and in DMs, which discordgo has no names for.
const pollVotes discordgo.Intent = 1<<24 | 1<<25

// Why a connection ends.
var (
	ErrUndialled = errors.New("cannot reach Discord's gateway")
	errSilent    = errors.New("the gateway stopped answering heartbeats")
	errClosed    = errors.New("the gateway closed the connection, or asked for a new one")
	ErrInvalid   = errors.New("the gateway declared the session invalid")
	errStalled   = errors.New("the gateway did not finish the login in time")
)

// socket is the connection beneath one discordgo session, and the means of
// controlling it: discordgo itself bears five missed heartbeats, and answers
// every refusal with another login.
type socket struct {
	net.Conn
	gateway    *discordgo.Session
	end        context.CancelCauseFunc
	open       atomic.Bool // the login is over
	unanswered atomic.Bool // nothing has been read since the last heartbeat

	// discordgo's write lock guards these.
	heartbeat time.Time // when the last was sent
	others    int       // messages since then
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.unanswered.Store(false)
	if err != nil && s.open.Load() {
		s.end(fmt.Errorf("%w: %w", errClosed, err))
	}
	return n, err
}

func (s *socket) Close() error {
	if s.open.Load() {
		s.end(errClosed)
	}
	return s.Conn.Close()
}

// Get implements [websocket.BufferPool], only in order to be called before each
// message that discordgo sends, and not for pongs or TLS's own records. Between
// heartbeats one other message is in order, such as the login. A second is
// discordgo answering a refusal.
func (s *socket) Get() any {
	var fault error
	if sent := s.gateway.LastHeartbeatSent; !sent.Equal(s.heartbeat) {
		if s.heartbeat, s.others = sent, 0; s.unanswered.Swap(true) {
			fault = errSilent
		}
	} else if s.others++; s.others > 1 {
		fault = ErrInvalid
	}
	if fault != nil {
		s.end(fault)
		s.Conn.Close()
	}
	return nil
}

func (*socket) Put(any) {}

// knownGateway answers the one request that discordgo makes before it dials.
type knownGateway string

func (url knownGateway) RoundTrip(*http.Request) (*http.Response, error) {
	body, err := json.Marshal(map[string]knownGateway{"url": url})
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, err
}

// Connect logs in with a discordgo session that is never used again, and hands
// its events to handle, one at a time, until ctx ends. It calls end when the
// connection is lost.
func (r *Client) Connect(ctx context.Context, end context.CancelCauseFunc, url string, maxWait time.Duration, handle func(*discordgo.Event)) error {
	gateway, err := discordgo.New(r.token)
	if err != nil {
		return err
	}
	conn := &socket{gateway: gateway, end: end}
	dial, proxy := r.dial, http.ProxyFromEnvironment
	if dial == nil {
		dial = new(net.Dialer).DialContext
	} else {
		proxy = nil
	}
	var dialled atomic.Bool
	gateway.Dialer = &websocket.Dialer{Proxy: proxy, WriteBufferPool: conn, NetDial: func(network, address string) (net.Conn, error) {
		raw, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		conn.Conn = raw
		dialled.Store(true)
		context.AfterFunc(ctx, func() { raw.Close() })
		return conn, nil
	}}
	gateway.Client = &http.Client{Transport: knownGateway(url)}
	gateway.Identify.Intents = intents
	gateway.Compress, gateway.StateEnabled, gateway.ShouldReconnectOnError = false, false, false
	gateway.SyncEvents, gateway.LogLevel = true, discordgo.LogError-1
	gateway.AddHandler(func(*discordgo.Session, *discordgo.Connect) { conn.open.Store(true) })
	gateway.AddHandler(func(_ *discordgo.Session, e *discordgo.Event) {
		if e.Type == "READY" && conn.open.Load() { // discordgo has logged in anew, and events were missed
			end(ErrInvalid)
		} else if ctx.Err() == nil {
			handle(e)
		}
	})

	// Open takes no context, and deadlocks for good if it is asked to reconnect
	// before it returns. Its goroutine is then left behind.
	opened := make(chan error, 1)
	go func() { opened <- gateway.Open() }()
	select {
	case err = <-opened:
	case <-time.After(maxWait):
		end(errStalled)
	case <-ctx.Done():
	}
	switch err = cmp.Or(context.Cause(ctx), err); {
	case err == nil:
		return nil
	case !dialled.Load(), errors.Is(err, websocket.ErrBadHandshake):
		return fmt.Errorf("%w: %w", ErrUndialled, err)
	}
	return loginError(err)
}
