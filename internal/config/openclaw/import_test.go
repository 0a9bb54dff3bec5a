package openclaw_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/config/openclaw"
	"justin/internal/feature/schedules"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/test/cputime"
	"justin/mindsets"
)

func jobLine(j schedules.Job) []any {
	return []any{j.Name, j.Mindset, j.Rule.Cron, j.Rule.Every, j.Rule.Zone, j.To.Account, j.To.Chat, j.To.Thread, j.To.User}
}

func TestAnEarlyHomeFromAContainer(t *testing.T) {
	source := folder(t, files{
		"openclaw.json": "\ufeff" + `// JSON5
{
  meta: {lastTouchedVersion: '2026.3.1'},
  env: {vars: {XAI_API_KEY: 'SECRET-xai'}},
  gateway: {bind: 'lan', auth: {token: 'SECRET-gateway'}},
  agents: {$include: ['parts/agents.json5'], list: [{id: 'Red Bot', model: 'groq/llama', tools: {allow: ['read', 'canvas']}}]},
  channels: {
    discord: {accounts: {blue: {token: 'SECRET-blue'}, red: {token: '${RED}'}}},
    whatsapp: {allowFrom: ['+1555']},
  },
  bindings: [
    {agentId: 'red bot', match: {channel: 'discord', accountId: 'red'}},
    {agentId: 'main', match: {channel: 'discord', peer: {kind: 'channel', id: 1234567890123456789}}},
    {agentId: 'gone', match: {channel: 'discord', guildId: '5'}},
  ],
  skills: {entries: {maps: {apiKey: 'SECRET-maps'}}},
}`,
		"parts/agents.json5": `{defaults: {sandbox: {mode: 'off'}, model: {primary: 'openai-codex/gpt-5', fallbacks: ['anthropic/claude', 'nobody/x']}},
			list: [{id: 'main', workspace: '/home/node/.openclaw/ws', identity: {name: 'Blue', theme: 'Calm.'}}]}`,
		"agents/main/agent/auth-profiles.json": `{"profiles": {"a": {"type": "api_key", "provider": "anthropic", "key": "SECRET-anthropic"},
			"g": {"type": "api_key", "provider": "groq", "key": "SECRET-groq"}, "o": {"type": "oauth", "provider": "openai-codex", "access": "SECRET-oauth"}}}`,
		"ws/MEMORY.md":              "likes tea",
		"ws/alias.md":               "-> MEMORY.md",
		"ws/keys.md":                "-> ../openclaw.json",
		"ws/.git/HEAD":              "ref",
		"workspace-red-bot/SOUL.md": "red",
		"workspace-red-bot/config/mcporter.json": `{"mcpServers": {
			"wiki": {"baseUrl": "https://wiki.test/mcp", "bearerToken": "SECRET-wiki"},
			"db": {"command": "npx db --api-key SECRET-db", "env": {"URL": "pg://u:SECRET-pg@h/d", "MODE": "${MODE:-fast}"}}}}`,
		"skills/maps/SKILL.md": "---\nmetadata: {\"openclaw\": {\"primaryEnv\": \"MAPS_KEY\"}}\n---",
		"cron/jobs.json": `{"version": 1, "jobs": [
			{"id": "1", "name": "Stand-up", "agentId": "red-bot", "schedule": {"kind": "cron", "expr": "0 0 9 * * 7", "tz": "Asia/Tokyo"},
			 "payload": {"message": "Say ${HOME}"}, "delivery": {"channel": "discord", "to": "channel:7"}},
			{"id": "2", "sessionKey": "agent:main:discord:channel:8:thread:9", "schedule": {"everyMs": 86400000, "anchorMs": 34200000}, "payload": {"text": "x"}},
			{"id": "3", "schedule": {"everyMs": 5400000}, "payload": {"message": "x", "channel": "telegram", "to": "-100:topic:4"}},
			{"id": "past", "schedule": {"at": "2020-01-01T00:00:00Z"}, "payload": {"text": "x"}},
			{"id": "workday", "schedule": {"expr": "0 9 15W * *"}, "payload": {"text": "x"}},
			{"id": "script", "schedule": {"everyMs": 60000}, "payload": {"kind": "command", "argv": ["ls"]}}]}`,
	})
	got := bring(t, source, filepath.Join(t.TempDir(), "home"), "RED=SECRET-red")

	equal(t, lines(got.Mindsets, func(m config.Mindset) []any {
		return []any{m.ID, m.Name, m.Model, m.Fallbacks, m.Separate, m.Exec.Mode, m.Tools, m.MCP, m.Grants.Env}
	}), []string{
		"main Blue openai/gpt-5 [anthropic/claude] false {0 [] [] []} [] [MAPS_KEY]",
		"red-bot groq/llama [] true {0 [] [read ticket_update] []} [wiki db] [MAPS_KEY]",
	})
	equal(t, lines(got.Accounts, func(a config.Account) []any { return []any{a.ID, a.Token} }), []string{"blue SECRET-blue", "red SECRET-red"})
	equal(t, got.Bindings, []mindsets.Binding{
		{Mindset: "red-bot", Service: "discord", Account: "red"},
		{Mindset: "main", Service: "discord", Account: "blue", Chat: "1234567890123456789", Makes: true},
	})
	equal(t, lines(got.Mindsets[1].MCP, func(name string) []any {
		s := got.MCP[name]
		return []any{s.URL, s.Headers, s.Command, s.Args, s.Env}
	}), []string{
		"https://wiki.test/mcp map[Authorization:Bearer SECRET-wiki] [] map[]",
		"map[] npx [db --api-key SECRET-db] map[MODE:fast URL:pg://u:SECRET-pg@h/d]",
	})
	equal(t, len(got.MCP), 2)
	equal(t, lines(got.Jobs, jobLine), []string{
		"job stand-up red-bot 0 9 * * 7 0s Asia/Tokyo discord/red 7",
		"job 2 main 30 9 * * * 0s UTC discord/blue 8 9",
		"job 3 main 1h30m0s " + time.Local.String() + " telegram/default -100 4",
	})
	equal(t, got.Jobs[0].Text, "Say ${HOME}")
	equal(t, []string{got.Getenv("XAI_API_KEY"), got.Getenv("ANTHROPIC_API_KEY"), got.Providers["groq"].APIKey, got.Getenv("MAPS_KEY"), got.Board.Host},
		[]string{"SECRET-xai", "SECRET-anthropic", "SECRET-groq", "SECRET-maps", "127.0.0.1"})
	equal(t, got.Warnings, nil)
	equal(t, slices.Sorted(maps.Keys(got.files)), []string{
		".env", "justin.yaml", "skills/maps/SKILL.md", "state/import.lock", "state/settings.lock",
		"workspaces/main/IDENTITY.md", "workspaces/main/MEMORY.md", "workspaces/main/alias.md", "workspaces/red-bot/SOUL.md",
	})
	got.reports(t, "channels.whatsapp", `"gone" is not known`, `"nobody/x"`, `no tool "canvas"`, "login to openai-codex", "keys.md",
		"past: its time has passed", "0 9 15W", "the job script", "meta", "application is always heard")
}

