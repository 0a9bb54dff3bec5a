package discord

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat/chattest"
)

func TestOnlyAnUnansweredHeartbeatOrASecondLoginEndsTheConnection(t *testing.T) {
	for steps, want := range map[string]error{
		"beat":                      nil,
		"beat beat":                 errSilent,
		"beat read beat read beat":  nil,
		"beat read pong beat":       nil,
		"beat read message beat":    nil,
		"message read message":      errInvalid,
		"message beat read message": nil,
		"beat read message hangup":  errClosed,
	} {
		ours, gateway := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, gateway) }()
		ctx, end := context.WithCancelCause(t.Context())
		conn := &socket{Conn: ours, gateway: new(discordgo.Session), end: end}
		conn.open.Store(true)
		for step := range strings.FieldsSeq(steps) {
			switch step {
			case "beat":
				conn.gateway.LastHeartbeatSent = conn.gateway.LastHeartbeatSent.Add(time.Minute)
				conn.Get()
			case "message":
				conn.Get()
			case "pong":
				_, _ = conn.Write([]byte{0})
			case "read":
				go func() { _, _ = gateway.Write([]byte{0}) }()
				_, _ = conn.Read(make([]byte, 1))
			case "hangup":
				conn.Close()
			}
		}
		if got := context.Cause(ctx); !errors.Is(got, want) {
			t.Errorf("%s: ended with %v, want %v", steps, got, want)
		}
		ours.Close()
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
