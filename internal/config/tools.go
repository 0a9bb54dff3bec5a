package config

import (
	"cmp"
	"slices"
	"strings"

	"justin/internal/config/schema"
	"justin/internal/text/spelling"
	"justin/internal/tools/catalog"
	"justin/mindsets"
)

const everyMCPTool = "*__*"

// profiles are by their names in justin.yaml. Any other is [catalog.Full].
var profiles = map[string]catalog.Profile{"orchestrator": catalog.Orchestrator, "messaging": catalog.Messaging, "minimal": catalog.Minimal}

// readTools reads a mindset's policy. Its own layer and those it inherits
// each narrow the rest.
func readTools(mindset string, v value) mindsets.Policy {
	profile := v.Get("profile").Choice("orchestrator", "full", "coding", "messaging", "minimal")
	if mindset == Main {
		profile = cmp.Or(profile, "orchestrator")
	}
	also := union(toolNames(granted(v.Get("alsoAllow"), tool)))
	tools := mindsets.Policy{Profile: profiles[profile], Also: union(also), Deny: union(toolNames(granted(v.Get("deny"), tool)))}
	if !mindsets.Matches(also, everyMCPTool) && !tools.Profile.Has(catalog.MCP) {
		tools.Deny = append(tools.Deny, everyMCPTool) // alsoAllow adds MCP to a profile only as a whole
	}
	if profile == "coding" && !mindsets.Matches(also, catalog.Browser.Name) {
		tools.Deny = append(tools.Deny, catalog.Browser.Name)
	}
	if execSecurity(v.Get("exec")) == "deny" {
		tools.Deny = union(tools.Deny, []string{"exec"})
	}
	for _, layer := range slices.Backward(v.Get("allow").Layers()) {
		if len(layer.Items()) == 0 {
			continue
		}
		tools.Allow = intersect(tools.Allow, append(toolNames(schema.Each(layer, tool)), also...))
	}
	return tools
}

// intersect returns what both lists of patterns allow. Only before may be nil, which allows all.
func intersect(before, allow []string) []string {
	if before != nil {
		allow = append(matching(allow, before), matching(before, allow)...)
	}
	return append([]string{}, union(allow)...)
}

// tool returns justin's tools for one name in a policy, separated by spaces.
func tool(v value) string {
	name := strings.ToLower(v.Pattern())
	var own []string
	for _, tool := range catalog.All {
		own = append(own, tool.Name)
	}
	tools := strings.Join(openClawNames("tool "+name), " ")
	if slices.Contains(own, name) || strings.Contains(name, "*") || strings.Contains(name, "__") {
		return name + " " + tools
	}
	switch near := spelling.Nearest(name, own); {
	case tools != "":
	case !openClawHas("other tools", name) && near != "":
		v.Reject("is not a tool; did you mean %q?", near)
	default:
		v.Ignore("justin has no tool %q, so this has no effect", name)
	}
	return tools
}

func toolNames(lists []string) []string { return strings.Fields(strings.Join(lists, " ")) }

func matching(patterns, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mindsets.Matches(patterns, name) })
}
