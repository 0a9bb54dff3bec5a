package openclaw

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/paths"
	"justin/internal/text/document"
	"justin/skills"
)

// agent is an entry of the source. The default one comes first.
type agent struct {
	*document.Node
	id        string
	workspace string // in the source; empty if it is not there
	dir       string // holds its keys
	member    bool   // the team-mode plugin made it
}

func (a agent) newWorkspace() string { return filepath.Join("workspaces", a.id) }

func (im *importer) findAgents() {
	section := im.root.Section("agents")
	add := func(name string, n *document.Node) {
		id := cmp.Or(slug(name), config.Main)
		if slices.ContainsFunc(im.agents, func(a agent) bool { return a.id == id }) {
			im.skip("the agent "+name, "an earlier agent has its ID")
			return
		}
		entry := document.Merge(document.Mapping().Set("id", document.Text(id)), n.Set("id", nil))
		im.agents = append(im.agents, agent{Node: entry, id: id, member: im.teamSettings() != nil && strings.HasPrefix(id, "tm-")})
	}
	for _, n := range section.Take("list").Items() {
		if n.IsMapping() {
			add(n.Text("id"), n)
		}
	}
	for id, n := range section.Take("entries").Entries() {
		if n.IsMapping() {
			add(id, n)
		}
	}
	if !slices.ContainsFunc(im.agents, func(a agent) bool { return !a.member }) {
		add(config.Main, document.Mapping())
	}
	rank := func(a agent) int {
		switch {
		case a.member:
			return 3
		case a.Text("default") == "true":
			return 0
		case a.id == config.Main && section.Text("ownership") == "explicit":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(im.agents, func(a, b agent) int { return rank(a) - rank(b) })

	shared := section.Get("defaults").Take("workspace").Text()
	for i := range im.agents {
		a := &im.agents[i]
		a.Set("default", nil)
		a.dir = cmp.Or(im.locate(a.Take("agentDir").Text()), im.locate("agents/"+a.id+"/agent"))
		im.findWorkspace(a, shared, i == 0)
	}
}

func (im *importer) findWorkspace(a *agent, shared string, isDefault bool) {
	places := []string{"workspace-" + a.id}
	switch own := a.Take("workspace").Text(); {
	case own != "":
		places = []string{own}
	case isDefault:
		places = []string{cmp.Or(shared, "workspace")}
	case shared != "":
		places = append(places, shared+"/"+a.id)
	}
	for _, place := range places {
		a.workspace = cmp.Or(a.workspace, im.locate(place))
	}
	// A guess must not give one agent another's memory.
	if guess := im.guess(places[0]); a.workspace == "" && !im.isWorkspace(guess) {
		a.workspace = guess
	}
	if a.workspace == "" {
		im.skip("the workspace of "+a.id, "%s is not on this machine; copy its files to %s", places[0], a.newWorkspace())
	}
}

func (im *importer) isWorkspace(dir string) bool {
	return slices.ContainsFunc(im.agents, func(a agent) bool { return a.workspace == dir })
}

func (im *importer) carryAgents() {
	section, entries := im.root.Get("agents"), document.List[string]()
	for _, a := range im.agents {
		if a.member {
			continue
		}
		if a.workspace != "" {
			im.copyWorkspace(a.workspace, a.newWorkspace())
		}
		im.carryIdentity(a)
		im.carryRuntime(a)
		im.carryEmbeddings(a)
		entries.Append(a.Node)
	}
	section.Set("list", entries)
	if first := im.agents[0]; first.id != config.Main {
		first.Set("default", document.Literal("true"))
	}
	for _, scope := range append([]*document.Node{im.root, section.Get("defaults")}, entries.Items()...) {
		// With no profile OpenClaw's main has every tool, and justin's only delegates.
		if scope.Text("id") == config.Main && scope.Get("tools", "profile") == nil && im.root.Get("tools", "profile") == nil {
			scope.Section("tools").Set("profile", document.Text("full"))
		}
		scope.Set("effort", cmp.Or(scope.Take("thinkingDefault"), scope.Get("effort")))
		if !scope.Get("tools", "allow").Empty() {
			scope.Get("tools").Add("allow", "ticket_update")
		}
	}
	subagents := section.Get("defaults", "subagents")
	im.root.Section("limits").Set("depth", subagents.Take("maxSpawnDepth")).Set("tickets", subagents.Take("maxChildrenPerAgent"))
	if defaults := section.Get("defaults"); defaults.Get("effort") == nil {
		defaults.Set("effort", document.Text("low"))
		im.differs("effort", "low wherever you had set no thinking level")
	}
}

// carryIdentity turns a persona kept in the configuration into IDENTITY.md.
func (im *importer) carryIdentity(a agent) {
	identity, to := a.Get("identity"), filepath.Join(a.newWorkspace(), "IDENTITY.md")
	a.Set("name", cmp.Or(a.Get("name"), identity.Get("name")))
	identity.Take("name")
	if identity.Text("theme") != "" && !im.planned[to] {
		im.plan(file{to: to, text: fmt.Sprintf("# %s\n\n%s\n", cmp.Or(a.Text("name"), a.id), identity.Take("theme").Text())})
	}
}

func (im *importer) carrySkills() {
	section := im.root.Get("skills")
	roots := []string{filepath.Join(filepath.Dir(im.Source), ".agents", "skills"), filepath.Join(im.Source, "skills")}
	for _, dir := range section.Get("load").Take("extraDirs").Texts() {
		if found := im.locate(dir); found != "" && !paths.Holds(found, im.Source) {
			roots = append(roots, found)
		} else {
			im.skip("the skills in "+dir, "that is not a folder of skills on this machine")
		}
	}
	for _, root := range roots {
		im.copyTree(root, "skills", true)
	}
	for name, entry := range section.Get("entries").Entries() {
		keys := cmp.Or(entry.Take("env"), document.Mapping())
		if key := entry.Take("apiKey"); key != nil {
			keys.Set(cmp.Or(im.primaryVariable(name), upperSlug(name)+"_API_KEY"), key)
		}
		for variable, value := range keys.Entries() {
			im.keep(variable, im.fetch(value))
			if !off(entry) && im.variable(variable) != "" {
				im.root.Section("agents", "defaults", "grants").Add("env", variable)
			}
		}
		if entry.Text("enabled") == "true" {
			entry.Take("enabled")
		}
	}
}

// noteSkills names those with always set, which OpenClaw only listed.
func (im *importer) noteSkills() {
	for _, f := range im.files {
		if filepath.Base(f.from) != "SKILL.md" {
			continue
		}
		offers, _, _ := skills.Offers(filepath.Dir(f.from)) // justin skills reports one that cannot be read
		for _, skill := range offers {
			if skill.Always && !off(im.root.Get("skills", "entries", skill.Name)) {
				im.differs("the skill "+skill.Name, "its %d bytes join every prompt, which costs more; remove always from %s to have it read when needed", len(skill.Body), f.to)
			}
		}
	}
}

// primaryVariable returns the variable in which a skill expects its key, or "".
func (im *importer) primaryVariable(skill string) string {
	for _, f := range im.files {
		if strings.HasSuffix(f.to, "/"+skill+"/SKILL.md") {
			content, _ := os.ReadFile(f.from)
			if found := regexp.MustCompile(`primaryEnv\W+(\w+)`).FindSubmatch(content); found != nil {
				return string(found[1])
			}
		}
	}
	return ""
}

func (im *importer) carryHeartbeats() {
	defaults := im.root.Get("agents", "defaults")
	only := slug(defaults.Get("heartbeat").Take("agentId").Text())
	beats := []*document.Node{defaults.Get("heartbeat")}
	ownBeats := slices.ContainsFunc(im.agents, func(a agent) bool { return a.Get("heartbeat") != nil })
	for _, a := range im.agents {
		if a.id == only && !ownBeats {
			a.Section("heartbeat")
		}
		beats = append(beats, a.Get("heartbeat"))
	}
	// OpenClaw's early format sent a heartbeat nowhere by default, and its current one to the owner.
	usual := "none"
	if exists(filepath.Join(im.Source, "state", "openclaw.sqlite")) {
		usual = "owner"
	}
	every := "30m"
	if im.hasClaudePlan() {
		every = "1h"
	}
	muted := false
	im.root.Get("channels").Walk(func(s *document.Place) { muted = muted || s.Key == "showAlerts" && s.Value == "false" })
	for _, beat := range beats {
		// Each is spelled out, so that none is tidied away as empty or outlives a model that it inherits.
		for _, key := range [][2]string{{"every", every}, {"target", usual}, {"model", ""}, {"directPolicy", ""}} {
			beat.Set(key[0], document.Text(cmp.Or(beat.Text(key[0]), beats[0].Text(key[0]), key[1])))
		}
		if target := beat.Text("target"); !slices.Contains([]string{"", "none", "last", "owner"}, target) && !connects(target) {
			beat.Set("target", document.Text("owner")).Set("to", nil).Set("accountId", nil)
			im.differs("heartbeat", "justin does not connect to %s, so it reports "+toOwner, target)
		} else if (target == "last" || connects(target)) && beat.Get("to") == nil {
			im.differs("heartbeat", "it named no chat, so it reports "+toOwner)
		}
		if beat.Text("directPolicy") == "block" && !strings.HasPrefix(beat.Text("to"), "channel:") {
			beat.Set("target", document.Text("none"))
			im.differs("heartbeat", "it reports nowhere, as directPolicy kept it out of DMs; give it a channel in target and to")
		}
		if muted && beat != nil {
			beat.Set("every", document.Text("0"))
			im.differs("heartbeat", "off, as showAlerts hid what it found; give it an interval in every to have it")
		}
	}
	if !slices.ContainsFunc(beats, func(beat *document.Node) bool { return beat != nil }) {
		im.differs("heartbeats", "off, as none was configured; set agents.defaults.heartbeat.every to have them")
	}
	checklists := im.state(`SELECT coalesce(job_json ->> 'agentId', ''), content FROM cron_job_scratch JOIN cron_jobs USING (store_key, job_id)
		WHERE content <> '' AND job_json ->> '$.payload.kind' = 'heartbeat'`)
	for _, row := range checklists {
		if a, ok := im.mindset(row[0]); ok {
			im.plan(file{to: filepath.Join(a.newWorkspace(), "HEARTBEAT.md"), text: row[1]})
		}
	}
}

// mindset finds an agent that becomes a mindset. No ID means the default.
func (im *importer) mindset(id string) (agent, bool) {
	i := slices.IndexFunc(im.agents, func(a agent) bool { return !a.member && (id == "" || a.id == slug(id)) })
	return im.agents[max(i, 0)], i >= 0
}
