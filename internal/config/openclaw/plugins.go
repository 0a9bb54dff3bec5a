package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/config"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/text/document"
)

// teamSettings returns the team-mode plugin's settings, if it is in use.
func (im *importer) teamSettings() *document.Node {
	plugin := im.root.Get("plugins", "entries", "team-mode")
	if off(plugin) || slug(plugin.Text("config", "teamId")) == "" {
		return nil
	}
	return plugin.Get("config")
}

func (im *importer) carryTeam() {
	settings := im.teamSettings()
	if settings == nil {
		return
	}
	from := filepath.Join(im.Source, "team", filepath.Base(settings.Text("teamId")))
	im.TeamID = slug(settings.Text("teamId"))
	im.root.Set("team", settings.Set("teamId", document.Text(im.TeamID)))
	im.root.Get("plugins", "entries").Take("team-mode")

	to := filepath.Join("team", im.TeamID)
	for _, name := range []string{"TEAM_MEMORY.md", "templates"} {
		im.copyTree(filepath.Join(from, name), filepath.Join(to, name), true)
	}
	database := filepath.Join(from, "members.db")
	identities := map[string][]journal.Identity{}
	for _, row := range im.query(database, `SELECT member_id, channel, sender_id FROM channel_identities ORDER BY 2, 3`) {
		if service := chat.Service(row[1]); connects(row[1]) {
			identities[row[0]] = append(identities[row[0]], journal.Identity{Service: service, User: config.SenderID(service, row[2])})
		} else {
			im.skip("members' identities on "+row[1], "justin does not connect to it")
		}
	}
	workspaces := map[string]string{}
	for _, row := range im.query(database, `SELECT id, name, role FROM members ORDER BY created_at, rowid`) {
		id := slug(row[0])
		person := journal.Person{Handle: id, Name: row[1], Role: journal.Role(row[2])}
		im.Members = append(im.Members, team.Member{Person: person, Identities: identities[row[0]]})
		workspaces[id] = filepath.Join(im.Source, "agents", "tm-"+id, "workspace")
	}
	// Former members are still among the agents, and their files are kept too.
	for _, a := range im.agents {
		if a.member && a.workspace != "" {
			workspaces[strings.TrimPrefix(a.id, "tm-")] = a.workspace
		}
	}
	for id, workspace := range workspaces {
		im.copyWorkspace(workspace, filepath.Join(to, "members", id))
	}
	im.skip("open invitations", "make new ones with justin team invite")
}

func (im *importer) pluginOff(name string) bool {
	plugins := im.root.Get("plugins")
	return off(plugins) || plugins.Text("entries", name, "enabled") == "false" || listsPlugin(plugins.Get("deny"), name)
}

func (im *importer) pluginLeftOut(name string) bool {
	allow := im.root.Get("plugins", "allow")
	return !allow.Empty() && !listsPlugin(allow, name)
}

func listsPlugin(list *document.Node, name string) bool {
	return slices.Contains(names(list.Texts(), slug), name)
}

// carryPlugins takes what other plugins and the gateway have that justin can use.
func (im *importer) carryPlugins() {
	if im.root.Take("gateway") != nil {
		im.skip("gateway", "justin's board has its own port and token, and stays on loopback")
	}
	if im.pluginOff("browser") || im.pluginLeftOut("browser") {
		disable(im.root.Section("browser"))
	}
	if slot := im.root.Text("plugins", "slots", "memory"); slot == "none" || slot == "" && im.pluginOff("memory-core") {
		disable(im.root.Section("memory", "search"))
	}
	var others []string
	searcher := cmp.Or(im.root.Text("tools", "web", "search", "provider"), "brave")
	for name, plugin := range im.root.Take("plugins").Get("entries").Entries() {
		switch search := plugin.Get("config", "webSearch"); {
		case off(plugin) || connects(name) || config.BuiltIn(name):
		case search != nil && name == searcher && (name == "brave" || name == "searxng"):
			im.root.Section("tools", "web", "search").Set("apiKey", search.Get("apiKey")).Set("baseUrl", search.Get("baseUrl"))
		case name == "openclaw-mindsets":
			im.differs("the plugin "+name, "forums and tickets are built in, and need no webhooks")
		default:
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		im.skip("plugins", "justin runs none: %s", strings.Join(others, ", "))
	}
}

// webhooks returns the IDs under which the mindsets plugin posts, which its
// users had to list as if they were people.
func (im *importer) webhooks() []chat.UserID {
	var ids []chat.UserID
	im.optional(im.Source, "extensions", "openclaw-mindsets", "webhooks.json").Walk(func(s *document.Place) {
		if _, rest, ok := strings.Cut(s.Value, "/webhooks/"); ok {
			id, _, _ := strings.Cut(rest, "/")
			ids = append(ids, chat.UserID(id))
		}
	})
	return ids
}
