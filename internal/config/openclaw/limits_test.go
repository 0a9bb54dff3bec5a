package openclaw_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/config/openclaw"
	"justin/internal/feature/schedules"
	"justin/internal/model"
	"justin/internal/model/providers"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

func bringSettings(t *testing.T, settings string) outcome {
	t.Helper()
	return bring(t, folder(t, files{"openclaw.json": settings}), t.TempDir())
}

// changes checks that each text is in the report, above all that is carried over or left behind.
func (o outcome) changes(t *testing.T, texts ...string) {
	t.Helper()
	top, _, _ := strings.Cut(o.plan.String(), "Carried over:")
	for _, text := range texts {
		if !strings.Contains(top, text) {
			t.Errorf("the top of the report lacks %q:\n%s", text, o.plan)
		}
	}
}

// reach lists which of the tools with the widest effects each mindset has.
func (o outcome) reach() []string {
	return lines(o.Mindsets, func(m config.Mindset) (names []any) {
		for _, tool := range []catalog.Tool{catalog.Exec, catalog.Write, catalog.Browser, catalog.WebFetch, catalog.TicketCreate} {
			if m.Tools.Allows(tool) {
				names = append(names, tool.Name)
			}
		}
		return names
	})
}

func TestAnImportIsNoLessSafe(t *testing.T) {
	const (
		all  = "exec write browser web_fetch ticket_create"
		open = `mode: "all", workspaceAccess: "rw", docker: {network: "bridge"}`
	)
	for _, test := range []struct {
		settings, line string
		want           []string
	}{
		{`agents: {defaults: {sandbox: {` + open + `}}}`, "tools.sandbox.tools:", []string{"exec write ticket_create"}},
		{`agents: {defaults: {sandbox: {` + open + `}}}, tools: {sandbox: {tools: {deny: ["exec"]}}}`, "tools.sandbox.tools:", []string{"write ticket_create"}},
		{`agents: {defaults: {sandbox: {mode: "all", workspaceAccess: "ro"}}}`, "workspaceAccess: justin withholds write", []string{"ticket_create"}},
		{`agents: {defaults: {sandbox: {mode: "all", workspaceAccess: "rw"}}}`, "network: justin withholds exec", []string{"write ticket_create"}},
		{`agents: {defaults: {sandbox: {mode: "non-main"}}, list: [{id: "main", sandbox: {mode: "off"}}, {id: "guest"}]}`, "allowAgents", []string{all, ""}},
		{`channels: {discord: {token: "t", guilds: {"5": {tools: {deny: ["exec"]}}}}}`, "guilds.5.tools:", []string{"write browser web_fetch ticket_create"}},
		{`plugins: {deny: ["browser"]}`, "browser.enabled:", []string{"exec write web_fetch ticket_create"}},
		{`proxy: {enabled: true, proxyUrl: "http://u:SECRET-p@proxy.test"}`, "proxy.proxyUrl:", []string{"write ticket_create"}},
		{`secrets: {egressProxy: {enabled: true, allowedHosts: ["a.test"]}}`, "allowedHosts: justin withholds exec", []string{"write browser web_fetch ticket_create"}},
		{`secrets: {egressProxy: {allowedHosts: ["a.test"]}}`, "", []string{all}},
		{`browser: {cdpUrl: "wss://browser.test?token=SECRET-cdp"}`, "cdpUrl: justin withholds browser", []string{"exec write web_fetch ticket_create"}},
		{`plugins: {slots: {memory: "none"}}`, "justin withholds search", []string{all}},
		{`agents: {defaults: {sandbox: {` + open + `}}}`, "sessionToolsVisibility: justin withholds ticket_read", []string{"exec write ticket_create"}},
		{`commands: {allowFrom: {discord: ["1"]}}`, "commands.allowFrom:", []string{all}},
	} {
		got := bringSettings(t, "{"+test.settings+"}")
		equal(t, got.reach(), test.want)
		got.changes(t, test.line)
	}
}

func TestASandboxsFoldersAndQuotasComeAlong(t *testing.T) {
	m := bringSettings(t, `{agents: {defaults: {sandbox: {mode: "all", docker: {memory: "1g", pidsLimit: 99, binds: ["/srv/a:/a:ro", "/srv/b:/b"]}}}}}`).Mindsets[0]
	equal(t, fmt.Sprint(m.Grants.ReadOnly, m.Grants.Folders, m.Exec.Quota.Memory, m.Exec.Quota.Processes), "[/srv/a] [/srv/b] 1073741824 99")
}

