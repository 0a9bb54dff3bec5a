package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"justin/internal/feature/grants"
)

// Main is the mindset that delegates, and the default unless another is named.
const Main = "main"

// agent is an entry of agents.list or agents.entries.
type agent struct {
	value
	id string
}

func (r *reader) agents(section value) []agent {
	var agents []agent
	for _, v := range section.get("list").items() {
		id := v.get("id")
		agents = append(agents, agent{v, id.id(id.need("each mindset needs one, such as id: sysadmin"))})
	}
	for id, v := range section.get("entries").entries() {
		v.kind = "list"
		v.get("id")
		agents = append(agents, agent{v, v.id(id)})
	}
	if len(agents) == 0 {
		return r.agents(section.child(starterAgents(), "agents", "agents"))
	}
	lines := map[string]int{}
	for i, a := range agents {
		agents[i].id = strings.ToLower(a.id)
		if line, taken := lines[agents[i].id]; taken {
			a.fail("the ID %q is already used on line %d", a.id, line)
		}
		lines[agents[i].id] = a.line
	}
	return agents
}

// starterAgents is the agents section of a file that names no mindset.
func starterAgents() *yaml.Node {
	starter, _ := parseYAML(File, Starter)
	return member(starter, "agents")
}

func defaultAgent(agents []agent) string {
	var chosen string
	for _, a := range agents {
		if flag := a.get("default"); flag.flag(false) {
			if chosen != "" {
				flag.fail("%q is the default already; keep only one", chosen)
			}
			chosen = a.id
		}
	}
	if chosen == "" && slices.ContainsFunc(agents, func(a agent) bool { return a.id == Main }) {
		return Main
	}
	return cmp.Or(chosen, agents[0].id)
}

func (r *reader) readMindsets(root, defaults value) {
	agents := r.agents(root.get("agents"))
	chosen := defaultAgent(agents)
	// As in OpenClaw, once any agent has a heartbeat of its own, only those beat.
	ownBeats := slices.ContainsFunc(agents, func(a agent) bool { return a.get("heartbeat").set() })
	tools := defaults.get("tools").or(root.get("tools"))
	budget := defaults.get("budget").or(root.get("budget").get("perMindset"))
	bound := map[string]string{}
	for _, a := range agents {
		merged := a.or(defaults)
		identity := a.get("identity").get("name")
		m := Mindset{
			ID:       a.id,
			Name:     a.get("name").or(identity).text(),
			Default:  a.id == chosen,
			Channels: each(a.get("bindings"), func(v value) string { return v.shortBinding(a.id, bound) }),
			Skills:   merged.get("skills").texts(),
			Budget:   a.get("budget").or(budget).budget(r.Budget.half()),
			Tools:    readTools(a.id, a.get("tools").or(tools)),
			Exec:     readExec(merged, a.get("tools").or(tools).get("exec")),
			MCP:      r.grantedServers(merged.get("mcp")),
			Repos:    granted(merged.get("github").get("repos"), value.repository),
			Grants:   readGrants(merged.get("grants")),
		}
		workspace := a.get("workspace")
		if m.Default {
			workspace = merged.get("workspace")
		}
		m.Workspace = cmp.Or(workspace.reachable(), filepath.Join(r.Home, "workspaces", a.id))
		m.Model, m.Fallbacks = r.readModel(merged.get("model"))
		r.Mindsets = append(r.Mindsets, m)
	}
	r.readBindings(root.get("bindings"))
	for i, a := range agents {
		m := &r.Mindsets[i]
		m.Separate = a.or(defaults).get("separate").flag(!m.Default && r.hasOwnAccount(m.ID))
		if beat := r.readHeartbeat(m.ID, a.or(defaults).get("heartbeat")); !ownBeats || a.get("heartbeat").set() {
			m.Heartbeat = beat
		}
	}
}

