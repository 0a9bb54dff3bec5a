package network

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"justin/internal/lazy"
)

// A Place is a host's name, a range of addresses, or the LAN.
type Place struct {
	Host  string       `json:",omitempty"`
	Range netip.Prefix `json:",omitzero"`
	// LAN is the private ranges, without this machine.
	LAN bool `json:",omitempty"`
	// Port is zero for every port.
	Port uint16 `json:",omitempty"`
}

// Parse reads the places that a rule opens.
func Parse(entries ...string) (rule Rule, err error) {
	for _, entry := range entries {
		place, err := ParsePlace(entry)
		if err != nil {
			return Rule{}, err
		}
		rule.Open = append(rule.Open, place)
	}
	return rule, nil
}

var hostName = lazy.Regexp(`^([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z_][a-z0-9_-]*$`)

// ParsePlace reads an entry such as wiki.lan, localhost:3000, 10.0.0.5, 192.168.1.0/24 or lan.
func ParsePlace(entry string) (Place, error) {
	invalid := fmt.Errorf("%q is not a host or a range; write it like wiki.lan, localhost:3000, 10.0.0.0/8 or lan", entry)
	var p Place
	text := strings.ToLower(strings.TrimSpace(entry))
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return Place{Range: prefix.Masked()}, nil
	}
	if host, service, err := net.SplitHostPort(text); err == nil {
		port, err := strconv.ParseUint(service, 10, 16)
		if err != nil || port == 0 {
			return Place{}, invalid
		}
		text, p.Port = host, uint16(port)
	}
	switch ip, err := netip.ParseAddr(strings.Trim(text, "[]")); {
	case err == nil:
		return p.at(ip), nil
	case text == "lan":
		p.LAN = true
	default:
		if p.Host = strings.TrimSuffix(text, "."); !hostName().MatchString(p.Host) {
			return Place{}, invalid
		}
	}
	return p, nil
}

// ParseURL returns the host and port that a URL leads to. As in HTTP_PROXY, the scheme may be left out.
func ParseURL(address string) (Place, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return Place{}, err
	}
	standard := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return ParsePlace(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), standard, "1080"))) // the rest are SOCKS
}

// at returns the place's port at one address.
func (p Place) at(ip netip.Addr) Place {
	ip = destination(ip)
	return Place{Range: netip.PrefixFrom(ip, ip.BitLen()), Port: p.Port}
}

// String is the entry that [ParsePlace] reads.
func (p Place) String() string {
	host := p.Host
	switch {
	case p.LAN:
		host = "lan"
	case p.Range.IsSingleIP():
		host = p.Range.Addr().String()
	case p.Range.IsValid():
		host = p.Range.String()
	}
	if p.Port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(p.Port)))
}
