package config_test

import (
	"slices"
	"strings"
	"testing"

	"justin/internal/sandbox"
)

func TestAPastedRestrictionClosesItsTools(t *testing.T) {
	for _, test := range []struct{ top, own, want string }{
		{"tools: {sandbox: {tools: {deny: [Bash]}}}", "", "exec"},
		{"tools: {sandbox: {tools: {deny: [exec]}}}", "sandbox: {mode: off, workspaceAccess: ro}", ""},
		{"", "sandbox: {mode: all, workspaceAccess: ro}", "edit exec remember write"},
		{"", "sandbox: {mode: all, workspaceAccess: rw, docker: {network: bridge}}", ""},
		{"", "sandbox: {docker: {network: none}}", "exec"},
		{"", "sandbox: {backend: ssh, browser: {enabled: false}}", "browser exec"},
		{"", "subagents: {allowAgents: [dev]}", "ticket_create"},
		{"", "subagents: {allowAgents: [Other]}", ""},
		{"", "subagents: {allowAgents: ['*']}", ""},
		{"", "memorySearch: {enabled: false}", "search"},
		{"", "tools: {byProvider: {ollama: {deny: [group:web]}}}", "web_fetch web_search"},
		{"tools: {toolsBySender: {'*': {deny: [write]}}}", "tools: {toolsBySender: {'id:1': {deny: [edit]}}}", "edit write"},
		{"tools: {exec: {host: node}, agentToAgent: {enabled: false}}", "", "exec ticket_create"},
		{"tools: {sessions: {visibility: self}}", "", "search ticket_read"},
		{"tools: {web: {fetch: {ssrfPolicy: {hostnameAllowlist: [a.test]}}}}", "", "web_fetch"},
		{"browser: {enabled: no, headless: true}", "", "browser"},
		{"browser: {enabled: true}", "", ""},
		{"channels: &all {defaults: *all}", "", ""},
		{"channels: {discord: {accounts: {a: {token: t, guilds: {'5': {channels: {'6': {toolsBySender: {'*': {deny: [exec]}}}}}}}}}}", "", "exec"},
		{"cron: {enabled: false}", "", "remind"},
		{"cron: {triggers: {enabled: false}}", "", "remind"},
		{"secrets: {egressProxy: {enabled: true, allowedHosts: []}}", "", "exec"},
		{"secrets: {egressProxy: {enabled: true}}", "", ""},
		{"plugins: {slots: {memory: none}}", "", "search"},
		{"browser: {cdpUrl: 'http://browser.test:9222'}", "", "browser"},
		{"browser: {attachOnly: true}", "", "browser"},
		{"browser: {extraArgs: ['--proxy-server=proxy.test']}", "", "browser"},
		{"", "sandbox: {sessionToolsVisibility: spawned, browser: {network: none}}", "browser search ticket_read"},
		{"proxy: {proxyUrl: 'http://proxy.test'}", "", "browser exec web_fetch"},
		{"channels: {discord: {token: t, guilds: {'5': {tools: {deny: [exec]}}}}}", "", "exec"},
		{"channels: {discord: {token: t, guilds: {'5': {enabled: false, tools: {deny: [exec]}}}}}", "", ""},
		{"channels: {telegram: {botToken: t, groups: {'-1': {allow: true, toolsBySender: {'*': {deny: [cron]}}}}}}", "", "remind reminders"},
	} {
		source := test.top + "\nagents: {list: [{id: dev, " + test.own + "}, {id: other}]}"
		c := parse(t, source)
		if got := strings.Join(slices.Sorted(slices.Values(withheld(c.Mindsets[0].Tools))), " "); got != test.want {
			t.Errorf("%s\nwithholds %q, want %q", source, got, test.want)
		}
		for _, w := range c.Warnings {
			if test.want != "" && w.Inert {
				t.Errorf("%s\ncalls a key in force ignored: %v", source, w)
			}
		}
		if test.want != "" && len(c.Warnings) == 0 {
			t.Errorf("%s\ndraws no warning", source)
		}
	}
}

func TestOpenClawsMediaSettingsOnlyDrawWarnings(t *testing.T) {
	c := parse(t, `
tools: {media: {asyncCompletion: {}, audio: {baseUrl: x, deepgram: {}, headers: {}, providerOptions: {}, request: {}}}}
agents: {list: [{id: dev, tools: {media: {}}}]}`)
	equal(t, len(c.Warnings), 7)
}

func TestOpenClawsPoliciesLeaveNoMoreThanTheyDid(t *testing.T) {
	allowed := func(tools string) []string {
		return named(parse(t, "agents: {list: [{id: dev}]}\ntools: "+tools).Mindsets[0].Tools, true)
	}
	equal(t, allowed("{sandbox: {tools: {allow: [read, canvas]}}}"), []string{"ticket_update", "read"})
	equal(t, allowed("{alsoAllow: [exec], byProvider: {xai: {profile: minimal}}}"), allowed("{profile: minimal}"))
	equal(t, allowed("{deny: [skill_workshop]}"), allowed("{deny: [propose]}"))
	equal(t, allowed("{deny: [group:ui]}"), allowed("{deny: [browser]}"))
	equal(t, allowed("{profile: coding}"), allowed("{deny: [browser]}"))
	equal(t, allowed("{deny: ['sessions_*']}"), allowed("{deny: [ticket_create, ticket_read, search]}"))
}

func TestPastedQuotasAndEmbeddingsHold(t *testing.T) {
	m := parse(t, "agents: {defaults: {memorySearch: {provider: local}, sandbox: {docker: {memory: 1g, pidsLimit: 256}}}}").Mindsets[0]
	equal(t, m.Exec.Quota, sandbox.Quota{Memory: 1 << 30, Processes: 256})
	equal(t, m.WordsOnly, true)
}
