package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gorilla/websocket"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

const (
	acknowledgeWithin = 3 * time.Second
	silence           = 45 * time.Second // Slack pings several times in this
)

// errRefresh is Slack's request for a new socket, which comes every few hours.
var errRefresh = errors.New("a new socket was asked for by Slack")

// Run implements [chat.Adapter].
func (a *Adapter) Run(ctx context.Context, sink chat.Sink) error {
	return a.Keep(ctx, sink, a.lookUp, func(ctx context.Context, link *uplink.Link) error {
		return (&session{Adapter: a, link: link}).run(ctx)
	})
}

// session is a stretch of time in which no event is missed.
type session struct {
	*Adapter
	link  *uplink.Link
	since string // the value of sinceMark
}

func (s *session) run(ctx context.Context) error {
	if err := s.logIn(ctx); err != nil {
		return err
	}
	// The socket opens before history is read, so that nothing falls between them.
	current, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer func() { current.close() }()
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	s.link.Online()
	refreshes := uplink.Pace{Every: time.Minute, Burst: 2}.Limiter()
	for {
		if err := s.serve(ctx, current); !errors.Is(err, errRefresh) || !refreshes.Allow() {
			return err
		}
		next, err := s.dial(ctx)
		if err != nil {
			return err
		}
		current.close() // Slack repeats on the next what is unacknowledged here
		current = next
		if err := s.store(ctx, time.Now()); err != nil {
			return err
		}
	}
}

func (s *session) serve(ctx context.Context, from *socket) error {
	for e := range from.envelopes {
		var err error
		switch e.Type {
		case "disconnect":
			return errRefresh
		case "events_api":
			if err = s.event(ctx, e.Payload); err == nil {
				err = from.acknowledge(e)
			}
		case "interactive", "slash_commands":
			// Slack never repeats these, and shows an error after three seconds.
			err = from.acknowledge(e)
			s.command(ctx, e.Payload)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("the socket to Slack closed: %w", from.err)
}

type envelope struct {
	ID      string `json:"envelope_id"`
	Type    string
	Payload json.RawMessage
}

// socket is one connection in Socket Mode.
type socket struct {
	conn      *websocket.Conn
	close     context.CancelFunc
	envelopes chan envelope
	err       error // why envelopes is closed
}

func (a *Adapter) dial(ctx context.Context) (*socket, error) {
	address, err := a.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	conn, _, err := a.dialer.DialContext(ctx, address, nil) //nolint:bodyclose // the handshake's body needs no closing
	if err != nil {
		return nil, uplink.Unanswered("Slack's socket", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { conn.Close() })
	// The buffer lets pings be answered during a catch-up.
	s := &socket{conn: conn, close: cancel, envelopes: make(chan envelope, 256)}
	go func() {
		defer close(s.envelopes)
		s.err = s.read(ctx)
	}()
	return s, nil
}

func (s *socket) read(ctx context.Context) error {
	alive := func() error { return s.conn.SetReadDeadline(time.Now().Add(silence)) }
	pong := s.conn.PingHandler()
	s.conn.SetPingHandler(func(data string) error { return errors.Join(alive(), pong(data)) })
	s.conn.SetReadLimit(4 << 20)
	for {
		var e envelope
		if err := errors.Join(alive(), s.conn.ReadJSON(&e)); err != nil {
			return err
		}
		select {
		case s.envelopes <- e:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *socket) acknowledge(e envelope) error {
	return errors.Join(s.conn.SetWriteDeadline(time.Now().Add(silence)), s.conn.WriteJSON(map[string]string{"envelope_id": e.ID}))
}
