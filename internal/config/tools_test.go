package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/internal/tools/catalog"
	"justin/mindsets"
)

// named returns the tools, with one of an MCP server, that a policy does or does not allow.
func named(policy mindsets.Policy, allowed bool) (names []string) {
	for _, tool := range append(slices.Clone(catalog.All), catalog.Tool{Name: "mail__Send", Capability: catalog.MCP}) {
		if policy.Allows(tool) == allowed {
			names = append(names, tool.Name)
		}
	}
	return names
}

func withheld(policy mindsets.Policy) []string { return named(policy, false) }

func TestWhatEachPolicyAllows(t *testing.T) {
	const (
		minimal      = "ticket_update ticket_read request_access team_status team_remember team_invite team_member "
		messaging    = minimal + "ticket_create remind reminders remember search attach mail calendar propose mail__Send "
		orchestrator = messaging + "read web_search web_fetch github "
		full         = orchestrator + "browser write edit exec checkout"
	)
	for _, test := range []struct{ id, global, own, want string }{
		{"main", "{}", "{}", orchestrator},
		{"dev", "{}", "{}", full},
		{"main", "{}", "{profile: full}", full},
		{"main", "{profile: coding}", "{alsoAllow: [browser]}", full},
		{"dev", "{profile: minimal}", "{profile: orchestrator}", orchestrator},
		{"dev", "{}", "{profile: messaging}", messaging},
		{"dev", "{}", "{profile: minimal}", minimal},
		{"main", "{}", "{alsoAllow: [write, edit]}", orchestrator + "write edit"},
		{"main", "{}", "{alsoAllow: [write], deny: ['wr*']}", orchestrator},
		{"main", "{}", "{allow: [exec, read]}", "read"},
		{"main", "{}", "{allow: [read], alsoAllow: [bash]}", "read exec"},
		{"dev", "{}", "{profile: minimal, alsoAllow: ['web_*', group:mcp]}", minimal + "web_search web_fetch mail__Send"},
		{"dev", "{}", "{profile: minimal, alsoAllow: [mail__send]}", minimal},
		{"dev", "{}", "{profile: minimal, alsoAllow: ['*']}", full},
		{"main", "{profile: coding, deny: [group:web]}", "{deny: [Bash]}", messaging + "read github write edit checkout"},
		{"main", "{profile: full, allow: [group:fs, 'web_*']}", "{allow: [read, web_fetch, cron]}", "read web_fetch"},
		{"main", "{profile: full}", "{allow: [canvas]}", ""},
		{"main", "{profile: full, exec: {security: deny}}", "{allow: []}", orchestrator + "browser write edit checkout"},
		{"dev", "{web: {fetch: {enabled: false}}}", "{allow: [group:web]}", "web_search"},
		{"dev", "{}", "{allow: [group:runtime, group:memory, group:automation, group:messaging]}", "exec search remember remind reminders attach"},
		{"dev", "{}", "{allow: [group:sessions, 'mail__*']}", "ticket_create ticket_update ticket_read mail__Send"},
		{"dev", "{}", "{allow: [sessions_spawn, sessions_list, memory_get, message]}", "ticket_create ticket_read search attach"},
		{"dev", "{}", "{allow: [group:openclaw], deny: [group:tickets, cron]}", "remember search web_search web_fetch browser attach propose"},
	} {
		source := fmt.Sprintf("tools: %s\nagents: {list: [{id: %s, tools: %s}]}", test.global, test.id, test.own)
		got, want := named(parse(t, source).Mindsets[0].Tools, true), strings.Fields(test.want)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s\nallows %v, want %v", source, got, want)
		}
	}
}

func TestAToolNeedsACapabilityThatAProfileHas(t *testing.T) {
	for _, capability := range []catalog.Capability{"", "new"} {
		if (mindsets.Policy{}).Allows(catalog.Tool{Name: "new", Capability: capability}) {
			t.Errorf("the widest profile has the capability %q", capability)
		}
	}
	equal(t, withheld(mindsets.Policy{}), []string(nil))
}

func TestOpenClawsWidestGroupHoldsItsOthers(t *testing.T) {
	denied := func(group string) []string {
		return withheld(parse(t, "agents: {list: [{id: a, tools: {deny: ['group:"+group+"']}}]}").Mindsets[0].Tools)
	}
	for group := range strings.FieldsSeq("sessions memory web ui automation messaging agents") {
		for _, tool := range denied(group) {
			if !slices.Contains(denied("openclaw"), tool) {
				t.Errorf("group:openclaw lacks %s of group:%s", tool, group)
			}
		}
	}
}
