package grants

import (
	"net/netip"
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/config"
)

// These tests only judge addresses. They connect to nothing.

func settings(net ...string) *config.Config {
	return &config.Config{
		Mindsets: []config.Mindset{{ID: "dev", Grants: config.Grants{Net: net}}},
		Accounts: []config.Account{
			{Account: chat.Account{Service: config.Signal}, APIURL: "http://127.0.0.1:8080"},
			{Account: chat.Account{Service: config.Telegram}, APIURL: "http://localhost:8081"},
		},
		MCP: []config.Server{{URL: "http://localhost:9000/mcp"}, {}},
	}
}

func TestSignalAndMCPServersOpenOnlyToTheirOwnPort(t *testing.T) {
	for _, c := range []struct {
		grant, to string
		want      bool
	}{
		{"localhost", "127.0.0.1:8080", false}, {"localhost", "127.0.0.1:9000", false}, {"localhost", "127.0.0.1:8081", true},
		{"localhost:9000", "127.0.0.1:9000", true},
	} {
		cfg, to := settings(c.grant), netip.MustParseAddrPort(c.to)
		if got := Rule(cfg, "dev").Resolve(t.Context()).Permits(to); got != c.want || Rule(cfg, "other").Resolve(t.Context()).Permits(to) {
			t.Errorf("with %s, %s: permitted is %v, or it is for another mindset", c.grant, c.to, got)
		}
	}
}

func TestAQuestionSaysWhatAnAddressOpens(t *testing.T) {
	for entry, want := range map[string]string{
		"localhost": "own machine, **on every port**", "lan:22": "every other machine", "127.0.0.1:8080": "Signal",
		"169.254.1.1:80": "credentials", "0.0.0.0/0": "credentials",
	} {
		if action, err := connecting(settings(), entry); err != nil || !strings.Contains(action, want) {
			t.Errorf("%s: %q, %v", entry, action, err)
		}
	}
}
