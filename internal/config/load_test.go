package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"justin/forum"
	"justin/internal/assistant/budget"
	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/grants"
	"justin/internal/feature/schedules"
	"justin/internal/feature/shell"
	"justin/internal/feature/team"
	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/scheduler"
)

func write(t testing.TB, home, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, text string, environ ...string) *config.Config {
	t.Helper()
	c, err := config.Parse("/home/me/.justin", text, nil, append(environ, "HOME=/home/me"))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	zones := cmp.Comparer(func(a, b *time.Location) bool { return a.String() == b.String() })
	if diff := cmp.Diff(want, got, zones, cmpopts.IgnoreUnexported(config.Config{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestAMissingFileIsTheStarter(t *testing.T) {
	c, err := config.Load(filepath.Join(t.TempDir(), "new"), []string{"DISCORD_BOT_TOKEN=abc"})
	if err != nil {
		t.Fatal(err)
	}
	var bound []string
	for i, m := range c.Mindsets {
		equal(t, c.ShortBindings[i].Mindset, m.ID)
		bound = append(bound, fmt.Sprint(m.ID, []string{c.ShortBindings[i].Chat}, m.Default, withheld(m.Tools)))
	}
	equal(t, bound, []string{"main[justin] true [write edit exec checkout browser]", "design-engineer[dev-forum] false []", "sysadmin[sysadmin-forum] false []", "pa[pa-forum] false []"})
	equal(t, c.Accounts, []config.Account{{
		Account: chat.Account{Service: "discord", ID: "default"}, Default: true, Token: "abc",
		Rules: []chat.Rule{{Direct: true}, {}},
	}})
	equal(t, c.Assistant.Pace("discord"), turn.Pace{Window: 2 * time.Second, Mode: turn.Steer})
	equal(t, c.Assistant.Tickets, forum.Settings{Tickets: 20, Depth: 4, Turns: 60})
	equal(t, []int{c.Assistant.MaxReminders, c.Assistant.MaxSteps}, []int{10, 100})
	equal(t, c.Assistant.Budget("pa").Mindset, budget.Limit{DailyUSD: 10, DailyTokens: 10_000_000})
	equal(t, c.Board.Host, "127.0.0.1")
	equal(t, c.Warnings, nil)
}

func TestMindsetsInheritTheDefaults(t *testing.T) {
	c := parse(t, `
mcp: {servers: {mail: {command: mail}, wiki: {url: "https://wiki.test/mcp"}, old: {enabled: false, command: "${UNSET}"}}}
agents:
  defaults:
    workspace: ~/clawd
    model: {primary: sonnet, fallbacks: [openai/gpt-5]}
    models: {anthropic/claude-sonnet-4-5: {alias: Sonnet}}
    sandbox: {mode: all}
    grants: {env: [SHARED]}
    mcp: [wiki]
  entries:
    first: {}
    Ops:
      identity: {name: Otto}
      model: xai/grok-4
      skills: []
      exec: {mode: ask, via: ssh build-box, timeout: 5m}
      grants: {env: DEPLOY, folders: [/srv/www], sshKeys: [~/.ssh/deploy]}
      budget: {dailyUsd: 2}
      mcp: [mail, old]
      github: {repos: [acme/site]}
`, "SHARED=1", "DEPLOY=2")
	equal(t, c.Mindsets, []config.Mindset{{
		Mindset: mindsets.Mindset{ID: "first", Effort: model.EffortLow}, Default: true, Dir: "/home/me/clawd",
		Model: "anthropic/claude-sonnet-4-5", Fallbacks: []model.Ref{"openai/gpt-5"},
		Budget: budget.Limit{DailyUSD: 10, DailyTokens: 10_000_000},
		Exec:   shell.Settings{Mode: shell.Sandbox},
		Grants: grants.Set{Env: []string{"SHARED"}}, MCP: []string{"wiki"},
	}, {
		Mindset: mindsets.Mindset{ID: "ops", Name: "Otto", Effort: model.EffortMedium, Skills: []string{}}, Dir: "/home/me/.justin/workspaces/ops",
		Model:  "xai/grok-4",
		Budget: budget.Limit{DailyUSD: 2, DailyTokens: 10_000_000},
		Exec:   shell.Settings{Mode: shell.Ask, Via: []string{"ssh", "build-box"}, Timeout: 5 * time.Minute},
		Grants: grants.Set{Env: []string{"SHARED", "DEPLOY"}, Folders: []string{"/srv/www"}, SSHKeys: []string{"/home/me/.ssh/deploy"}},
		MCP:    []string{"mail", "wiki"}, Repos: []string{"acme/site"},
	}})
}

func TestSchedules(t *testing.T) {
	c := parse(t, `
agents:
  defaults: {userTimezone: Europe/Berlin, heartbeat: {every: 45, activeHours: {start: 8:30, end: 24:00}}}
  list: [{id: main}, {id: pa, heartbeat: {target: telegram, to: "-100:topic:7"}}]
digest: {at: 07:15}
jobs:
  - {id: a, cron: "0 9 * * 1,5-7", mindset: pa, title: Plan, text: Plan the week}
  - {id: b, every: 2d, action: post, text: Water, destination: {channel: signal, to: +15550100}}
  - {id: c, at: 2030-01-31 09:00, tz: Asia/Tokyo, text: Renew, destination: "channel:ops"}
  - {id: d, enabled: false}
`)
	const berlin = "Europe/Berlin"
	on := func(service chat.Service) chat.Account { return chat.Account{Service: service, ID: "default"} }
	equal(t, c.Jobs, []schedules.Job{{
		Name: "heartbeat of pa", Mindset: "pa", Action: schedules.Heartbeat, To: schedules.Destination{Account: on("telegram"), Chat: "-100", Thread: "7"},
		Rule: scheduler.Rule{Every: 45 * time.Minute, Hours: scheduler.Hours{Start: 510, End: 1440}, Zone: berlin},
	}, {
		Name: "job a", Mindset: "pa", Action: schedules.Ticket, Title: "Plan", Text: "Plan the week",
		Rule: scheduler.Rule{Cron: "0 9 * * 1,5-7", Zone: berlin},
	}, {
		Name: "job b", Mindset: "main", Action: schedules.Post, Text: "Water", To: schedules.Destination{Account: on("signal"), User: "+15550100"},
		Rule: scheduler.Rule{Every: 48 * time.Hour, Zone: berlin},
	}, {
		Name: "job c", Mindset: "main", Action: schedules.Work, Text: "Renew", To: schedules.Destination{Account: on("discord"), Chat: "ops"},
		Rule: scheduler.Rule{At: time.Date(2030, 1, 31, 9, 0, 0, 0, zone(t, "Asia/Tokyo")), Zone: "Asia/Tokyo"},
	}, {
		Name: "digest", Mindset: "main", Action: schedules.Digest, Rule: scheduler.Rule{Cron: "15 7 * * *", Zone: berlin},
	}})
}

func TestAnEmptyAPIURLGivesWayToOpenClawsKey(t *testing.T) {
	c := parse(t, `channels: {telegram: {botToken: t, apiUrl: "", apiRoot: "http://proxy.test"}}`)
	equal(t, c.Accounts[0].APIURL, "http://proxy.test")
}

func TestTZInDotEnvIsTheMachinesZone(t *testing.T) {
	const job = "jobs: [{id: a, every: 1h, tz: local, text: b}]\n"
	for _, test := range []struct {
		text, stored, environ string
		user, job             string
		warnings              int
	}{
		{job, "Asia/Tokyo", "TZ=", "Asia/Tokyo", "Asia/Tokyo", 0},
		{job + "agents: {defaults: {userTimezone: Europe/Berlin}}", "Asia/Tokyo", "", "Europe/Berlin", "Asia/Tokyo", 0},
		{job, "Asia/Tokyo", "TZ=UTC", time.Local.String(), time.Local.String(), 0},
		{job, "Tokyo", "", time.Local.String(), time.Local.String(), 1},
	} {
		c, err := config.Parse("/h", test.text, map[string]string{"TZ": test.stored}, []string{test.environ})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, []any{c.Assistant.Zone.String(), c.Jobs[0].Rule.Zone, len(c.Warnings)}, []any{test.user, test.job, test.warnings})
	}
}

func TestPastedSnippetsWorkAndTheirSurplusIsAWarning(t *testing.T) {
	c := parse(t, `
queue: {mode: collect, cap: 20, byChannel: {slack: steer-backlog}}
messages: {inbound: {debounceMs: 500, byChannel: {whatsapp: 5000}}}
models: {providers: {lan: {baseUrl: "http://box:11434", api: ollama, models: [{id: q, contextWindow: 32000, cost: {input: 0, output: 0}}]}}}
plugins: {entries: {team-mode: {enabled: true, config: {teamId: acme, sharedMemoryMaxChars: 500}}}}
bindings: [{type: route, agentId: main, match: {channel: whatsapp}}]
agents: {entries: {main: {agentDir: /x}}}
`)
	equal(t, c.Assistant.Pace("slack"), turn.Pace{Window: 500 * time.Millisecond, Mode: turn.Steer})
	equal(t, c.Assistant.Pace("discord"), turn.Pace{Window: 500 * time.Millisecond, Mode: turn.Collect})
	equal(t, c.Providers, map[string]providers.Provider{"lan": {BaseURL: "http://box:11434", API: "ollama", Models: []providers.Model{{ID: "q", ContextWindow: 32000}}}})
	equal(t, c.Team, team.Settings{ID: "acme", Name: "acme", DefaultRole: "member", MemoryChars: 500, MembersOnly: true, HowToJoin: "`/team join CODE`"})
	var warned []string
	for _, w := range c.Warnings {
		warned = append(warned, w.Key)
	}
	equal(t, warned, []string{"queue.cap", "messages.inbound.byChannel.whatsapp", "bindings[0].match.channel", "agents.entries.main.agentDir"})
}

func TestEveryFaultIsReportedWithItsFix(t *testing.T) {
	_, err := config.Parse("/h", `agents:
  list:
    - id: sysadmin
      bindigns: ["channel:ops"]
bindings:
  - agentId: sys-admin
    match: {channel: discord}
messages: {queue: {mode: colect}}
`, nil, nil)
	failure, ok := errors.AsType[*config.Error](err)
	if !ok || len(failure.Problems) != 3 {
		t.Fatalf("got %v", err)
	}
	for i, want := range []string{
		`/h/justin.yaml:4: agents.list[0].bindigns: unknown key; did you mean "bindings"?`,
		`/h/justin.yaml:6: bindings[0].agentId: "sys-admin" is not known; did you mean "sysadmin"? (the choices are sysadmin)`,
		`/h/justin.yaml:8: messages.queue.mode: "colect" is not known; did you mean "collect"?`,
	} {
		if got := failure.Problems[i].String(); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestMistakesAreRefusedWithoutQuotingSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"agents:\n\tlist: []":                                             "indent with spaces",
		"github: {token: ${TOKEN}}":                                       "without quotes",
		"github: {token:hunter2hunter2}":                                  "space after the colon",
		"github: {token: '${MISSING}'}":                                   "add MISSING=",
		"github: {token: {source: file, id: /a}}":                         `only "env"`,
		"github: {apiUrl: 'hunter2hunter2'}":                              "not a URL",
		"limits: {steps: '${TOKEN}'}":                                     `"${TOKEN}" is not a number`,
		"limits: {steps: 1}\nlimits: {depth: 1}":                          "already set on line 1",
		"limits: {steps: 1}\n---\nbudget: {}":                             "second document",
		"limits:\n  steps:\u00a05":                                        "non-breaking space",
		"- main":                                                          "expected settings",
		"budget: {dailyUsd: $5}":                                          "only digits",
		"budget: {dailyUsd: 0}":                                           "at least",
		"team: {teamId: ../x}":                                            "cannot be an ID",
		"agents: {list: [{id: a}, {id: A}]}":                              "already used",
		"agents: {list: [{id: a, workspace: .}]}":                         "would expose",
		"agents: {defaults: {grants: {folders: [state/x]}}}":              "would expose",
		"agents: {defaults: {grants: {env: [A=hunter2hunter2]}}}":         "name alone",
		"agents: {defaults: {model: antropic/x}}":                         `did you mean "anthropic"`,
		"agents: {defaults: {userTimezone: Berlin}}":                      "not a time zone",
		"agents: {defaults: {mcp: [mail]}}":                               "the choices are *",
		"agents: {list: [{id: a, bindings: [dev]}]}":                      `write "channel:NAME"`,
		"agents: {list: [{id: a, bindings: [channel: dev]}]}":             "with no space",
		"tools: {deny: [exce]}":                                           `did you mean "exec"`,
		"jobs: [{id: a, text: b, cron: '9 * *'}]":                         "not a cron expression",
		"jobs: [{id: a, text: b, cron: 'TZ=UTC'}]":                        "give that as tz",
		"jobs: [{id: a, text: b, every: 1h, agentId: x}]":                 "yaml:1: jobs[0].agentId: ",
		"mcp: {servers: {a: {command: a, auth: oauth}}}":                  "yaml:1: mcp.servers.a: auth and headers go with url",
		"agents: {defaults: {exec: {security: deny}}}":                    "unknown key",
		"jobs: [{id: a, text: b}]":                                        "exactly one of",
		"channels: {discord: {accounts: {red: {}}}}":                      "needs its own",
		"channels: {discord: {accounts: {a: {token: x}, b: {token: x}}}}": "same login",
	} {
		_, err := config.Parse("/h", text, nil, []string{"TOKEN=hunter2hunter2"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestVariablesAndSecrets(t *testing.T) {
	home := t.TempDir()
	write(t, home, ".env", "# keys\nexport A=stored\nB='from file'\nC=pa$SWORD\n")
	write(t, home, "justin.yaml", `
github: {token: {source: env, provider: default, id: B}}
mcp:
  servers:
    s: {url: "https://x.test/?api_key=in-query", headers: {Authorization: Bearer in-header, Accept: "${A} $${A} ${a} ${C}"}}
`)
	c, err := config.Load(home, []string{"A=process", "B=", "XAI_API_KEY=well-known", "SSH_AUTH_SOCK=/run/agent", "EDITOR=vi"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, c.GitHub.Token, "from file")
	equal(t, c.MCP["s"].Headers["Accept"], "process ${A} ${a} pa$SWORD")
	for _, secret := range []string{"stored", "process", "from file", "well-known", "in-header", "in-query"} {
		if !slices.Contains(c.Secrets, secret) {
			t.Errorf("%q is not hidden", secret)
		}
	}
	if slices.Contains(c.Secrets, "/run/agent") || slices.Contains(c.Secrets, "vi") || os.Getenv("C") != "" {
		t.Errorf("hid too much, or changed the environment: %q", c.Secrets)
	}

	for _, broken := range []string{"A=1\nhunter2\n", "A=1\nB=\"hunter2\n", "A=1\nhunter2"} {
		write(t, home, ".env", broken)
		if _, err = config.Load(home, nil); err == nil || !strings.Contains(err.Error(), ".env:2: ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", broken, err)
		}
	}
}

func TestFilesLoadHoweverTheyWereSaved(t *testing.T) {
	const settings = "{\n\t\"agents\": {\n\t\t\"list\": [{\"id\": \"main\", \"name\": \"시월 \\ud83d\\ude00 ${NAME}\"}]\n\t}\n}\n"
	utf16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	for name, save := range map[string]func(string) string{
		"plain":  strings.Clone,
		"bom":    func(text string) string { return "\ufeff" + text },
		"crlf":   strings.NewReplacer("\n", "\r\n").Replace,
		"cr":     strings.NewReplacer("\n", "\r").Replace,
		"utf-16": utf16,
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			write(t, home, "justin.yaml", save(settings))
			write(t, home, ".env", save("# mine\nNAME=é\n"))
			c, err := config.Load(home, nil)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, c.Mindsets[0].Name, "시월 😀 é")
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(config.Starter)
	f.Add("a: &a {agents: *a}\nagents: *a\nchannels: {discord: {guilds: {1: true}}}\njobs: [x]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse("/h", text, nil, nil)
		if _, typed := errors.AsType[*config.Error](err); !typed && (err != nil || len(c.Mindsets) == 0) {
			t.Fatalf("got %v, %v", c, err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	home := b.TempDir()
	write(b, home, "justin.yaml", config.Starter)
	write(b, home, ".env", "DISCORD_BOT_TOKEN=abc\nANTHROPIC_API_KEY=def\n")
	for b.Loop() {
		if _, err := config.Load(home, nil); err != nil {
			b.Fatal(err)
		}
	}
}

func TestABlankFileIsRefusedOnReloadOnlyIfItHadText(t *testing.T) {
	for before, refused := range map[string]bool{"": false, "limits: {steps: 5}": true} {
		home := t.TempDir()
		write(t, home, config.File, before)
		c, err := config.Load(home, nil)
		if err != nil {
			t.Fatal(err)
		}
		write(t, home, config.File, "\n")
		_, err = c.Reload(nil)
		equal(t, err != nil && strings.Contains(err.Error(), "is empty"), refused)
	}
}