// mindset reads a reference to a mindset; an absent one means the default.
func (v value) mindset() string {
	var ids []string
	var chosen string
	for _, m := range v.r.Mindsets {
		ids = append(ids, m.ID)
		if m.Default {
			chosen = m.ID
		}
	}
	return cmp.Or(v.choice(ids...), chosen)
}

func (v value) shortBinding(mindset string, bound map[string]string) string {
	if v.is(yaml.MappingNode) {
		v.fail(`write "channel:NAME" with no space, or move a full binding to the top-level bindings`)
		return ""
	}
	ref, ok := strings.CutPrefix(v.text(), "channel:")
	ref = strings.TrimPrefix(strings.TrimSpace(ref), "#")
	if !ok || ref == "" {
		v.reject(`is not a binding; write "channel:NAME" or "channel:ID"`)
	}
	if other, taken := bound[ref]; taken && other != mindset {
		v.reject("is already bound to %q; a channel has one mindset", other)
	}
	bound[ref] = mindset
	return ref
}

// granted adds a mindset's own list to the one that all mindsets have.
func granted(v value, read func(value) string) []string {
	var all []string
	for layer := &v; layer != nil; layer = layer.under {
		own := *layer
		own.under = nil
		all = union(each(own, read), all)
	}
	return all
}

func readGrants(v value) grants.Set {
	return grants.Set{
		Env:      granted(v.get("env"), value.variableName),
		Folders:  granted(v.get("folders"), value.reachable),
		ReadOnly: granted(v.get("readOnly"), value.reachable),
		Net:      granted(v.get("net"), value.network),
		SSHKeys:  granted(v.get("sshKeys"), value.reachable),
	}
}

func (v value) variableName() string {
	name := v.node.Value
	if !IsVariable(strings.ToUpper(name)) {
		v.fail("expected a variable's name alone, such as DEPLOY_TOKEN; its value belongs in .env")
	} else if v.r.Getenv(name) == "" {
		v.warn("%s is granted but not set; add it to .env", name)
	}
	return name
}

func (v value) repository() string {
	repo := v.text()
	owner, name, _ := strings.Cut(repo, "/")
	if owner == "" || name == "" || strings.ContainsAny(name, "/ ") || strings.ContainsAny(owner, ":* ") {
		v.reject(`is not a repository; write "owner/name" or "owner/*"`)
	}
	return repo
}

// readExec reads justin's own exec section, or else what OpenClaw's say.
func readExec(agent, policy value) Exec {
	v := agent.get("exec")
	exec := Exec{
		Mode:    ExecMode(v.get("mode").choice("sandbox", "ask", "host")),
		Via:     v.get("via").words(),
		Allow:   granted(v.get("allow"), value.text),
		Timeout: v.get("timeout").or(policy.get("timeoutSec", "timeoutSeconds")).duration(0, time.Second),

		Memory:    v.get("memory").size(),
		Disk:      v.get("disk").size(),
		Processes: int64(v.get("processes").integer(0, 1)),
	}
	sandbox := agent.get("sandbox").get("mode")
	confined := sandbox.choice("off", "non-main", "all")
	ask := policy.get("ask").choice("off", "on-miss", "always")
	switch security := execSecurity(policy); {
	case exec.Mode != "":
	case ask == "always" || security == "allowlist" || security == "ask" || security == "auto":
		exec.Mode = Ask
	case confined == "off":
		exec.Mode = Host
		sandbox.warn("commands run unconfined and can read every secret; remove this to sandbox them, or confirm it with exec.mode: host")
	case confined != "":
		exec.Mode = Sandbox
	}
	return exec
}

func execSecurity(policy value) string {
	return policy.get("mode", "security").choice("deny", "allowlist", "ask", "auto", "full")
}

// words reads a command, as a list or as one line without quoting.
func (v value) words() []string {
	if !v.is(yaml.ScalarNode) {
		return each(v, value.tilde)
	}
	line := v.tilde()
	if strings.ContainsAny(line, `"'\`) {
		v.fail(`write a command that needs quoting as a list: ["ssh", "my host"]`)
	}
	return strings.Fields(line)
}
