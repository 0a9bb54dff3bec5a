package daemon

import (
	"context"
	"net"
	"net/http"
	"time"
)

// connectTimeout leaves time to reach a fallback model within ten seconds.
const connectTimeout = 4 * time.Second

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Network is the way out of the process.
type Network struct {
	// Client has no overall timeout, since answers stream and polls are long.
	Client *http.Client
	// dial is nil where each part's own way of dialling will do.
	dial dialFunc
}

func NewNetwork(dial dialFunc) Network {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     5 * time.Minute,
		MaxIdleConnsPerHost: 4,
		ForceAttemptHTTP2:   true,
		// Without pings, requests would queue on a dead connection for a quarter of an hour.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 10 * time.Second},
	}
	if dial != nil {
		transport.Proxy, transport.DialContext = nil, dial
	}
	return Network{&http.Client{Transport: transport}, dial}
}
