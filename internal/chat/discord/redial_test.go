package discord

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/chat/chattest"
	"justin/internal/chat/uplink"
)

// gatewayURL answers every request with itself.
type gatewayURL string

func (url gatewayURL) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"url":"` + string(url) + `"}`))}, nil
}

func TestAGatewayThatKeepsHangingUpIsDialledEverMoreSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials []time.Time
		adapter := New(uplink.Config{Client: &http.Client{Transport: gatewayURL("ws://gateway.test")},
			Dial: func(context.Context, string, string) (net.Conn, error) {
				dials = append(dials, time.Now())
				ours, gateway := net.Pipe()
				return ours, gateway.Close()
			}}, "dummy", nil)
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