func TestACurrentHomeWhileItRuns(t *testing.T) {
	source := folder(t, files{
		"openclaw.json": `{
			agents: {defaults: {heartbeat: {agentId: "zed", every: "2h"}}, entries: {zed: {}, abe: {workspace: "/data/abe/workspace"}}},
			secrets: {providers: {vault: {source: "file", path: "~/.openclaw/vault.json"}}},
			channels: {
				discord: {token: {source: "file", provider: "vault", id: "/bots/a~1b"}},
				telegram: {botToken: {source: "store", provider: "default", id: "TG"}},
				slack: {botToken: {source: "exec", provider: "op", id: "slack"}, appToken: "SECRET-app"},
			}}`,
		"vault.json":          `{"bots": {"a/b": "SECRET-discord"}}`,
		"workspace/MEMORY.md": "zed's own",
		"cron/jobs.json":      `{"jobs": [{"id": "stale", "schedule": {"everyMs": 60000}, "payload": {"text": "x"}}]}`,
	})
	database(t, source+"/state/openclaw.sqlite", `
		CREATE TABLE cron_jobs (store_key, job_id, job_json);
		INSERT INTO cron_jobs VALUES
			('s', 'h', '{"agentId": "zed", "declarationKey": "heartbeat:zed", "payload": {"kind": "heartbeat"}}'),
			('s', 'd', '{"name": "dream", "declarationKey": "memory", "schedule": {"expr": "0 3 * * *"}, "payload": {"message": "x"}}'),
			('s', 'j', '{"name": "disks", "schedule": {"everyMs": 3600000}, "payload": {"message": "x"}, "delivery": {"mode": "none", "channel": "last"}}');
		CREATE TABLE cron_job_scratch (store_key, job_id, content);
		INSERT INTO cron_job_scratch VALUES ('s', 'h', '- backups');
		CREATE TABLE config_machine_state (state_key, value_json);
		INSERT INTO config_machine_state VALUES ('authProfiles.store', '{"profiles": {"g": {"type": "api_key", "provider": "google", "key": "SECRET-g"}}}');
		CREATE TABLE secret_store_entries (scope_kind, name, value, deleted_at_ms);
		INSERT INTO secret_store_entries VALUES ('team', 'TG', 'SECRET-tg', NULL);
		CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry);
		INSERT INTO channel_pairing_allow_entries VALUES ('discord', 'default', '1'), ('discord', 'other', '2');`)
	home, scratch := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	got := bring(t, source, home)
	equal(t, contents(t, scratch), nil) // the database's copy holds its keys

	equal(t, lines(got.Mindsets, func(m config.Mindset) []any { return []any{m.ID, m.Default} }), []string{"zed true", "abe false"})
	equal(t, lines(got.Accounts, func(a config.Account) []any { return []any{a.Token, a.Rules[0].Users} }), []string{"SECRET-discord [1]", "SECRET-tg []"})
	equal(t, got.Jobs[0].Name, "heartbeat of zed")
	equal(t, lines(got.Jobs[1:], jobLine), []string{"job disks zed 1h0m0s " + time.Local.String() + " /"})
	equal(t, got.Getenv("GEMINI_API_KEY"), "SECRET-g")
	equal(t, got.files["workspaces/zed/HEARTBEAT.md"], "- backups")
	equal(t, got.files["workspaces/abe/MEMORY.md"], "")
	got.reports(t, "the workspace of abe", "comes from a program", "remove enabled: false from channels.slack")
}