func TestExecApprovalsStillHold(t *testing.T) {
	const approvals = `{"defaults": {"security": "deny"}, "agents": {"a": {"security": "allowlist"}, "b": {"security": "full"}}}`
	const settings = `{agents: {list: [{id: "main"}, {id: "a"}, {id: "b"}]}}`
	current := folder(t, files{"openclaw.json": settings})
	database(t, current+"/state/openclaw.sqlite", `CREATE TABLE exec_approvals_config (raw_json); INSERT INTO exec_approvals_config VALUES ('`+approvals+`')`)
	for _, source := range []string{current, folder(t, files{"openclaw.json": settings, "exec-approvals.json": approvals})} {
		got := bring(t, source, t.TempDir())
		equal(t, lines(got.Mindsets, func(m config.Mindset) []any { return []any{m.Tools.Allows(catalog.Exec), m.Exec.Mode} }), []string{"false", "true ask", "true"})
		got.changes(t, "commands of main", "commands of a")
	}
}

func TestWhatDidNotRunDoesNot(t *testing.T) {
	const turn = `payload: {kind: "agentTurn", message: "x"}`
	for _, test := range []struct{ settings, job, line string }{
		{`cron: {enabled: false}`, turn, "did not run it"},
		{``, `sessionTarget: "main", ` + turn, "did not run it"},
		{``, `payload: {message: "x", toolsAllow: ["read"]}`, "all of its mindset's tools"},
		{``, `payload: {message: "x", toolsAllow: ["read"], fallbacks: []}`, "its mindset's fallbacks"},
		{``, `wakeMode: "next-heartbeat", payload: {kind: "systemEvent", text: "x"}`, "a turn of its own"},
		{``, `payload: {kind: "command", argv: ["df", "/my disk"]}`, "a watch"},
	} {
		got := bring(t, folder(t, files{
			"openclaw.json":  "{" + test.settings + "}",
			"cron/jobs.json": `{jobs: [{id: "poll", schedule: {everyMs: 300000}, ` + test.job + `}]}`,
		}), t.TempDir())
		equal(t, len(got.Jobs), 0)
		got.changes(t, "the job poll: off", test.line)
		on, err := config.Parse(got.Home, strings.ReplaceAll(got.plan.Settings, "enabled: false", "enabled: true"), nil, nil)
		must(t, err)
		equal(t, len(on.Jobs), 1)
		equal(t, strings.HasSuffix(on.Jobs[0].Command, " '/my disk'"), test.line == "a watch")
	}
}

func TestAnAccountIsNoBusierAndKeepsItsRoute(t *testing.T) {
	got := bringSettings(t, `{plugins: {entries: {slack: {enabled: false}}}, channels: {
		discord: {token: "t", guilds: {"5": {channels: {"6": {}, "7": {requireMention: false}}}}},
		telegram: {botToken: "u", proxy: "socks5://proxy.test"}, slack: {botToken: "v", appToken: "a"}}}`)
	equal(t, len(got.Accounts), 1)
	rules := got.Accounts[0].Rules
	equal(t, []bool{rules[1].Mention == chat.MentionAlways, rules[2].Mention == chat.MentionNever}, []bool{true, true})
	got.changes(t, "telegram/default: off", "channels.slack: off")
}

func TestHooksOpenNoMoreThanTheyDid(t *testing.T) {
	got := bringSettings(t, `{agents: {list: [{id: "main"}, {id: "ops"}]}, hooks: {enabled: true, token: "SECRET-hook", allowedAgentIds: ["ops", "gone"],
		mappings: [{match: {path: "a", source: "ci"}}, {match: {path: "b"}, agentId: "gone"}, {match: {path: "c"}, agentId: "ops"}, {match: {path: "d"}}]}}`)
	equal(t, len(got.Triggers.Triggers), 2)
	equal(t, fmt.Sprint(got.Triggers.Triggers["wake"].Name, got.Triggers.Triggers["c"].Mindset), "wakeops")
}

