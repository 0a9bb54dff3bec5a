package config

import (
	"slices"
	"time"

	"justin/internal/config/schema"
	"justin/internal/feature/calendar"
	"justin/internal/feature/github"
	"justin/internal/feature/mcp"
	"justin/internal/feature/team"
	"justin/internal/journal"
	"justin/internal/sandbox/network"
)

func (r *reader) readServers(section value) {
	r.MCP = map[string]mcp.Server{}
	for name, v := range section.Entries() {
		r.declared["mcp"] = append(r.declared["mcp"], checkID(v, name))
		if v.Get("disabled").Flag(false) || v.Off() {
			v.Skip()
			continue
		}
		v.Get("description")
		filter, faults := v.Get("toolFilter"), len(r.file.Faults)
		server := mcp.Server{
			Command:        v.Get("command").Tilde(),
			Args:           schema.Each(v.Get("args"), value.Tilde),
			Env:            v.Get("env").Table(),
			Cwd:            v.Get("cwd").Or(v.Get("workingDirectory")).Path(),
			URL:            v.Get("url").URL(),
			SSE:            v.Get("transport").Or(v.Get("type")).Choice("stdio", "streamable-http", "http", "sse") == "sse",
			Headers:        v.Get("headers").Table(),
			OAuth:          v.Get("auth").Choice("oauth") != "",
			ClientID:       v.Get("clientId").Text(),
			ClientSecret:   v.Get("clientSecret").Secret(),
			CallbackPort:   v.Get("callbackPort").Integer(0, 1),
			ConnectTimeout: v.Get("connectionTimeoutMs").Duration(0, time.Millisecond),
			CallTimeout:    v.Get("requestTimeoutMs").Duration(0, time.Millisecond),
			Rules: mcp.Rules{
				Include: schema.Each(filter.Get("include"), value.Pattern),
				Exclude: schema.Each(filter.Get("exclude"), value.Pattern),
				Approve: schema.Each(v.Get("approve"), value.Pattern),
			},
		}
		// After a fault in one of its keys, the whole would only seem wrong too.
		if err := server.Validate(); err != nil && len(r.file.Faults) == faults {
			v.Fail("%v", err)
		}
		r.MCP[name], r.servers = server, append(r.servers, name)
	}
}

// grantedServers returns the enabled servers that a list names.
func (r *reader) grantedServers(list value) []string {
	names := granted(list, func(v value) string { return v.Choice(append([]string{"*"}, r.declared["mcp"]...)...) })
	var servers []string
	for _, name := range r.servers {
		if slices.Contains(names, name) || slices.Contains(names, "*") {
			servers = append(servers, name)
		}
	}
	return servers
}

func (r *reader) readCalendars(section value) {
	for name, v := range section.Entries() {
		c := calendar.Calendar{Name: name, URL: v.Get("url").URL(), User: v.Get("user").Text(), Password: v.Get("password").Secret(),
			Mindsets: schema.Each(v.Get("mindsets"), r.mindset)}
		if c.User == "" {
			c.URL = v.Get("url").Secret()
		}
		r.Calendars = append(r.Calendars, c)
	}
}

func (r *reader) readGitHub(v value) {
	r.GitHub = github.Options{Token: v.Get("token").OrVariable("GITHUB_TOKEN").Secret(), APIURL: v.Get("apiUrl").URL()}
}

func (r *reader) readWeb(v value) {
	r.Web.AllowPrivate = schema.Each(v.Get("fetch").Get("allowPrivate"), networkPlace)
	if !v.Get("fetch").Get("enabled").Flag(true) {
		for i := range r.Mindsets {
			r.Mindsets[i].Tools.Deny = union(r.Mindsets[i].Tools.Deny, []string{"web_fetch"})
		}
	}
	search := v.Get("search")
	if search.Off() {
		return
	}
	provider := search.Get("provider")
	if openClawHas("search providers", provider.Text()) {
		r.Web.Search = "model"
		search.Ignore("justin searches through brave, searxng or else the model's provider")
		search.Skip()
		return
	}
	r.Web.Search = provider.Choice("brave", "searxng")
	r.Web.APIKey = search.Get("apiKey").OrVariable("BRAVE_API_KEY").Secret()
	r.Web.BaseURL = search.Get("baseUrl").URL()
	switch {
	case r.Web.Search == "searxng":
		search.Get("baseUrl").Need("give the address of your SearXNG")
	case r.Web.APIKey != "":
		r.Web.Search = "brave"
	case r.Web.Search == "brave":
		provider.Warn("web_search is off until BRAVE_API_KEY is in .env")
		r.Web.Search = ""
	case r.Web.BaseURL != "":
		r.Web.Search = "searxng"
	default:
		r.Web.Search = "model"
	}
}

func networkPlace(v value) string {
	place, err := network.ParsePlace(v.Text())
	if err != nil {
		v.Reject(`is not a host or a range, such as "wiki.lan", "localhost:3000", "10.0.0.0/8" or "lan"`)
	}
	return place.String()
}

func (r *reader) readSkills(v value) {
	r.Skills.ExtraDirs = schema.Each(v.Get("extraDirs").Or(v.Get("load").Get("extraDirs")), r.reachable)
	for name, entry := range v.Get("entries").Entries() {
		entry = entry.As("skill")
		if entry.Off() {
			r.Skills.Disabled = append(r.Skills.Disabled, name)
			continue
		}
		key, env := entry.Get("apiKey"), entry.Get("env")
		if key.IsSet() || env.IsSet() {
			entry.Warn("a skill's keys are not passed on from here; put them in .env and run: justin grant ID --env NAME")
		}
	}
}

func (r *reader) readTeam(v value) {
	id := v.Get("teamId")
	r.Team = team.Settings{
		ID:          checkID(id, id.Text()),
		Name:        v.Get("teamName").Or(id).Text(),
		DefaultRole: choose(v.Get("defaultRole"), journal.RoleMember, journal.RoleMember, journal.RoleAdmin),
		MemoryChars: v.Get("sharedMemoryMaxChars").Integer(1000, 1),
		MembersOnly: v.Get("requireJoinBeforeChat").Flag(true),
		HowToJoin:   "`/team join CODE`",
	}
	if r.Connects(Slack) {
		r.Team.HowToJoin += " (on Slack, `/justin team join CODE`)"
	}
}
