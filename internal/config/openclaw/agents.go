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
)

// agent is an entry of the source. The default one comes first.
type agent struct {
	*node
	id        string
	workspace string // in the source; empty if it is not there
	dir       string // holds its keys
	member    bool   // the team-mode plugin made it
}

func (a agent) newWorkspace() string { return filepath.Join("workspaces", a.id) }

func (im *importer) findAgents() {
	section := im.root.section("agents")
	add := func(name string, n *node) {
		id := cmp.Or(slug(name), config.Main)
		if slices.ContainsFunc(im.agents, func(a agent) bool { return a.id == id }) {
			im.skip("the agent "+name, "an earlier agent has its ID")
			return
		}
		entry := merge(object().set("id", text(id)), n.set("id", nil))
		im.agents = append(im.agents, agent{node: entry, id: id, member: im.teamSettings() != nil && strings.HasPrefix(id, "tm-")})
	}
	for _, n := range section.take("list").list() {
		if n.is(objectKind) {
			add(n.text("id"), n)
		}
	}
	for id, n := range section.take("entries").entries() {
		if n.is(objectKind) {
			add(id, n)
		}
	}
	if !slices.ContainsFunc(im.agents, func(a agent) bool { return !a.member }) {
		add(config.Main, object())
	}
	rank := func(a agent) int {
		switch {
		case a.member:
			return 3
		case a.text("default") == "true":
			return 0
		case a.id == config.Main && section.text("ownership") == "explicit":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(im.agents, func(a, b agent) int { return rank(a) - rank(b) })

	shared := section.get("defaults").take("workspace").text()
	for i := range im.agents {
		a := &im.agents[i]
		a.set("default", nil)
		a.dir = cmp.Or(im.locate(a.take("agentDir").text()), im.locate("agents/"+a.id+"/agent"))
		im.findWorkspace(a, shared, i == 0)
	}
}

func (im *importer) findWorkspace(a *agent, shared string, isDefault bool) {
	var places []string
	switch own := a.take("workspace").text(); {
	case own != "":
		places = []string{own}
	case isDefault:
		places = []string{cmp.Or(shared, "workspace")}
	case shared != "":
		places = []string{"workspace-" + a.id, shared + "/" + a.id}
	default:
		places = []string{"workspace-" + a.id}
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
	section, entries := im.root.get("agents"), list[string]()
	for _, a := range im.agents {
		if a.member {
			continue
		}
		if a.workspace != "" {
			im.copyWorkspace(a.workspace, a.newWorkspace())
		}
		im.carryIdentity(a)
		entries.items = append(entries.items, a.node)
	}
	section.set("list", entries)
	if first := im.agents[0]; first.id != config.Main {
		first.set("default", flag(true))
	}
	for _, scope := range append([]*node{im.root, section.get("defaults")}, entries.items...) {
		// With no profile OpenClaw's main has every tool, and justin's only delegates.
		if scope.text("id") == config.Main && scope.get("tools", "profile") == nil && im.root.get("tools", "profile") == nil {
			scope.section("tools").set("profile", text("full"))
		}
		if !scope.get("tools", "allow").empty() {
			scope.get("tools").add("allow", "ticket_update")
		}
		if scope.text("sandbox", "mode") == "off" {
			scope.get("sandbox").take("mode")
		}
	}
}

// carryIdentity turns a persona kept in the configuration into IDENTITY.md.
func (im *importer) carryIdentity(a agent) {
	identity, to := a.get("identity"), filepath.Join(a.newWorkspace(), "IDENTITY.md")
	a.set("name", cmp.Or(a.get("name"), identity.get("name")))
	identity.take("name")
	if identity.text("theme") != "" && !im.planned[to] {
		im.plan(file{to: to, text: fmt.Sprintf("# %s\n\n%s\n", cmp.Or(a.text("name"), a.id), identity.take("theme").text())})
	}
}

func (im *importer) carrySkills() {
	skills := im.root.get("skills")
	roots := []string{filepath.Join(filepath.Dir(im.Source), ".agents", "skills"), filepath.Join(im.Source, "skills")}
	for _, dir := range skills.get("load").take("extraDirs").texts() {
		if found := im.locate(dir); found != "" && !config.Within(im.Source, found) {
			roots = append(roots, found)
		} else {
			im.skip("the skills in "+dir, "that is not a folder of skills on this machine")
		}
	}
	for _, root := range roots {
		im.copyTree(root, "skills", true)
	}
	for name, entry := range skills.get("entries").entries() {
		keys := cmp.Or(entry.take("env"), object())
		if key := entry.take("apiKey"); key != nil {
			keys.set(cmp.Or(im.primaryVariable(name), upperSlug(name)+"_API_KEY"), key)
		}
		for variable, value := range keys.entries() {
			im.keep(variable, im.fetch(value))
			if entry.text("enabled") != "false" && im.variable(variable) != "" {
				im.root.section("agents", "defaults", "grants").add("env", variable)
			}
		}
		if entry.text("enabled") == "true" {
			entry.take("enabled")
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
	defaults := im.root.get("agents", "defaults")
	only := slug(defaults.get("heartbeat").take("agentId").text())
	beats := []*node{defaults.get("heartbeat")}
	for _, a := range im.agents {
		if a.id == only {
			a.section("heartbeat")
		}
		beats = append(beats, a.get("heartbeat"))
	}
	for _, beat := range beats {
		// An interval keeps the section from being tidied away as empty.
		beat.set("every", text(cmp.Or(beat.text("every"), beats[0].text("every"), "30m")))
		if target := beat.text("target"); !slices.Contains([]string{"", "none", "last", "owner"}, target) && !connects(target) {
			beat.set("target", nil).set("to", nil).set("accountId", nil)
			im.differs("heartbeat", "justin does not connect to %s, so it reports in the mindset's usual place", target)
		}
	}
	if !slices.ContainsFunc(beats, func(beat *node) bool { return beat != nil }) {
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