func TestASubscriptionIsNotBilledByKeyWithoutAWord(t *testing.T) {
	got := bring(t, folder(t, files{
		"openclaw.json": `{agents: {defaults: {model: "openai-codex/gpt-5"}, list: [{id: "main"}, {id: "a", model: "openai/mini"},
			{id: "b", model: "anthropic/claude"}, {id: "c", model: "google-gemini-cli/pro"}]}}`,
		"agents/main/agent/auth-profiles.json": `{profiles: {a: {type: "token", provider: "anthropic"}}}`,
	}), t.TempDir(), "OPENAI_API_KEY=SECRET-openai")
	equal(t, lines(got.Mindsets, func(m config.Mindset) []any { return []any{m.Runtime.Name} }), []string{"codex", "", "claude", ""})
	got.changes(t, "the model of main: codex runs it", "google-gemini-cli/pro", "billed by API key")
}

func TestAHeartbeatKeepsItsModelOrStops(t *testing.T) {
	for model, want := range map[string][]string{"ollama/tiny": {"ollama/tiny true"}, "nobody/cheap": nil} {
		got := bringSettings(t, `{agents: {defaults: {model: "openai/gpt-5", heartbeat: {model: "`+model+`"}}, list: [{id: "main", heartbeat: {every: "1h"}}]}}`)
		equal(t, lines(got.Jobs, func(j schedules.Job) []any { return []any{j.Model, j.Silent} }), want)
		if want == nil {
			got.changes(t, "the heartbeat is off")
		}
	}
}

func TestNewDefaultsCostNothingUnasked(t *testing.T) {
	got := bringSettings(t, `{agents: {list: [{id: "main"}, {id: "a", memorySearch: {provider: "ollama"}, thinkingDefault: "high"}, {id: "b", memorySearch: {provider: "local"}}]}}`)
	equal(t, lines(got.Mindsets, func(m config.Mindset) []any { return []any{m.Effort, m.Embeddings, m.WordsOnly} }),
		[]string{"low true", "high ollama/nomic-embed-text false", "low true"})
	equal(t, got.Web.Search, "")
	got.changes(t, "web_search: off", "embeddings:", "effort:", "the model of main: it is justin's default")
	equal(t, bringSettings(t, `{env: {BRAVE_API_KEY: "SECRET-brave"}}`).Web.Search, "brave")
}

func TestASettingStaysASetting(t *testing.T) {
	got := bring(t, folder(t, files{
		"openclaw.json":  `{env: {TZ: "Asia/Tokyo"}, models: {providers: {lab: {baseUrl: "https://lab.test/v1", api: "openai-responses"}}}}`,
		"cron/jobs.json": `{jobs: [{id: "noon", schedule: {expr: "0 12 * * *"}, payload: {message: "Noon in Asia/Tokyo"}}]}`,
	}), t.TempDir())
	equal(t, []string{got.Zone.String(), got.Jobs[0].Rule.Zone, got.Jobs[0].Text}, []string{"Asia/Tokyo", "Asia/Tokyo", "Noon in Asia/Tokyo"})
	equal(t, slices.Contains(got.Secrets, "Asia/Tokyo"), false)
	equal(t, got.Providers["lab"].API, providers.Responses)
}

