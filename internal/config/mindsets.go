package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"justin/internal/config/env"
	"justin/internal/config/schema"
	"justin/internal/feature/grants"
	"justin/internal/feature/shell"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/sandbox"
	"justin/internal/text/document"
	"justin/mindsets"
)

// Main is the mindset that delegates, and the default unless another is named.
const Main = "main"

// agent is an entry of agents.list or agents.entries.
type agent struct {
	value
	id string
}

func readAgents(section value) []agent {
	var agents []agent
	for _, v := range section.Get("list").Items() {
		id := v.Get("id")
		agents = append(agents, agent{v, checkID(id, id.Need("each mindset needs one, such as id: sysadmin"))})
	}
	for id, v := range section.Get("entries").Entries() {
		v = v.As("list")
		v.Get("id")
		agents = append(agents, agent{v, checkID(v, id)})
	}
	if len(agents) == 0 {
		return readAgents(section.With(starterAgents()))
	}
	lines := map[string]int{}
	for i, a := range agents {
		agents[i].id = strings.ToLower(a.id)
		if line, taken := lines[agents[i].id]; taken {
			a.Fail("the ID %q is already used on line %d", a.id, line)
		}
		lines[agents[i].id] = a.Line()
	}
	return agents
}

// starterAgents is the agents section of a file that names no mindset.
func starterAgents() *document.Node {
	starter, _ := document.ParseYAML(File, Starter)
	return starter.Get("agents")
}

