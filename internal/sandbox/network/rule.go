// Package network is the one rule for where a mindset may connect, by a command
// or by web_fetch: the public internet, and the places that the owner has granted.
package network

import (
	"net"
	"net/netip"
	"slices"
)

// A Rule says where connections may go. The zero value permits the public internet.
type Rule struct {
	Open []Place `json:",omitempty"`
	// Closed are services that act as justin with no password. Unless one is public,
	// only an open place that names the port opens it.
	Closed []Place `json:",omitempty"`
	// Reserved are services that justin trusts or offers. No command may take the port of
	// a local one, or it could stand in for the service while that is down.
	Reserved []Place `json:",omitempty"`
	// Own are this machine's addresses, each with its network's length. [Rule.Resolve] fills them in.
	Own []netip.Prefix `json:",omitempty"`
	// Servers are the mindset's own, which it reaches without a grant; see [Rule.Judge].
	Servers Servers `json:",omitempty"`
}

// Permits reports whether a rule that [Rule.Resolve] returned lets a connection go to an address.
func (r Rule) Permits(to netip.AddrPort) bool {
	ip, port := destination(to.Addr()), to.Port()
	closed := slices.ContainsFunc(r.Closed, func(p Place) bool {
		// A service of this machine may listen on all of its addresses.
		return p.Port == port && (p.Range.Contains(ip) || r.Local(ip) && r.Local(p.Range.Addr()))
	})
	for _, p := range r.Open {
		inside := p.Range.Contains(ip) || p.LAN && (private(ip) || r.onLink(ip)) && !r.Local(ip)
		if inside && (p.Port == port || p.Port == 0 && !closed) {
			return true
		}
	}
	return public(ip) && !r.onLink(ip)
}

// onLink reports whether a public address is on one of this machine's networks, as a
// home's devices are with IPv6. No firewall guards those from here, nor the machine itself.
func (r Rule) onLink(ip netip.Addr) bool {
	return public(ip) && slices.ContainsFunc(r.Own, func(own netip.Prefix) bool {
		return netip.PrefixFrom(own.Addr(), min(own.Bits(), 64)).Contains(ip) // DHCPv6 gives a /128 within a /64
	})
}

// ReservedPorts lists the ports of this machine that no command may take.
func (r Rule) ReservedPorts() (ports []uint16) {
	for _, p := range r.Reserved {
		if r.Local(p.Range.Addr()) {
			ports = append(ports, p.Port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// Local reports whether an address is this machine's.
func (r Rule) Local(ip netip.Addr) bool {
	ip = destination(ip)
	return ip.IsLoopback() || slices.ContainsFunc(r.Own, func(own netip.Prefix) bool { return own.Addr() == ip })
}

// destination is where a connection to an address really goes.
func destination(ip netip.Addr) netip.Addr {
	switch ip = ip.Unmap().WithZone(""); ip {
	case netip.IPv4Unspecified():
		return loopback4
	case netip.IPv6Unspecified():
		return netip.IPv6Loopback()
	}
	return ip
}

var loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func within(ip netip.Addr, ranges ...string) bool {
	return slices.ContainsFunc(ranges, func(r string) bool { return netip.MustParsePrefix(r).Contains(ip) })
}

// private is what "lan" means. Some clouds keep their metadata service in these ranges.
func private(ip netip.Addr) bool {
	return (ip.IsPrivate() || within(ip, carrierNAT)) && !within(ip, "100.100.100.200/32", "fd00:ec2::/32", "fd20:ce::254/128")
}

func public(ip netip.Addr) bool {
	if within(ip, "64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		return public(netip.AddrFrom4([4]byte(ip.AsSlice()[12:])))
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && (ip.Is4() || within(ip, "2000::/3")) && !within(ip, reserved...)
}

const carrierNAT = "100.64.0.0/10" // which Tailscale uses too

var reserved = []string{
	"0.0.0.0/8", "192.0.0.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4", carrierNAT,
	"168.63.129.16/32",       // Azure's host agent
	"2001::/23", "2002::/16", // Teredo and 6to4 tunnel to any IPv4 address
	"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
}

func ownAddresses() (own []netip.Prefix) {
	addresses, _ := net.InterfaceAddrs() // a sandbox may hide them; the ranges still hold
	for _, address := range addresses {
		if network, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, network)
		}
	}
	return own
}
