package discord

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/chat/chattest"
)

func TestOneUnansweredHeartbeatEndsTheConnectionAtTheNext(t *testing.T) {
	ours, gateway := net.Pipe()
	defer ours.Close()
	go func() { _, _ = io.Copy(io.Discard, gateway) }()
	ctx, end := context.WithCancelCause(t.Context())
	conn := &socket{Conn: ours, end: end}
	conn.open.Store(true)
	for beat, want := range []error{nil, errSilent} {
		if _, _ = conn.Write([]byte(`{"op":1,"d":7}`)); !errors.Is(context.Cause(ctx), want) {
			t.Fatalf("heartbeat %d ended the connection with %v, want %v", beat+1, context.Cause(ctx), want)
		}
	}
}

func TestAGatewayThatKeepsHangingUpIsDialledEverMoreSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials []time.Time
		adapter := New(Config{Account: "default", Token: "dummy", Client: &http.Client{Transport: knownGateway("ws://gateway.test")},
			Dial: func(context.Context, string, string) (net.Conn, error) {
				dials = append(dials, time.Now())
				ours, gateway := net.Pipe()
				return ours, gateway.Close()
			}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := adapter.Run(ctx, new(chattest.Sink)); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		var delays []time.Duration
		for i := 1; i < len(dials); i++ {
			delays = append(delays, dials[i].Sub(dials[i-1]))
		}
		if len(delays) < 10 || !slices.IsSorted(delays) || delays[0] > time.Second || delays[9] < time.Minute {
			t.Errorf("the delays were %v", delays)
		}
	})
}
