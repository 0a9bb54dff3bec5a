package openclaw

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"justin/internal/config/env"
	"justin/internal/feature/shell"
	"justin/internal/text/document"
	"justin/internal/tools/catalog"
)

const mcporterFile = "config/mcporter.json"

// carryServers gathers MCP servers. Those of a workspace go to its mindset, and
// the others to all.
func (im *importer) carryServers() {
	defaults := im.root.Section("agents", "defaults")
	im.addServers(im.root.Section("mcp").Take("servers"), defaults)
	for _, file := range []string{
		filepath.Join(im.Source, mcporterFile),
		filepath.Join(im.Source, "skills", mcporterFile),
		filepath.Join(filepath.Dir(im.Source), ".mcporter", "mcporter.json"),
	} {
		im.mcporters = append(im.mcporters, im.addServers(im.mcporter(file), defaults)...)
	}
	for _, a := range im.agents {
		if file := filepath.Join(a.workspace, mcporterFile); a.workspace != "" && !a.member {
			im.mcporters = append(im.mcporters, im.addServers(im.mcporter(file), a.Node)...)
		} else if a.workspace != "" && exists(file) {
			im.skip(file, "a member has no MCP servers of their own")
		}
	}
}

// closeServers keeps mcporter's servers from a mindset that could not have run that program unasked.
func (im *importer) closeServers() {
	for _, m := range im.loaded.Mindsets {
		for _, server := range m.MCP {
			tools := catalog.Tool{Name: server + "__*", Capability: catalog.MCP}
			if slices.Contains(im.mcporters, server) && m.Tools.Allows(tools) && (!m.Tools.Allows(catalog.Exec) || m.Exec.Mode == shell.Ask) {
				a, _ := im.mindset(string(m.ID))
				a.Section("tools").Add("deny", tools.Name)
				im.differs("the MCP server "+server, "%s goes without it, as it could not run mcporter; remove %s from its tools.deny", a.id, tools.Name)
			}
		}
	}
}

// addServers returns the names that it gives them.
func (im *importer) addServers(servers, grantee *document.Node) (names []string) {
	all := im.root.Section("mcp", "servers")
	for name, server := range servers.Entries() {
		for _, path := range append([]*document.Node{server.Get("command"), server.Get("cwd")}, server.Get("args").Items()...) {
			if strings.Contains(path.Text(), "/.openclaw/") {
				path.Value = cmp.Or(im.locate(path.Value), path.Value)
				im.differs("the MCP server "+name, "it still uses %s, so keep that", path.Value)
			}
		}
		if server.Text("auth") == "oauth" {
			im.skip("the login to the MCP server "+name, "run justin mcp login")
		}
		if server.Text("codex", "defaultToolsApprovalMode") == "prompt" {
			server.Add("approve", "*")
		}
		name = unique(cmp.Or(slug(name), "server"), "-", func(name string) bool { return all.Get(name) != nil })
		all.Set(name, server)
		grantee.Add("mcp", name)
		names = append(names, name)
	}
	return names
}

// mcporter reads that program's registry as OpenClaw's own would have it.
func (im *importer) mcporter(file string) *document.Node {
	registry := im.optional(file)
	if registry == nil {
		return nil
	}
	if !registry.Get("imports").Empty() {
		im.skip("the imports of "+file, "add the servers of other programs to mcp.servers")
	}
	servers := registry.Get("mcpServers")
	variable := regexp.MustCompile(`\$env:(\w+)|\$\{(\w+):-([^}]*)\}`)
	servers.Walk(func(s *document.Place) {
		s.Value = variable.ReplaceAllStringFunc(s.Value, func(found string) string {
			parts := variable.FindStringSubmatch(found)
			if parts[2] != "" && im.variable(parts[2]) == "" {
				return env.Escape(parts[3])
			}
			return "${" + parts[1] + parts[2] + "}"
		})
	})
	for _, server := range servers.Entries() {
		server.Set("url", cmp.Or(server.Take("baseUrl"), server.Take("serverUrl"), server.Get("url")))
		command := server.Get("command").Texts()
		if len(command) == 1 && server.Get("args") == nil {
			command = strings.Fields(command[0])
		}
		if len(command) > 0 {
			server.Set("command", document.Text(command[0])).Set("args", document.List(append(command[1:], server.Get("args").Texts()...)...))
		}
		allowed, blocked := cmp.Or(server.Take("allowedTools"), server.Take("allowed_tools")), cmp.Or(server.Take("blockedTools"), server.Take("blocked_tools"))
		if allowed != nil && allowed.Empty() {
			blocked = document.List("*")
		}
		server.Section("toolFilter").Set("include", allowed).Set("exclude", blocked)
		token := server.Take("bearerToken").Text()
		if name := server.Take("bearerTokenEnv").Text(); name != "" {
			token = reference(name).Text()
		}
		if token != "" {
			server.Section("headers").Set("Authorization", document.Text("Bearer "+token))
		}
	}
	return servers
}
