package config_test

import "testing"

func TestALoginIsReadAsAnOrigin(t *testing.T) {
	cfg := parse(t, `agents: {list: [{id: pa, grants: {logins: ["A@Shop.example.com", "B@https://example.com:443/login", "C@http://localhost:3000"]}}]}`)
	equal(t, cfg.Mindsets[0].Grants.Logins, []string{"A@https://shop.example.com", "B@https://example.com", "C@http://localhost:3000"})
}
