package config_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"justin/internal/config"
)

// These tests only judge addresses. They connect to nothing.

func withServices(t *testing.T, granted string) *config.Config {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, config.File), []byte(`
agents: {list: [{id: dev, grants: {net: [`+granted+`]}}]}
gateway: {port: 7000}
channels:
  signal: {account: "+15550000000", httpUrl: "http://127.0.0.1:8080"}
  telegram: {botToken: "1:made-up", apiRoot: "http://localhost:8081"}
  msteams: {appId: a, appPassword: made-up, tenantId: c, webhook: {port: 7001}}
models:
  providers:
    near: {baseUrl: "http://127.0.0.1:1234/v1", api: openai-completions}
    far: {baseUrl: "http://10.0.0.7:3000/v1", api: openai-completions}
mcp: {servers: {notes: {url: "http://localhost:9000/mcp"}, program: {command: "true"}}}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(home, []string{"HTTPS_PROXY=http://user:made-up@127.0.0.1:3128"})
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestLocalServicesPortsAreReservedWithNoGrant(t *testing.T) {
	for _, mindset := range []string{"dev", "a member's agent"} {
		got := withServices(t, "").Grants().Rule(mindset).Resolve(t.Context()).ReservedPorts()
		if want := []uint16{1234, 3128, 7000, 7001, 8080, 8081, 9000, 11434}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", mindset, got, want)
		}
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
		all, to := withServices(t, `"`+c.grant+`"`).Grants(), netip.MustParseAddrPort(c.to)
		if got := all.Rule("dev").Resolve(t.Context()).Permits(to); got != c.want || all.Rule("other").Resolve(t.Context()).Permits(to) {
			t.Errorf("with %s, %s: permitted is %v, or it is for another mindset", c.grant, c.to, got)
		}
	}
}
