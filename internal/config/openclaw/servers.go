package openclaw

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"justin/internal/config"
)

const mcporterFile = "config/mcporter.json"

// carryServers gathers MCP servers. Those of a workspace go to its mindset, and
// the others to all.
func (im *importer) carryServers() {
	own := im.root.section("mcp").take("servers")
	defaults := im.root.section("agents", "defaults")
	im.addServers(own, defaults)
	for _, file := range []string{
		filepath.Join(im.Source, mcporterFile),
		filepath.Join(im.Source, "skills", mcporterFile),
		filepath.Join(filepath.Dir(im.Source), ".mcporter", "mcporter.json"),
	} {
		im.addServers(im.mcporter(file), defaults)
	}
	for _, a := range im.agents {
		if file := filepath.Join(a.workspace, mcporterFile); a.workspace != "" && !a.member {
			im.addServers(im.mcporter(file), a.node)
		} else if a.workspace != "" && exists(file) {
			im.skip(file, "a member has no MCP servers of their own")
		}
	}
}

func (im *importer) addServers(servers, grantee *node) {
	all := im.root.section("mcp", "servers")
	for name, server := range servers.entries() {
		for _, path := range append([]*node{server.get("command"), server.get("cwd")}, server.get("args").list()...) {
			if strings.Contains(path.text(), "/.openclaw/") {
				path.value = cmp.Or(im.locate(path.value), path.value)
				im.differs("the MCP server "+name, "it still uses %s, so keep that", path.value)
			}
		}
		if server.text("auth") == "oauth" {
			im.skip("the login to the MCP server "+name, "run justin mcp login")
		}
		name = unique(cmp.Or(slug(name), "server"), "-", func(name string) bool { return all.get(name) != nil })
		all.set(name, server)
		grantee.add("mcp", name)
	}
}

// mcporter reads that program's registry as OpenClaw's own would have it.
func (im *importer) mcporter(file string) *node {
	registry := im.optional(file)
	if registry == nil {
		return nil
	}
	if !registry.get("imports").empty() {
		im.skip("the imports of "+file, "add the servers of other programs to mcp.servers")
	}
	servers := registry.get("mcpServers")
	variable := regexp.MustCompile(`\$env:(\w+)|\$\{(\w+):-([^}]*)\}`)
	servers.walk(func(s *spot) {
		s.value = variable.ReplaceAllStringFunc(s.value, func(found string) string {
			parts := variable.FindStringSubmatch(found)
			if parts[2] != "" && im.variable(parts[2]) == "" {
				return config.Escape(parts[3])
			}
			return "${" + parts[1] + parts[2] + "}"
		})
	})
	for _, server := range servers.entries() {
		server.set("url", cmp.Or(server.take("baseUrl"), server.take("serverUrl"), server.get("url")))
		command := server.get("command").texts()
		if len(command) == 1 && server.get("args") == nil {
			command = strings.Fields(command[0])
		}
		if len(command) > 0 {
			server.set("command", text(command[0])).set("args", list(append(command[1:], server.get("args").texts()...)...))
		}
		token := server.take("bearerToken").text()
		if name := server.take("bearerTokenEnv").text(); name != "" {
			token = reference(name).text()
		}
		if token != "" {
			server.section("headers").set("Authorization", text("Bearer "+token))
		}
	}
	return servers
}