func defaultAgent(agents []agent) string {
	var chosen string
	for _, a := range agents {
		if flag := a.Get("default"); flag.Flag(false) {
			if chosen != "" {
				flag.Fail("%q is the default already; keep only one", chosen)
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
	agents := readAgents(root.Get("agents"))
	chosen := defaultAgent(agents)
	tools := defaults.Get("tools").Or(root.Get("tools"))
	limit := defaults.Get("budget").Or(root.Get("budget").Get("perMindset"))
	for _, a := range agents {
		merged := a.Or(defaults)
		m := Mindset{
			Mindset: mindsets.Mindset{
				ID:     journal.MindsetID(a.id),
				Name:   a.Get("name").Or(a.Get("identity").Get("name")).Text(),
				Skills: merged.Get("skills").Texts(),
				Tools:  readTools(a.id, a.Get("tools").Or(tools)),
			},
			Default:  a.id == chosen,
			Budget:   readBudget(a.Get("budget").Or(limit), half(r.budget)),
			Exec:     readExec(merged, a.Get("tools").Or(tools).Get("exec")),
			Runtime:  readRuntime(merged.Get("runtime")),
			Programs: granted(merged.Get("exec").Get("allow"), value.Text),
			MCP:      r.grantedServers(merged.Get("mcp")),
			Repos:    granted(merged.Get("github").Get("repos"), repository),
			Grants:   r.readGrants(merged.Get("grants")),
		}
		workspace, effort := a.Get("workspace"), model.EffortMedium
		if m.Default {
			workspace, effort = merged.Get("workspace"), model.EffortLow // people wait for its answers
		}
		m.Effort = choose(either(merged, "effort", "thinkingDefault").As("effort"), effort, model.Efforts()...)
		m.Dir = cmp.Or(r.reachable(workspace), filepath.Join(r.Home, "workspaces", a.id))
		m.Model, m.Fallbacks = r.readModel(merged.Get("model"))
		r.Mindsets = append(r.Mindsets, m)
	}
	r.readBindings(root.Get("bindings"))
	// As in OpenClaw, once any agent has a heartbeat of its own, only those beat.
	ownBeats := slices.ContainsFunc(agents, func(a agent) bool { return a.Get("heartbeat").IsSet() })
	bound := map[string]journal.MindsetID{}
	for i, a := range agents {
		m := &r.Mindsets[i]
		m.Separate = a.Or(defaults).Get("separate").Flag(!m.Default && r.hasOwnAccount(m.ID))
		v := a.Or(defaults).Get("embeddings") // a separate agent's text goes to no provider that was chosen for the others
		if m.WordsOnly = v.Text() == "off"; v.IsSet() && !m.WordsOnly && (!m.Separate || a.Get("embeddings").IsSet()) {
			m.Embeddings = r.modelRef(v)
		}
		m.restrict(root, a.Or(defaults), a.Get("tools").Or(tools), agents)
		for _, channel := range schema.Each(a.Get("bindings"), func(v value) string { return shortBinding(v, m.ID, bound) }) {
			r.ShortBindings = append(r.ShortBindings, mindsets.Binding{Mindset: m.ID, Service: Discord, Account: r.botOf(m.ID), Chat: channel, Makes: true})
		}
		if beat, on := r.readHeartbeat(m.ID, a.Or(defaults).Get("heartbeat")); on && (!ownBeats || a.Get("heartbeat").IsSet()) {
			r.Jobs = append(r.Jobs, beat)
		}
	}
}

// mindset reads a reference to a mindset; an absent one means the default.
func (r *reader) mindset(v value) journal.MindsetID {
	var ids []journal.MindsetID
	var chosen journal.MindsetID
	for _, m := range r.Mindsets {
		ids = append(ids, m.ID)
		if m.Default {
			chosen = m.ID
		}
	}
	return choose(v, chosen, ids...)
}

func shortBinding(v value, mindset journal.MindsetID, bound map[string]journal.MindsetID) string {
	if v.IsMapping() {
		v.Fail(`write "channel:NAME" with no space, or move a full binding to the top-level bindings`)
		return ""
	}
	ref, ok := strings.CutPrefix(v.Text(), "channel:")
	ref = strings.TrimPrefix(strings.TrimSpace(ref), "#")
	if !ok || ref == "" {
		v.Reject(`is not a binding; write "channel:NAME" or "channel:ID"`)
	}
	if other, taken := bound[ref]; taken && other != mindset {
		v.Reject("is already bound to %q; a channel has one mindset", other)
	}
	bound[ref] = mindset
	return ref
}

// granted adds a mindset's own list to the one that all mindsets have.
func granted(v value, read func(value) string) []string {
	var all []string
	for _, layer := range v.Layers() {
		all = union(all, schema.Each(layer, read))
	}
	return all
}

func (r *reader) readGrants(v value) grants.Set {
	return grants.Set{
		Env:      granted(v.Get("env"), r.grantedVariable),
		Folders:  granted(v.Get("folders"), r.reachable),
		ReadOnly: granted(v.Get("readOnly"), r.reachable),
		Net:      granted(v.Get("net"), networkPlace),
		SSHKeys:  granted(v.Get("sshKeys"), r.reachable),
		Machine:  v.Get("machine").Flag(false),
		Logins: granted(v.Get("logins"), func(entry value) string {
			login, err := grants.Grant{Kind: grants.Login, What: entry.Text()}.Vet(nil)
			if err != nil {
				entry.Fail("%v", err)
			} else if slices.Contains(granted(v.Get("env"), value.Raw), login.Variable()) {
				entry.Fail("%s cannot be both a login and in grants.env, where commands could send it anywhere; remove one", login.Variable())
			}
			r.file.Hide(r.Getenv(login.Variable()))
			return login.What
		}),
	}
}

func (r *reader) grantedVariable(v value) string {
	name := v.Raw()
	switch text := r.Getenv(name); {
	case env.CheckName(name) != nil:
		v.Fail("expected a variable's name alone, such as DEPLOY_TOKEN; its value belongs in .env")
	case text == "":
		v.Warn("%s is granted but not set; add it to .env", name)
	case env.IsSecret(name, text):
		r.file.Hide(text)
	}
	return name
}

func repository(v value) string {
	repo := v.Text()
	owner, name, _ := strings.Cut(repo, "/")
	if owner == "" || name == "" || strings.ContainsAny(name, "/ ") || strings.ContainsAny(owner, ":* ") {
		v.Reject(`is not a repository; write "owner/name" or "owner/*"`)
	}
	return repo
}

// readExec reads justin's own exec section, or else what OpenClaw's say.
func readExec(agent, policy value) shell.Settings {
	v, docker := agent.Get("exec"), agent.Get("sandbox").Get("docker")
	memory, processes := v.Get("memory").Or(docker.Get("memory")), v.Get("processes").Or(docker.Get("pidsLimit"))
	return shell.Settings{
		Mode:    impliedMode(choose(v.Get("mode"), "", shell.Sandbox, shell.Ask, shell.Host), agent.Get("sandbox").Get("mode"), policy),
		Via:     v.Get("via").Words(),
		Timeout: v.Get("timeout").Or(either(policy, "timeoutSec", "timeoutSeconds")).Duration(0, time.Second),
		Quota:   sandbox.Quota{Memory: memory.Size(), Disk: v.Get("disk").Size(), Processes: int64(processes.Integer(0, 1))},
	}
}
