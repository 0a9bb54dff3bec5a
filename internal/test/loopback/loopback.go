// Package loopback gives tests clients that cannot leave the machine.
package loopback

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
)

// Dial connects to a literal loopback address, and refuses any other without
// looking it up.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if to, err := netip.ParseAddrPort(address); err != nil || !to.Addr().IsLoopback() {
		return nil, fmt.Errorf("a test tried to reach %s", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// Client returns an HTTP client that dials with [Dial].
func Client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: Dial}}
}
