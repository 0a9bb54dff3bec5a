package config_test

import (
	"strings"
	"testing"

	"justin/internal/config"
)

func TestALoginIsReadAsAnOrigin(t *testing.T) {
	cfg := parse(t, `agents: {list: [{id: pa, grants: {logins: ["A@Shop.example.com", "B@https://example.com:443/login", "C@http://localhost:3000"]}}]}`)
	equal(t, cfg.Mindsets[0].Grants.Logins, []string{"A@https://shop.example.com", "B@https://example.com", "C@http://localhost:3000"})
}

func TestALoginThatCouldLeakIsRefused(t *testing.T) {
	for grants, want := range map[string]string{
		`{logins: [A]}`:                         "one site",
		`{logins: ["A@*.example.com"]}`:         "one site",
		`{logins: ["A@example.com"], env: [A]}`: "cannot be both",
	} {
		home := t.TempDir()
		write(t, home, config.File, "agents: {list: [{id: pa, grants: "+grants+"}]}")
		if _, err := config.Load(home, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", grants, err, want)
		}
	}
}