// Each key of the table is tried where OpenClaw's schema has it, beside some that only share its name.
func TestEachChangeHasALineOfItsOwn(t *testing.T) {
	const keys = `commands.text=false agents.ownership="explicit" broadcast.strategy="parallel" channels.modelByChannel.discord.1="a/b"
		channels.defaults.contextVisibility="allowlist_quote" channels.defaults.implicitMentions.replyToBot=false
		channels.discord.guilds.5.ignoreOtherMentions=true channels.discord.guilds.5.channels.6.skills=[] channels.discord.execApprovals.target="dm"
		channels.discord.historyLimit=5 channels.discord.configWrites=false channels.signal.ignoreAttachments=true channels.slack.mode="http"
		channels.telegram.webhookUrl="https://bot.test" channels.telegram.groups.*.topics.1.enabled=false messages.visibleReplies="message_tool"
		messages.queue.cap=3 session.reset.mode="daily" session.maintenance.pruneAfter="7d" session.groupScope="main" security.installPolicy.enabled=true
		agents.defaults.sandbox.docker.cpus=1 agents.defaults.subagents.model="a/b" agents.defaults.bootstrapTotalMaxChars=900
		agents.entries.main.memory.search.rememberAcrossConversations=false agents.defaults.models.openai/x.params.maxTokens=9
		agents.defaults.pdfMaxPages=2 tools.web.fetch.maxChars=9 tools.elevated.enabled=false tools.media.audio.enabled=false
		plugins.allow=["a"] channels.signal.defaultTo="+1" channels.slack.dm.groupEnabled=false
		cron.skipMissedJobs=true auth.order.openai=[] models.providers.openai.request.proxy.mode="env-proxy" mcp.servers.a.oauth.identity="per-requester"`
	const quiet = `cron.skipMissedJobs=false channels.defaults.contextVisibility="all" channels.whatsapp.actions.polls=false
		agents.defaults.skills=[] models.providers.openai.baseUrl="https://a.test" tts.providers.a.baseUrl="https://a.test"`
	for setting := range strings.FieldsSeq(keys + " " + quiet) {
		key, settings, _ := strings.Cut(setting, "=")
		for _, part := range slices.Backward(strings.Split(key, ".")) {
			settings = fmt.Sprintf("{%q: %s}", part, settings)
		}
		plan, err := openclaw.NewPlan(folder(t, files{"openclaw.json": settings}), t.TempDir(), nil)
		must(t, err)
		named := slices.ContainsFunc(plan.Changed, func(n openclaw.Note) bool {
			return strings.HasPrefix(key+".", n.What+".") && n.What != "commands" && !strings.HasPrefix(n.Why, "off: ")
		})
		if named == slices.Contains(strings.Fields(quiet), setting) {
			t.Errorf("%s:\n%s", setting, plan)
		}
	}
}

func TestAnAccountThatWouldSayOrReachMoreIsOff(t *testing.T) {
	const accounts = `channels: {discord: {token: "t"}, msteams: {appId: "i", appPassword: "p", tenantId: "t", cloud: "%s"}}`
	for _, test := range []struct{ policy, cloud, want string }{
		{`rules: [{action: "allow"}]`, "Public", "discord msteams"},
		{``, "USGov", "discord"},
		{`rules: [{action: "deny", match: {channel: "discord", chatType: "group"}}]`, "Public", "msteams"},
		{`rules: [{action: "deny", match: {keyPrefix: "x"}}]`, "Public", ""},
		{`default: "deny"`, "Public", ""},
	} {
		got := bringSettings(t, fmt.Sprintf(`{session: {sendPolicy: {%s}}, `+accounts+`}`, test.policy, test.cloud))
		equal(t, lines(got.Accounts, func(a config.Account) []any { return []any{a.Service} }), strings.Fields(test.want))
	}
}

func TestADMThatTelegramsEntryClosedStaysClosed(t *testing.T) {
	for direct, want := range map[string]string{
		`"1": {systemPrompt: "x"}`:             "true [1 2]",
		`"1": {enabled: false}`:                "false [2]",
		`"1": {dmPolicy: "allowlist"}`:         "false [1 2]",
		`"*": {dmPolicy: "disabled"}, "2": {}`: "false [2]",
		`"*": {allowFrom: ["tg:1"]}`:           "false [1]",
	} {
		rule := bringSettings(t, `{channels: {telegram: {botToken: "t", dmPolicy: "open", allowFrom: ["*", "1", "2"], direct: {`+direct+`}}}}`).Accounts[0].Rules[0]
		equal(t, fmt.Sprint(rule.Anyone, rule.Users), want)
	}
}

func TestWhatJustinHasAKeyForIsCarriedOver(t *testing.T) {
	got := bringSettings(t, `{agents: {defaults: {subagents: {maxSpawnDepth: 1, maxChildrenPerAgent: 3}}, entries: {main: {}, kid: {}}},
		channels: {telegram: {botToken: "t", groups: {"-1": {topics: {"7": {agentId: "kid"}}}}}},
		mcp: {servers: {a: {command: "a", codex: {defaultToolsApprovalMode: "prompt"}}}}}`)
	equal(t, []int{got.Assistant.Tickets.Depth, got.Assistant.Tickets.Tickets}, []int{1, 3})
	equal(t, got.Bindings, []mindsets.Binding{{Mindset: "kid", Service: "telegram", Account: "default", Chat: "-1", Thread: "7"}})
	equal(t, got.MCP["a"].Approve, []string{"*"})
}