func TestNobodyNewIsAdmitted(t *testing.T) {
	for settings, want := range map[string][]string{
		// A list for DMs opens no channel.
		`discord: {token: "t", allowFrom: ["1", "name", "accessGroup:ops"]}`:        {"dm [1 4 8]", "[]"},
		`discord: {token: "t", dmPolicy: "allowlist", dm: {allowFrom: ["1", "*"]}}`: {"dm [1]", "[]"},
		`discord: {token: "t", dm: {policy: "disabled"}, groupPolicy: "disabled"}`:  {"dm off []"},
		`discord: {token: "t", allowFrom: ["1"], guilds: {"5": {users: ["2", "66"]}, "6": {users: ["name"]}, "7": {}}}`: {
			"dm [1 8]", "5 [2]", "6 []", "7 [1 8]",
		},
		`discord: {token: "t", groupPolicy: "open", guilds: {"5": {users: ["2"], channels: {"*": {users: ["3"]}, "9": {}}}}}`: {
			"dm [8]", "5 9 [2]", "5 [3]", "5 off [2]",
		},
		`discord: {allowFrom: ["1"], accounts: {a: {token: "t", allowFrom: []}}}`:                                  {"dm []", "[]"},
		`telegram: {botToken: "t", allowFrom: ["tg:1"]}`:                                                           {"dm [1]"},
		`telegram: {botToken: "t", dmPolicy: "open", allowFrom: ["*"], groups: {"-1": {}}}`:                        {"dm anyone []", "-1 []"},
		`discord: {dm: {policy: "open", allowFrom: ["*", "1"]}, accounts: {a: {token: "t", dm: {enabled: true}}}}`: {"dm []", "[]"},
		`discord: {token: "t", allowFrom: ["1"], guilds: {work: {users: ["2"]}, "*": {}}}`:                         {"dm [1 8]", "work [2]", "off [1 8]"},
		`slack: {botToken: "t", appToken: "a", allowFrom: ["U1"]}`:                                                 {"dm [U1]"},
		`signal: {account: "+1", allowFrom: ["+2"], groupAllowFrom: ["+3"]}`:                                       {"dm [+2]", "[+3]"},
	} {
		got := bring(t, folder(t, files{
			"openclaw.json":                              `{accessGroups: {ops: {members: {discord: ["4"], slack: ["U5"]}}}, channels: {` + settings + `}}`,
			"credentials/discord-allowFrom.json":         `{"allowFrom": ["8"]}`,
			"extensions/openclaw-mindsets/webhooks.json": `{"9": {"webhookUrl": "https://discord.test/api/webhooks/66/SECRET-hook"}}`,
		}), t.TempDir())
		equal(t, lines(got.Accounts[0].Rules, func(r chat.Rule) []any {
			word := func(word string, on bool) string { return map[bool]string{true: word}[on] }
			return []any{word("dm", r.Direct), r.Space, r.Chat, word("off", r.Off), word("anyone", r.Anyone), r.Users}
		}), want)
	}
}

