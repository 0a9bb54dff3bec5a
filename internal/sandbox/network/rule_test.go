package network

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
)

// These tests only judge addresses. They connect to nothing.

func TestOnlyPublicAddressesArePermitted(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1
			192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2002:a00:1::%eth0 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := (Rule{}).Permits(netip.AddrPortFrom(netip.MustParseAddr(address), 80)); got != want {
				t.Errorf("%s: permitted is %v", address, got)
			}
		}
	}
}

func TestGrantsOpenWhatTheyName(t *testing.T) {
	for _, c := range []struct{ grants, open, closed string }{
		{"", "8.8.4.4:7583", "8.8.8.8:443 8.8.8.8:2375"},
		{"LocalHost.:3000", "127.0.0.1:3000 [::1]:3000 0.0.0.0:3000", "127.0.0.1:3001 127.0.0.2:3000"},
		{"10.1.0.9/16 fd00::5", "[::ffff:10.1.2.3]:80 [fd00::5]:80", "10.2.0.1:80 [fd00::6]:80"},
		{"lan", "10.0.0.1:22 192.168.0.3:7583 100.64.0.1:80 [fd00::5]:80",
			"192.168.0.2:80 127.0.0.1:80 169.254.1.1:80 [fe80::1]:80 100.100.100.200:80 [fd00:ec2::254]:80 10.0.0.7:8080"},
		{"", "[2a02:1:2:4::20]:80", "[2a02:1:2:3::20]:80 [2a02:1:9:7::1]:80 8.8.8.9:80"},
		{"lan", "[2a02:1:2:3::20]:80 8.8.8.9:80", "[2a02:1:2:3::10]:80"},
		{"lan:22", "10.0.0.1:22", "10.0.0.1:23"},
		{"localhost 192.168.0.0/24", "127.0.0.1:80 192.168.0.2:80", "127.0.0.1:7583 [::1]:7583 [::]:7583 192.168.0.2:7583"},
		{"127.0.0.1:7583 10.0.0.7:8080", "127.0.0.1:7583 10.0.0.7:8080", "[::1]:7583"},
	} {
		rule, err := Parse(strings.Fields(c.grants)...)
		if err != nil {
			t.Fatal(err)
		}
		daemons, _ := Parse("localhost:7583", "10.0.0.7:8080")
		rule.Closed = daemons.Open
		rule = rule.Resolve(t.Context())
		rule.Own = nil
		for own := range strings.FieldsSeq("8.8.8.8/29 192.168.0.2/24 2a02:1:2:3::10/128 2a02:1:9::1/56 fe80::2/64 169.254.0.2/16") {
			rule.Own = append(rule.Own, netip.MustParsePrefix(own))
		}
		sent, _ := json.Marshal(rule)
		var received Rule
		if err := json.Unmarshal(sent, &received); err != nil {
			t.Fatal(err)
		}
		for want, addresses := range map[bool]string{true: c.open, false: c.closed} {
			for address := range strings.FieldsSeq(addresses) {
				if got := received.Permits(netip.MustParseAddrPort(address)); got != want {
					t.Errorf("with %q, %s: permitted is %v", c.grants, address, got)
				}
			}
		}
	}
}

func TestEntriesHaveOneSpelling(t *testing.T) {
	for entry, want := range map[string]string{
		"Wiki.LAN.": "wiki.lan", "[::1]:80": "[::1]:80", "[::1]": "::1", "10.1.2.3/8": "10.0.0.0/8", "LAN": "lan", "0.0.0.0:80": "127.0.0.1:80",
	} {
		if place, err := ParsePlace(" " + entry + "\r"); err != nil || place.String() != want {
			t.Errorf("%q: got %s, %v", entry, place, err)
		}
	}
	for _, entry := range []string{"", "http://wiki.lan", "10.0.0.0/33", "*.lan", "a:0", "a:65536", ":80", "3000", "10.0.0.256", "a b", "a\nb"} {
		if _, err := Parse(entry); err == nil {
			t.Errorf("%q was taken", entry)
		}
	}
}
