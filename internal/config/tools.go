package config

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"justin/internal/text/spelling"
)

const ownTools = "ticket_create ticket_update ticket_read remind reminders remember read write edit exec " +
	"search web_search web_fetch attach github propose request_access team_status team_remember team_invite team_member"

// toolsFor gives justin's tools for a group or for one of OpenClaw's tools.
func toolsFor(name string) (tools string, known bool) {
	switch name {
	case "group:fs":
		return "read write edit", true
	case "group:runtime", "bash":
		return "exec", true
	case "group:web":
		return "web_search web_fetch", true
	case "group:memory":
		return "search remember", true
	case "memory_search", "memory_get", "sessions_search":
		return "search", true
	case "group:tickets", "group:sessions":
		return "ticket_create ticket_update ticket_read", true
	case "sessions_spawn", "sessions_send", "subagents":
		return "ticket_create", true
	case "sessions_list", "sessions_history":
		return "ticket_read", true
	case "group:automation", "cron", "automations":
		return "remind reminders", true
	case "group:messaging", "message":
		return "attach", true
	case "group:plugins", "group:mcp", "bundle-mcp":
		return "*__*", true
	case "group:openclaw":
		return "ticket_* remind reminders remember search web_search web_fetch attach", true
	}
	return "", openClawHas("tool names", name)
}

// withheld lists what a profile takes away.
func withheld(profile string) []string {
	const hands = "write edit exec"
	switch profile {
	case "orchestrator":
		return strings.Fields(hands)
	case "messaging":
		return strings.Fields(hands + " read web_search web_fetch github")
	case "minimal":
		return strings.Fields(hands + " read web_search web_fetch github search remember remind reminders attach propose ticket_create *__*")
	}
	return nil
}

// readTools reads a mindset's policy. Its own layer and those it inherits
// each narrow the rest.
func readTools(mindset string, v value) Tools {
	profile := v.get("profile").choice("orchestrator", "full", "coding", "messaging", "minimal")
	if mindset == Main {
		profile = cmp.Or(profile, "orchestrator")
	}
	also := toolNames(granted(v.get("alsoAllow"), value.tool))
	tools := Tools{Deny: union(
		slices.DeleteFunc(withheld(profile), func(tool string) bool { return matches(also, tool) }),
		toolNames(granted(v.get("deny"), value.tool)),
	)}
	if execSecurity(v.get("exec")) == "deny" {
		tools.Deny = union(tools.Deny, []string{"exec"})
	}
	for layer := new(v.get("allow")); layer != nil; layer = layer.under {
		if layer.node == nil || len(layer.items()) == 0 {
			continue
		}
		allow := append(toolNames(each(*layer, value.tool)), also...)
		if tools.Allow != nil {
			allow = append(matching(allow, tools.Allow), matching(tools.Allow, allow)...)
		}
		tools.Allow = append([]string{}, union(allow)...)
	}
	return tools
}

// tool returns justin's tools for one name in a policy, separated by spaces.
func (v value) tool() string {
	name := strings.ToLower(v.pattern())
	own := strings.Fields(ownTools)
	if slices.Contains(own, name) || strings.Contains(name, "*") || strings.Contains(name, "__") {
		return name
	}
	tools, known := toolsFor(name)
	switch near := spelling.Nearest(name, own); {
	case tools != "":
	case !known && near != "":
		v.reject("is not a tool; did you mean %q?", near)
	default:
		v.ignore("justin has no tool %q, so this has no effect", name)
	}
	return tools
}

func toolNames(lists []string) []string { return strings.Fields(strings.Join(lists, " ")) }

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}

func matching(patterns, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !matches(patterns, name) })
}