func TestAPlaceWhoseNameMatchesNothingDoesNotFallToTheWildcard(t *testing.T) {
	discord := func(channels string) string {
		return `discord: {token: "t", guilds: {"5": {users: ["1", "2"], channels: {` + channels + `}}}}`
	}
	slack := func(channels string) string {
		return `slack: {botToken: "t", appToken: "a", channels: {` + channels + `}}`
	}
	teams := func(teams string) string {
		return `msteams: {appId: "i", appPassword: "p", tenantId: "t", teams: {` + teams + `}}`
	}
	for settings, wantOpen := range map[string]bool{
		discord(`ops: {users: ["1"]}, "*": {}`):                    false,
		discord(`ops: {roles: ["9"]}, "*": true`):                  false,
		discord(`ops: {allow: false}, "*": {}`):                    false,
		discord(`ops: false, "*": {}`):                             false,
		discord(`ops: {}, "*": {users: ["3"]}`):                    false,
		discord(`ops: {allow: true}, "*": {}`):                     true,
		discord(`"6": {users: ["1"]}, "*": {}`):                    true,
		slack(`"#ops": {users: ["U1"]}, "*": {}`):                  false,
		slack(`"#ops": {}, C1: {users: ["U1"]}, "*": {users: []}`): true,
		teams(`Sales: {}, "*": {}`):                                false,
		teams(`"19:a@thread.tacv2": {enabled: false}, "*": {}`):    true,
	} {
		got := bring(t, folder(t, files{"openclaw.json": `{channels: {` + settings + `}}`}), t.TempDir())
		rules := got.Accounts[0].Rules
		wildcard := rules[slices.IndexFunc(rules, func(r chat.Rule) bool {
			return !r.Direct && r.Chat == "" && (r.Space == "" || r.Space == "5")
		})]
		if wildcard.Off == wantOpen {
			t.Errorf("%s: the other places have %+v", settings, wildcard)
		}
		if !wantOpen {
			got.reports(t, "ID for its name")
		}
	}
}