func TestARuntimeRunsWhatOneRan(t *testing.T) {
	const acp, claude = `runtime: {type: "acp", acp: {agent: "gemini"}}`, `model: "anthropic/big"`
	for _, test := range []struct{ top, agent, want string }{
		{`acp: {allowedAgents: ["gemini"]}`, acp, "gemini"},
		{`acp: {allowedAgents: ["codex"]}`, acp, ""},
		{`acp: {enabled: false}`, acp, ""},
		{``, claude + `, models: {"anthropic/big": {agentRuntime: {id: "claude-cli"}}}`, "claude"},
		{``, claude + `, models: {"anthropic/*": {agentRuntime: {id: "claude-cli"}}}`, "claude"},
		{``, claude + `, models: {"anthropic/big": {agentRuntime: {id: "openclaw"}}}`, ""},
		{`models: {providers: {anthropic: {auth: "oauth"}}}`, claude, "claude"},
		{`models: {providers: {anthropic: {models: [{id: "big", agentRuntime: {id: "claude-cli"}}]}}}`, claude, "claude"},
	} {
		equal(t, bringSettings(t, `{agents: {entries: {main: {`+test.agent+`}}}, `+test.top+`}`).Mindsets[0].Runtime.Name, test.want)
	}
}

func TestAHeartbeatSaysNoMoreThanItDid(t *testing.T) {
	for _, test := range []struct {
		top, beat string
		silent    []string
	}{
		{``, `target: "owner", directPolicy: "block"`, []string{"true"}},
		{``, `target: "discord", to: "channel:1", directPolicy: "block"`, []string{"false"}},
		{`channels: {defaults: {heartbeatVisibility: {showAlerts: false}}}`, `target: "owner"`, nil},
	} {
		got := bringSettings(t, `{agents: {defaults: {heartbeat: {`+test.beat+`}}}, `+test.top+`}`)
		equal(t, lines(got.Jobs, func(j schedules.Job) []any { return []any{j.Silent} }), test.silent)
	}
}

func TestMcportersServersNeedWhatMcporterNeeded(t *testing.T) {
	got := bring(t, folder(t, files{
		"openclaw.json":        `{mcp: {servers: {own: {command: "a"}}}, agents: {entries: {main: {}, a: {tools: {deny: ["exec"]}}, b: {tools: {exec: {mode: "ask"}}}}}}`,
		"config/mcporter.json": `{mcpServers: {db: {command: "db", blockedTools: ["drop"]}, none: {command: "n", allowedTools: []}, one: {command: "o", allowed_tools: ["get"]}}}`,
	}), t.TempDir())
	equal(t, lines(got.Mindsets, func(m config.Mindset) []any {
		return []any{m.Tools.Allows(catalog.Tool{Name: "own__x", Capability: catalog.MCP}), m.Tools.Allows(catalog.Tool{Name: "db__x", Capability: catalog.MCP})}
	}), []string{"true true", "true false", "true false"})
	equal(t, [][]string{got.MCP["db"].Exclude, got.MCP["none"].Exclude, got.MCP["one"].Include}, [][]string{{"drop"}, {"*"}, {"get"}})
}

func bringJob(t *testing.T, job string) outcome {
	t.Helper()
	return bring(t, folder(t, files{
		"openclaw.json":  `{channels: {telegram: {botToken: "t", groups: {"-1": {}}}}}`,
		"cron/jobs.json": `{jobs: [{id: "bank", schedule: {everyMs: 3600000}, message: "x", ` + job + `}]}`,
	}), t.TempDir())
}

func TestAJobThatPostedNowhereReachesOnlyTheOwner(t *testing.T) {
	for _, job := range []string{
		``,
		`delivery: {mode: "announce", channel: "last"}`,
		`delivery: {mode: "announce", channel: "telegram"}`,
		`delivery: {mode: "none"}`,
		`delivery: {mode: "none", channel: "telegram", to: "-1", threadId: "7"}`,
		`delivery: {mode: "none"}, sessionKey: "agent:main:telegram:group:-1"`,
		`payload: {deliver: false, channel: "telegram", to: "-1"}`,
		`deliver: false, channel: "telegram", to: "-1"`,
	} {
		got := bringJob(t, job)
		to := got.Jobs[0].To
		equal(t, to, schedules.Destination{Account: to.Account, Owner: true})
		got.changes(t, "the job bank: it")
	}
	for _, target := range []string{"last", "telegram"} {
		equal(t, bringSettings(t, `{agents: {defaults: {heartbeat: {target: "`+target+`"}}}}`).Jobs[0].To.Owner, true)
	}
}

