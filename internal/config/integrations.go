package config

import (
	"cmp"
	"slices"
	"time"

	"justin/internal/sandbox/network"
)

func (r *reader) readServers(section value) {
	for name, v := range section.entries() {
		r.declared["mcp"] = append(r.declared["mcp"], v.id(name))
		if v.get("disabled").flag(false) {
			delete(r.asked, v.node)
			continue
		}
		if v.off() {
			continue
		}
		v.get("description")
		filter := v.get("toolFilter")
		server := Server{
			Name:           name,
			Command:        v.get("command").tilde(),
			Args:           each(v.get("args"), value.tilde),
			Env:            v.get("env").table(),
			Dir:            v.get("cwd", "workingDirectory").absolute(),
			URL:            v.get("url").url(),
			SSE:            v.get("transport", "type").choice("stdio", "streamable-http", "http", "sse") == "sse",
			Headers:        v.get("headers").table(),
			OAuth:          v.get("auth").choice("oauth") != "",
			ConnectTimeout: v.get("connectionTimeoutMs").duration(0, time.Millisecond),
			CallTimeout:    v.get("requestTimeoutMs").duration(0, time.Millisecond),
			Include:        each(filter.get("include"), value.pattern),
			Exclude:        each(filter.get("exclude"), value.pattern),
			Approve:        each(v.get("approve"), value.pattern),
		}
		if v.get("command").set() == v.get("url").set() {
			v.fail("needs either command or url")
		}
		r.MCP = append(r.MCP, server)
	}
}

// grantedServers returns the enabled servers that a list names.
func (r *reader) grantedServers(list value) []string {
	names := granted(list, func(v value) string { return v.choice(append([]string{"*"}, r.declared["mcp"]...)...) })
	var servers []string
	for _, server := range r.MCP {
		if slices.Contains(names, server.Name) || slices.Contains(names, "*") {
			servers = append(servers, server.Name)
		}
	}
	return servers
}

func (r *reader) readGitHub(v value) {
	r.GitHub = GitHub{Token: v.get("token").secretOr("GITHUB_TOKEN"), APIURL: v.get("apiUrl").url()}
}

func (r *reader) readWeb(v value) {
	r.Web.AllowPrivate = each(v.get("fetch").get("allowPrivate"), value.network)
	if !v.get("fetch").get("enabled").flag(true) {
		for i := range r.Mindsets {
			r.Mindsets[i].Tools.Deny = union(r.Mindsets[i].Tools.Deny, []string{"web_fetch"})
		}
	}
	search := v.get("search")
	if search.off() {
		return
	}
	provider := search.get("provider")
	if openClawHas("search providers", provider.text()) {
		search.ignore("justin searches through brave or searxng, so web_search is off")
		delete(r.asked, search.node)
		return
	}
	r.Web.Search = provider.choice("brave", "searxng")
	r.Web.APIKey = search.get("apiKey").secretOr("BRAVE_API_KEY")
	r.Web.BaseURL = search.get("baseUrl").url()
	switch {
	case r.Web.Search == "searxng":
		search.get("baseUrl").need("give the address of your SearXNG")
	case r.Web.APIKey != "":
		r.Web.Search = "brave"
	case r.Web.Search == "brave":
		provider.warn("web_search is off until BRAVE_API_KEY is in .env")
		r.Web.Search = ""
	case r.Web.BaseURL != "":
		r.Web.Search = "searxng"
	}
}

func (v value) network() string {
	place, err := network.ParsePlace(v.text())
	if err != nil {
		v.reject(`is not a host or a range, such as "wiki.lan", "localhost:3000", "10.0.0.0/8" or "lan"`)
	}
	return place.String()
}

func (r *reader) readSkills(v value) {
	r.Skills.ExtraDirs = each(v.get("extraDirs").or(v.get("load").get("extraDirs")), value.reachable)
	for name, entry := range v.get("entries").entries() {
		entry.kind = "skill"
		if entry.off() {
			r.Skills.Disabled = append(r.Skills.Disabled, name)
			continue
		}
		key, env := entry.get("apiKey"), entry.get("env")
		if key.set() || env.set() {
			entry.warn("a skill's keys are not passed on from here; put them in .env and run: justin grant ID --env NAME")
		}
	}
}

func (r *reader) readTeam(root value) {
	v := root.get("team")
	for name, plugin := range root.get("plugins").get("entries").entries() {
		plugin.kind = "plugin"
		if name != "team-mode" {
			plugin.ignore("justin has no plugins; it is ignored")
		} else if !plugin.off() {
			settings := plugin.get("config")
			settings.kind = "team"
			v = v.or(settings)
		}
	}
	id := v.get("teamId")
	r.Team = Team{
		ID:                   id.id(id.text()),
		Name:                 v.get("teamName").or(id).text(),
		DefaultRole:          cmp.Or(v.get("defaultRole").choice("member", "admin"), "member"),
		SharedMemoryMaxChars: v.get("sharedMemoryMaxChars").integer(1000, 1),
		RequireJoin:          v.get("requireJoinBeforeChat").flag(true),
	}
}