func TestABindingOpensNoChannel(t *testing.T) {
	got := bring(t, folder(t, files{"openclaw.json": `{agents: {list: [{id: "main", bindings: ["channel:dev"]}]},
		channels: {discord: {token: "t", guilds: {"5": {users: ["1"], channels: {"6": {}}}}}}}`}), t.TempDir())
	equal(t, got.Bindings, []mindsets.Binding{{Mindset: "main", Service: "discord", Chat: "dev", Makes: true}})
	equal(t, lines(got.Accounts[0].Rules[1:], func(r chat.Rule) []any { return []any{r.Chat, r.Off} }), []string{"6 false", "true"})
}

func TestAnOwnerIsNotHeardInNewPlaces(t *testing.T) {
	got := bring(t, folder(t, files{"openclaw.json": `{
		commands: {ownerAllowFrom: ["discord:1", "discord:2"]},
		channels: {discord: {token: "t", allowFrom: ["1", "2"], guilds: {"5": {users: ["1"]}}}}}`}), t.TempDir())
	equal(t, fmt.Sprint(got.Accounts[0].Owners), "[1]")
	got.reports(t, "the owner discord:2")
}

func TestATeamKeepsItsMembersAndTheirPrivacy(t *testing.T) {
	source := folder(t, files{
		"openclaw.json": `{
			plugins: {entries: {"team-mode": {config: {teamId: "acme", teamName: "Acme"}}}},
			channels: {telegram: {botToken: "t", dmPolicy: "open", allowFrom: ["*"]}},
			agents: {list: [{id: "tm-a1", workspace: "/root/.openclaw/agents/tm-a1/workspace"}]},
			bindings: [{agentId: "tm-a1", match: {channel: "telegram", peer: {kind: "direct", id: "1"}}}]}`,
		"team/acme/TEAM_MEMORY.md":         "shared",
		"team/acme/templates/SOUL.md":      "template",
		"agents/tm-a1/workspace/MEMORY.md": "first",
		"agents/tm-b2/workspace/MEMORY.md": "second",
	})
	database(t, source+"/team/acme/members.db", `
		CREATE TABLE members (id, name, role, created_at);
		INSERT INTO members VALUES ('b2', 'B', 'member', 2), ('a1', 'A', 'admin', 1);
		CREATE TABLE channel_identities (member_id, channel, sender_id);
		INSERT INTO channel_identities VALUES ('a1', 'telegram', 'tg:1'), ('b2', 'whatsapp', '+2');`)
	got := bring(t, source, t.TempDir())

	equal(t, got.plan.Members, []team.Member{
		{Person: journal.Person{Handle: "a1", Name: "A", Role: "admin"}, Identities: []journal.Identity{{Service: "telegram", User: "1"}}},
		{Person: journal.Person{Handle: "b2", Name: "B", Role: "member"}},
	})
	equal(t, fmt.Sprintln(got.Team.Name, len(got.Mindsets), len(got.Bindings), got.Accounts[0].Rules[0].Anyone), "Acme 1 0 false\n")
	equal(t, contents(t, got.Home+"/team/acme"), files{
		"TEAM_MEMORY.md": "shared", "templates/SOUL.md": "template", "members/a1/MEMORY.md": "first", "members/b2/MEMORY.md": "second",
	})
}