func TestAJobThatCannotDeliverSaysSo(t *testing.T) {
	got := bringJob(t, `delivery: {mode: "webhook", to: "https://hook.test/SECRET-path"}`)
	equal(t, len(got.Jobs), 0)
	got.changes(t, "the job bank: off: justin calls no webhook")
	on, err := config.Parse(got.Home, strings.ReplaceAll(got.plan.Settings, "enabled: false", "enabled: true"), nil, []string{"TELEGRAM_BOT_TOKEN=t"})
	must(t, err)
	equal(t, on.Jobs[0].To, schedules.Destination{Owner: true})

	bringJob(t, `delivery: {channel: "slack", to: "channel:C1"}`).changes(t, "the job bank: it does not run until the account slack/default")
	bringJob(t, `delivery: {channel: "whatsapp", to: "+1"}`).changes(t, "jobs[bank]: off")
}

func TestATelegramAccountOpensNoWiderThanItsSection(t *testing.T) {
	for lists, want := range map[[2]string]string{
		{`"1"`, `"*"`}:           "false [1]",
		{`"1"`, `"*", "2"`}:      "false [2]",
		{`"1"`, `"2"`}:           "false [2]",
		{`"@name"`, `" * "`}:     "false []",
		{`"1", "*"`, `"*"`}:      "true [1]",
		{`"1", "*"`, `"*", "2"`}: "false [2]",
		{`"*"`, `"*", "2"`}:      "true [2]",
		{``, `"*"`}:              "true []",
	} {
		rule := bringSettings(t, `{channels: {telegram: {allowFrom: [`+lists[0]+`],
			accounts: {a: {botToken: "t", dmPolicy: "open", allowFrom: [`+lists[1]+`]}}}}}`).Accounts[0].Rules[0]
		equal(t, fmt.Sprint(rule.Anyone, rule.Users), want)
	}
}

func TestTheReportSaysWhoCanSetReminders(t *testing.T) {
	const telegram = `channels: {telegram: {botToken: "t", allowFrom: ["1", "2"]}}`
	got := bringSettings(t, `{commands: {ownerAllowFrom: ["telegram:1"]}, `+telegram+`}`)
	equal(t, got.Assistant.OnlyAdminsRepeat, true)
	got.changes(t, "reminders: ")
}

func TestVoiceNotesGoNowhereNew(t *testing.T) {
	for media, want := range map[string]bool{
		``: true, `audio: {enabled: true, language: "de"}, image: {enabled: true}`: true, `audio: {enabled: false}`: false,
		`models: [{type: "cli", command: "whisper"}]`: false, `audio: {scope: {default: "deny"}}`: false,
		`models: [], audio: {scope: {default: "deny"}}`: false, `audio: {baseUrl: "http://127.0.0.1:9000/v1"}`: false,
		`audio: {request: {proxy: {mode: "env-proxy"}}}`: false, `audio: {headers: {Tenant: "a"}}`: false, `audio: {preferredModel: "groq/whisper"}`: false,
	} {
		got := bringSettings(t, `{tools: {media: {`+media+`}}}`)
		equal(t, got.Transcribes, want)
		equal(t, got.Warnings, nil)
	}
}

