package sandbox

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/sandbox/network"
)

// Reach is where a confined command may connect, in addresses: the spec's rule, and what
// it takes to use the internet from here. That is the DNS resolvers, and the proxy and
// registries in the command's environment. A proxy goes where its own rules let it.
func (s Spec) Reach(ctx context.Context) network.Rule {
	rule := s.Network
	rule.Open, rule.Servers = slices.Clone(rule.Open), cmp.Or(rule.Servers, ServersOf(s.Cache))
	open := func(place network.Place, err error) {
		if err == nil && !slices.Contains(rule.Open, place) {
			rule.Open = append(rule.Open, place)
		}
	}
	for _, pair := range append(sharedEnv(), s.Env...) {
		name, value, _ := strings.Cut(pair, "=")
		if !slices.Contains(addressNames, name) {
			continue
		}
		for address := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '|' }) {
			if address != "direct" && address != "off" { // GOPROXY's keywords
				open(network.ParseURL(address))
			}
		}
	}
	resolvers, _ := os.ReadFile("/etc/resolv.conf")
	for line := range strings.Lines(string(resolvers)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" {
			open(network.ParsePlace(net.JoinHostPort(words[1], "53")))
		}
	}
	return rule.Resolve(ctx)
}

// ServersOf is the record of the servers started by the commands that share a
// [Spec.Cache]. It lies beside the cache, where they cannot write.
func ServersOf(cache string) network.Servers {
	return network.Servers(filepath.Join(filepath.Dir(cache), ".servers", filepath.Base(cache)))
}