func TestNothingIsOverwritten(t *testing.T) {
	source := folder(t, files{
		"openclaw.json":       `{channels: {discord: {token: "SECRET-theirs"}}}`,
		"workspace/SOUL.md":   "theirs",
		"workspace/MEMORY.md": "new",
	})
	home := folder(t, files{"justin.yaml": "# mine\n", ".env": "DISCORD_BOT_TOKEN=mine\n", "workspaces/main/SOUL.md": "mine"})
	before := contents(t, home)
	_, err := openclaw.NewPlan(source, home, nil)
	must(t, err)
	equal(t, contents(t, home), before)

	got := bring(t, source, home)
	equal(t, []string{got.files["justin.yaml"], got.files["workspaces/main/SOUL.md"], got.files["workspaces/main/MEMORY.md"], got.files[".env"]},
		[]string{"# mine\n", "mine", "new", "DISCORD_BOT_TOKEN=mine\nDISCORD_BOT_TOKEN_2=SECRET-theirs\n"})
	got.reports(t, "workspaces/main/SOUL.md", openclaw.BesideFile)
	equal(t, bring(t, source, home).files, got.files)
}

func TestAnImportThatWasCutShortIsFinished(t *testing.T) {
	source := folder(t, files{"openclaw.json": "{}", "workspace/a.md": "whole", "workspace/b.md": "-> a.md", "workspace/z/c.sh": "last"})
	must(t, os.Chmod(source+"/workspace/z/c.sh", 0o755))
	home := folder(t, files{"workspaces/main/.justin-importing/a.md": "wh", "workspaces/main/.justin-importing/gone.md": "x"})
	plan, err := openclaw.NewPlan(source, home, nil)
	must(t, err)
	obstacle := home + "/workspaces/main/z/c.sh"
	must(t, os.MkdirAll(obstacle, 0o700))
	if err := plan.Apply(); err == nil || !strings.Contains(err.Error(), "has appeared") {
		t.Fatalf("got %v", err)
	}
	equal(t, contents(t, home)[config.File], "")

	must(t, os.Remove(obstacle))
	bring(t, source, home)
	equal(t, contents(t, home+"/workspaces/main"), contents(t, source+"/workspace"))
	info, err := os.Stat(obstacle)
	must(t, err)
	equal(t, info.Mode(), 0o700)
	left, _ := filepath.Glob(home + "/workspaces/main/.justin-*")
	equal(t, left, nil)
}

func TestSkillsBehindALinkComeAlong(t *testing.T) {
	got := bring(t, folder(t, files{"openclaw.json": "{}", "workspace/skills": "-> .agents/skills", "workspace/.agents/skills/a/SKILL.md": "a"}), t.TempDir())
	equal(t, contents(t, got.Home+"/workspaces/main"), files{"skills/a/SKILL.md": "a"})
}

func TestAWorkspaceBringsNoKeysAlong(t *testing.T) {
	got := bring(t, folder(t, files{
		"openclaw.json":                     `{gateway: {auth: {token: "SECRET-g"}}, agents: {list: [{id: "main", workspace: "~/.openclaw"}, {id: "b", workspace: "agents/b"}]}}`,
		"SOUL.md":                           "main",
		"agents/b/SOUL.md":                  "b",
		"agents/b/agent/auth-profiles.json": `{"x": "SECRET-b"}`,
		"agents/b/sessions/1.jsonl":         "SECRET-said",
	}), t.TempDir())
	equal(t, contents(t, got.Home+"/workspaces"), files{"main/SOUL.md": "main", "b/SOUL.md": "b"})
}

