package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	resolveTimeout = 3 * time.Second
	connectTimeout = 5 * time.Second
)

// Resolve returns the rule as it stands now, in addresses alone. A name that does not resolve opens nothing.
func (r Rule) Resolve(ctx context.Context) Rule {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	// Open goes last, so that a slow name there cannot use up the others' time.
	r.Closed, r.Reserved, r.Open, r.Own = resolve(ctx, r.Closed), resolve(ctx, r.Reserved), resolve(ctx, r.Open), ownAddresses()
	return r
}

func resolve(ctx context.Context, places []Place) []Place {
	found := make([][]Place, len(places))
	var lookups sync.WaitGroup
	for i, p := range places {
		if p.Host == "" {
			found[i] = []Place{p}
			continue
		}
		lookups.Go(func() {
			ips, _ := lookup(ctx, p.Host)
			for _, ip := range ips {
				found[i] = append(found[i], p.at(ip))
			}
		})
	}
	lookups.Wait()
	return slices.Concat(found...)
}

// lookup puts IPv4 first: where IPv6 is broken, it fails by timing out.
func lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if host == "localhost" { // programs take it for both, whatever /etc/hosts says
		return []netip.Addr{loopback4, netip.IPv6Loopback()}, nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	slices.SortStableFunc(ips, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	return ips, err
}

// A DeniedError means that the rule does not permit an address.
type DeniedError struct{ Address netip.AddrPort }

func (e DeniedError) Error() string {
	return e.Address.String() + " is not a public address, and the owner has not granted it"
}

// A DialFunc is the DialContext of a [net.Dialer].
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer connects only where the rule permits. It dials the very address that it
// checked, so a name that resolves differently the second time gains nothing.
// A nil dial means the system's.
func (r Rule) Dialer(dial DialFunc) DialFunc {
	r.Reserved = nil // it matters only to listeners, and would cost lookups
	if dial == nil {
		dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, service, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		port, err := strconv.ParseUint(service, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("%s is not a port", service)
		}
		ips, err := lookup(ctx, host)
		if err != nil {
			return nil, err
		}
		rule := r.Resolve(ctx)
		err = DeniedError{netip.AddrPortFrom(ips[0].Unmap(), uint16(port))}
		for _, ip := range ips {
			if to := netip.AddrPortFrom(ip.Unmap(), uint16(port)); rule.Judge("tcp", to) == Allowed {
				var conn net.Conn
				if conn, err = dial(ctx, network, to.String()); err == nil {
					return conn, nil
				}
			}
		}
		return nil, err
	}
}