func TestAHeartbeatComesNoOftener(t *testing.T) {
	for _, test := range []struct{ top, beat, stored, want string }{
		{``, ``, `type: "api_key", provider: "anthropic", key: "k"`, "30m0s"},
		{``, ``, `type: "oauth", provider: "openai-codex"`, "30m0s"},
		{``, ``, `type: "oauth", provider: "anthropic"`, "1h0m0s"},
		{``, `every: "10m"`, `type: "oauth", provider: "anthropic"`, "10m0s"},
		{`auth: {profiles: {a: {provider: "anthropic", mode: "token"}}}`, ``, `type: "api_key"`, "1h0m0s"},
		{`auth: {profiles: {a: {provider: "claude-cli"}}}`, ``, `type: "api_key"`, "1h0m0s"},
		{`env: {ANTHROPIC_OAUTH_TOKEN: "SECRET-oauth"}`, ``, `type: "api_key"`, "1h0m0s"},
	} {
		got := bring(t, folder(t, files{
			"openclaw.json":                        `{agents: {defaults: {heartbeat: {` + test.beat + `}}}, ` + test.top + `}`,
			"agents/main/agent/auth-profiles.json": `{profiles: {a: {` + test.stored + `}}}`,
		}), t.TempDir())
		equal(t, got.Jobs[0].Rule.Every.String(), test.want)
	}
	got := bringSettings(t, `{agents: {defaults: {heartbeat: {agentId: "main"}}, entries: {main: {}, a: {heartbeat: {every: "1h"}}}}}`)
	equal(t, lines(got.Jobs, func(j schedules.Job) []any { return []any{j.Mindset} }), []string{"a"})
}

func TestASkillThatJoinsEveryPromptHasALine(t *testing.T) {
	const always = "---\nmetadata: {openclaw: {always: true}}\n---\n12345"
	got := bring(t, folder(t, files{
		"openclaw.json":               `{skills: {entries: {off: {enabled: false}}}}`,
		"skills/big/SKILL.md":         always,
		"skills/off/SKILL.md":         always,
		"skills/plain/SKILL.md":       "12345",
		"workspace/skills/a/SKILL.md": "---\nalways: true\n---\n123",
	}), t.TempDir())
	got.changes(t, "the skill big: its 5 bytes join every prompt", "the skill a: its 3 bytes")
	equal(t, strings.Count(got.plan.String(), "every prompt"), 2)
}

func TestTheReportNamesAListsEntries(t *testing.T) {
	got := bringSettings(t, `{agents: {list: [{id: "main"}, {id: "ops", bootstrapMaxChars: 9, model: {primary: "openai/a", fallbacks: ["no/a", "no/b"]},
			tools: {deny: ["canvas"], exec: {host: "node"}}}]},
		bindings: [{agentId: "gone", match: {channel: "discord", peer: {kind: "channel", id: "5"}}}, {agentId: "lost", match: {channel: "slack"}},
			{type: "acp", agentId: "ops", match: {channel: "discord"}}]}`)
	got.reports(t, "agents.list[ops].bootstrapMaxChars:", "agents.list[ops].model.fallbacks:", "agents.list[ops].tools.deny:", "agents.list[ops].tools.exec.host:",
		"bindings[gone discord 5].agentId:", "bindings[lost slack].agentId:", "bindings[ops discord].type:")
	equal(t, regexp.MustCompile(`\S+\[\d+]`).FindAllString(got.plan.String(), -1), nil)
}

func TestAProviderIsNotReachedWithoutItsProxy(t *testing.T) {
	got := bringSettings(t, `{env: {OPENAI_API_KEY: "SECRET-openai"},
		agents: {defaults: {model: {primary: "ollama/a", fallbacks: ["lab/a", "ollama/b"]}}, entries: {main: {}, a: {model: "openai-codex/a"}}},
		models: {providers: {openai: {request: {proxy: {mode: "env-proxy"}}}, lab: {baseUrl: "https://lab.test/v1",
			request: {proxy: {mode: "explicit-proxy", url: "http://u:SECRET-p@proxy.test"}}, models: [{id: "b", baseUrl: "https://b.test"}]}}}}`)
	catalog := providers.New(providers.Settings{Providers: got.Providers, Lookup: got.Getenv})
	for _, ref := range []model.Ref{"openai/a", "lab/a", "lab/b", "lab-b/b"} {
		if _, err := catalog.Chain(ref); err == nil {
			t.Errorf("%s can be called", ref)
		}
	}
	equal(t, catalog.Transcriber() == nil, true)
	equal(t, fmt.Sprint(got.Mindsets[0].Fallbacks, got.Mindsets[1].Model, got.Mindsets[1].Runtime.Name), "[ollama/b]openai/a")
	got.changes(t, "models.providers.openai: off", "models.providers.lab: off")
}

