package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/feature/grants"
)

func read(t *testing.T, home, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(home, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEditsKeepCommentsReferencesAndLayout(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"indented": {`# Mine.
github:
    token: "${TOKEN}"   # from .env

agents:
    list:
    -   id: main   # café
        grants:
            env: OLD
        heartbeat:
            prompt: |
                Look around.

                # not a comment

# The end.
limits: {steps: 'it''s'}`, `# Mine.
github:
    token: "${TOKEN}"   # from .env

agents:
    list:
    -   id: main   # café
        grants:
            env: ["OLD", "TOKEN"]
        heartbeat:
            prompt: |
                Look around.

                # not a comment
    - id: legal
      name: "Law: $${TOKEN}"
      bindings: ["channel:legal-forum"]
    defaults:
      grants:
        folders: ["/srv/my site"]

# The end.
limits: {steps: "5"}`},
		"json": {`{
	"github": {"token": "${TOKEN}"},
	"agents": {
		"entries": {
			"main": {"name": "é ]}"} # mine
		}
	}
}
`, `{
	"github": {"token": "${TOKEN}"},
	"agents": {
		"entries": {
			"main": {"name": "é ]}", "grants": {"env": ["TOKEN"]}}, # mine
			"legal": {"name": "Law: $${TOKEN}", "bindings": ["channel:legal-forum"]}
		},
		"defaults": {"grants": {"folders": ["/srv/my site"]}}
	},
	"limits": {"steps": "5"}
}
`},
		"empty values and crlf": {
			"agents:\r\n  defaults: # later\r\n  list:\r\n    - id: main\r\n      grants:\r\n        env:\r\n          - OLD\r\n",
			"agents:\r\n  defaults: {\"grants\": {\"folders\": [\"/srv/my site\"]}} # later\r\n  list:\r\n    - id: main\r\n      grants:\r\n        env:\r\n          - OLD\r\n          - TOKEN\r\n" +
				"    - id: legal\r\n      name: \"Law: $${TOKEN}\"\r\n      bindings: [\"channel:legal-forum\"]\r\nlimits:\r\n  steps: \"5\"\r\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := config.Editor{Home: t.TempDir()}
			write(t, e.Home, "justin.yaml", test.before)
			if err := errors.Join(
				e.SetEnv("TOKEN", "dummy-secret-value"),
				e.Set("limits.steps", "5"),
				e.AddMindset("legal", "Law: ${TOKEN}", []string{"channel:legal-forum"}),
				e.Grant("main", grants.Env, "TOKEN"),
				e.Grant("main", grants.Env, "TOKEN"),
				e.Grant(config.Everyone, grants.Folder, "/srv/my site"),
			); err != nil {
				t.Fatal(err)
			}
			equal(t, read(t, e.Home, "justin.yaml"), test.after)
		})
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	const before = "agents:\n  list:\n    - {id: a, bindings: [channel:a], grants: &both {env: [X]}}\n    - {id: b, grants: *both}\n"
	e := config.Editor{Home: t.TempDir()}
	write(t, e.Home, "justin.yaml", before)
	for want, err := range map[string]error{
		"already; choose":  e.AddMindset("A", "", nil),
		"cannot be an ID":  e.AddMindset("../x", "", nil),
		"already bound":    e.AddMindset("c", "", []string{"channel:a"}),
		"choices are a, b": e.Grant("nobody", grants.Env, "Y"),
		"anchor":           e.Grant("a", grants.Env, "Y"),
		"would expose":     e.Grant(config.Everyone, grants.Folder, "/"),
		"unknown key":      e.Set("limits.stpes", "1"),
		"single value":     e.Set("agents.list", "1"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	equal(t, read(t, e.Home, "justin.yaml"), before)
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	for _, before := range []string{config.Starter, "", "# nothing yet", "{}", "agents:\n  list: []\n"} {
		e := config.Editor{Home: t.TempDir()}
		write(t, e.Home, "justin.yaml", before)
		var edits sync.WaitGroup
		for i := range 5 {
			edits.Go(func() {
				if err := e.AddMindset(fmt.Sprint("m", i), "", nil); err != nil {
					t.Error(err)
				}
			})
		}
		edits.Wait()
		equal(t, len(parse(t, read(t, e.Home, "justin.yaml")).Mindsets), 4+5)
	}
}

func TestSetEnvKeepsAnyValueAndThePrivacy(t *testing.T) {
	e := config.Editor{Home: t.TempDir()}
	write(t, e.Home, ".env", "# mine\nexport KEY=old\nOTHER=1")
	for _, value := range []string{"a b #c", "it's $HOME ${OTHER}", "two\nOTHER=lines", `ends\`, `{"a": "b"}`, "007"} {
		if err := e.SetEnv("KEY", value); err != nil {
			t.Fatal(err)
		}
		got, err := env.Read(e.Home)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, got, map[string]string{"KEY": value, "OTHER": "1"})
	}
	if text := read(t, e.Home, ".env"); !strings.HasPrefix(text, "# mine\nKEY=") {
		t.Errorf("got %q", text)
	}
	info, err := os.Stat(filepath.Join(e.Home, ".env"))
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
