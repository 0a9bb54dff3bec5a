package api

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"
)

func TestOnlyAnUnansweredHeartbeatOrASecondLoginEndsTheConnection(t *testing.T) {
	for steps, want := range map[string]error{
		"beat":                      nil,
		"beat beat":                 errSilent,
		"beat read beat read beat":  nil,
		"beat read pong beat":       nil,
		"beat read message beat":    nil,
		"message read message":      ErrInvalid,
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