func TestABrokenSourceIsRefused(t *testing.T) {
	for want, source := range map[string]files{
		"no openclaw.json":                 {"other": ""},
		"openclaw.json:2: not valid JSON5": {"openclaw.json": "{a: 1,\n b: @}"},
		"does not hold a JSON object":      {"openclaw.json": "[]"},
		"nested more than":                 {"openclaw.json": strings.Repeat("[", 100) + strings.Repeat("]", 100)},
		"in a circle":                      {"openclaw.json": `{$include: "openclaw.json"}`},
		"outside the configuration's":      {"openclaw.json": `{$include: "../x.json"}`, "../x.json": "{}"},
		"not a database":                   {"openclaw.json": "{}", "state/openclaw.sqlite": strings.Repeat("x", 4096)},
	} {
		if _, err := openclaw.NewPlan(folder(t, source), t.TempDir(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	source := folder(t, files{"openclaw.json": "{}"})
	if _, err := openclaw.NewPlan(source, source+"/justin", nil); err == nil {
		t.Error("a home inside the source was accepted")
	}
}

// The manual shows each example twice: as OpenClaw has it, and written for justin.
func TestTheManualsExamplesRouteAlike(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/openclaw.md")
	must(t, err)
	blocks := func(language string) (all []string) {
		for _, rest := range strings.Split(string(manual), "```"+language+"\n")[1:] {
			block, _, _ := strings.Cut(rest, "```")
			all = append(all, block)
		}
		return all
	}
	routes := func(c *config.Config) []string {
		all := lines(c.Mindsets, func(m config.Mindset) []any { return []any{m.ID, m.Model, m.Default, m.Separate} })
		all = append(all, lines(c.Accounts, func(a config.Account) []any { return []any{a.ID, a.Token, a.Rules} })...)
		all = append(all, lines(c.Bindings, func(b mindsets.Binding) []any { return []any{b.Mindset, b.Account, b.Chat} })...)
		return append(all, lines(c.ShortBindings, func(b mindsets.Binding) []any { return []any{b.Mindset, b.Chat} })...)
	}
	environ := []string{"DISCORD_BOT_TOKEN=one", "BLUE_TOKEN=blue", "RED_TOKEN=red"}
	theirs, ours := blocks("json5"), blocks("yaml")
	equal(t, []int{len(theirs), len(ours)}, []int{2, 2})
	for i := range theirs {
		written, err := config.Parse(t.TempDir(), ours[i], nil, environ)
		must(t, err)
		equal(t, written.Warnings, nil)
		equal(t, routes(bring(t, folder(t, files{"openclaw.json": theirs[i]}), t.TempDir(), environ...).Config), routes(written))
	}
}

func BenchmarkImport(b *testing.B) {
	for _, agents := range []int{5, 50} {
		b.Run(fmt.Sprintf("agents=%d,files=%d,jobs=%d", agents, agents*200, agents*20), func(b *testing.B) {
			home := files{}
			var entries, bindings, jobs []string
			for a := range agents {
				entries = append(entries, fmt.Sprintf(`{id: "a%d", workspace: "w%[1]d", thinkingDefault: "low"}`, a))
				bindings = append(bindings, fmt.Sprintf(`{agentId: "a%d", match: {channel: "discord", peer: {kind: "channel", id: "%[1]d"}}}`, a))
				for n := range 200 {
					home[fmt.Sprintf("w%d/memory/%d.md", a, n)] = strings.Repeat("a note\n", 300)
				}
				for n := range 20 {
					jobs = append(jobs, fmt.Sprintf(`{id: "%d-%d", agentId: "a%[1]d", schedule: {expr: "0 9 * * *"}, payload: {message: "Report"}}`, a, n))
				}
			}
			home["openclaw.json"] = fmt.Sprintf(`{channels: {discord: {token: "t"}}, agents: {list: [%s]}, bindings: [%s]}`, strings.Join(entries, ","), strings.Join(bindings, ","))
			home["cron/jobs.json"] = "{jobs: [" + strings.Join(jobs, ",") + "]}"
			source := folder(b, home)
			defer cputime.Measure(b)()
			for b.Loop() {
				plan, err := openclaw.NewPlan(source, b.TempDir(), nil)
				must(b, err)
				must(b, plan.Apply())
			}
		})
	}
}

func TestALinkedSkillBecomesAFolder(t *testing.T) {
	for _, target := range []string{".agents/skills/a", "lib/a"} {
		source := files{"openclaw.json": "{}", "workspace/skills/a": "-> ../" + target, "workspace/.agents/skills/a/SKILL.md": "a", "workspace/lib/a/SKILL.md": "a"}
		equal(t, bring(t, folder(t, source), t.TempDir()).files["workspaces/main/skills/a/SKILL.md"], "a")
	}
}