func TestAProxiedProviderIsOffUnderEveryName(t *testing.T) {
	got := bringSettings(t, `{env: {GEMINI_API_KEY: "SECRET-gemini"}, models: {providers: {google: {request: {proxy: {mode: "env-proxy"}}}}},
		agents: {defaults: {memorySearch: {provider: "gemini"}, models: {"google/big": {alias: "Big"}},
			model: {primary: "ollama/a", fallbacks: ["big", "gemini/b", "ollama/b"]}}}}`)
	equal(t, got.Mindsets[0].Fallbacks, []model.Ref{"ollama/b"})
	if _, err := providers.New(providers.Settings{Providers: got.Providers, Lookup: got.Getenv}).Chain(got.Mindsets[0].Embeddings); err == nil {
		t.Errorf("%s can be called", got.Mindsets[0].Embeddings)
	}
}

func TestAModelBehindAGatewayKeepsItsProtocolAndHeaders(t *testing.T) {
	for address, want := range map[string]string{
		"https://gate.test/v1":      "openai-m/m openai-responses map[Zone:b]",
		"https://api.openai.com/v1": "openai/m openai-completions map[]",
	} {
		got := bringSettings(t, `{env: {OPENAI_API_KEY: "SECRET-openai"}, agents: {defaults: {model: "openai/m"}}, models: {providers: {openai: {
			baseUrl: "`+address+`", api: "openai-completions", models: [{id: "m", api: "openai-responses", headers: {Zone: "b"}}]}}}}`)
		ref := got.Mindsets[0].Model
		name, _, _ := strings.Cut(string(ref), "/")
		equal(t, fmt.Sprintf("%s %s %v", ref, got.Providers[name].API, got.Providers[name].Headers), want)
	}
}

func TestAModelKeepsItsOwnAddress(t *testing.T) {
	got := bringSettings(t, `{env: {ANTHROPIC_API_KEY: "SECRET-a"},
		agents: {defaults: {models: {"lab/org/eu": {alias: "eu"}}, model: {primary: "lab/us", fallbacks: ["lab/org/eu", "anthropic/big", "lab/r", "anthropic/small"]}}},
		models: {providers: {anthropic: {models: [{id: "big", baseUrl: "https://gate.test"}, {id: "small", api: "anthropic-messages"}]},
			lab: {baseUrl: "https://us.test/v1", apiKey: "SECRET-lab", api: "openai-completions", request: {headers: {Tenant: "a"}},
				models: [{id: "us", api: "openai-completions"}, {id: "org/eu", baseUrl: "https://eu.test/v1", maxTokens: 9}, {id: "r", api: "openai-responses", headers: {Zone: "b"}}]}}}}`)
	m := got.Mindsets[0]
	equal(t, lines(append([]model.Ref{m.Model, got.Aliases["eu"]}, m.Fallbacks...), func(ref model.Ref) []any {
		name, id, _ := strings.Cut(string(ref), "/")
		p := got.Providers[name]
		return []any{id, p.BaseURL, p.API, p.APIKey, p.Headers, len(p.Models)}
	}), []string{
		"us https://us.test/v1 openai-completions SECRET-lab map[Tenant:a] 1",
		"org/eu https://eu.test/v1 openai-completions SECRET-lab map[Tenant:a] 1",
		"org/eu https://eu.test/v1 openai-completions SECRET-lab map[Tenant:a] 1",
		"big https://gate.test anthropic-messages SECRET-a map[] 1",
		"r https://us.test/v1 openai-responses SECRET-lab map[Tenant:a Zone:b] 1",
		"small map[] 1",
	})
	got.changes(t, "the model lab/org/eu: it is now lab-org-eu/org/eu")
}

func TestAServiceThatPluginsAllowLeftOutStaysOff(t *testing.T) {
	for _, test := range []struct{ allow, enabled, want string }{
		{``, ``, "discord telegram"},
		{`"Discord"`, ``, "discord"},
		{`"other"`, `enabled: true`, "telegram"},
	} {
		got := bringSettings(t, fmt.Sprintf(`{plugins: {allow: [%s]}, channels: {discord: {token: "t", %s}, telegram: {botToken: "u", %[2]s}}}`, test.allow, test.enabled))
		equal(t, lines(got.Accounts, func(a config.Account) []any { return []any{a.Service} }), strings.Fields(test.want))
	}
}
