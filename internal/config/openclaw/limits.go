package openclaw

import (
	"cmp"
	_ "embed"
	"path"
	"slices"
	"strings"

	"justin/internal/text/document"
)

//go:embed changes.txt
var changes string

// noteChanges gives a line to each key of the source that changes.txt lists.
func (im *importer) noteChanges() {
	im.root.Walk(func(s *document.Place) {
		key := strings.ReplaceAll(s.Path, "/", "") // * would stop at the one in a model's name
		for line := range strings.Lines(changes) {
			patterns, how, _ := strings.Cut(strings.TrimSpace(line), ": ")
			for pattern := range strings.FieldsSeq(patterns) {
				pattern, value, exact := strings.Cut(pattern, "=")
				if how != "" && matches(pattern, key) && (!exact || matches(value, s.Value)) {
					im.differs(label(s), "%s", how)
				}
			}
		}
	})
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text)
	return matched
}

// sandboxDefaults are what an agent in OpenClaw's sandbox has unless it says otherwise.
const sandboxDefaults = `{sandbox: {workspaceAccess: "none", sessionToolsVisibility: "spawned", docker: {network: "none"}}, subagents: {allowAgents: []},
	tools: {sandbox: {tools: {allow: ["exec", "group:fs", "group:sessions"], deny: ["browser", "cron"]}}}}`

// overlay copies the layers into one. Sections are merged, and of other values the last wins.
func overlay(layers ...*document.Node) (out *document.Node) {
	for _, layer := range layers {
		if !layer.IsMapping() {
			out = cmp.Or(layer, out)
			continue
		}
		out = cmp.Or(out, document.Mapping())
		for key, value := range layer.Entries() {
			out.Set(key, overlay(out.Get(key), value))
		}
	}
	return out
}

// carrySandboxes gives each agent that was in the sandbox all of its limits, and the others none.
func (im *importer) carrySandboxes() {
	defaults, implied := im.root.Section("agents", "defaults"), im.stored(sandboxDefaults)
	shared, policy := defaults.Take("sandbox"), im.root.Get("tools").Take("sandbox")
	for _, a := range im.agents {
		sandbox, own := overlay(shared, a.Take("sandbox")), a.Get("tools").Take("sandbox")
		if cmp.Or(sandbox.Text("mode"), "off") == "off" {
			im.carryApprovals(a)
			continue
		}
		a.Set("sandbox", overlay(implied.Get("sandbox"), sandbox))
		a.Set("subagents", overlay(implied.Get("subagents"), defaults.Get("subagents"), a.Get("subagents")))
		a.Section("tools").Set("sandbox", overlay(implied.Get("tools", "sandbox"), policy, own))
		for _, bind := range a.Get("sandbox", "docker").Take("binds").Texts() {
			folder, mount, _ := strings.Cut(bind, ":")
			a.Section("grants").Add(map[bool]string{true: "readOnly", false: "folders"}[strings.Contains(mount, ":ro")], folder)
		}
	}
}

// carryApprovals applies the host's own policy for commands, which held beside tools.exec.
func (im *importer) carryApprovals(a agent) {
	approvals := im.optional(im.Source, "exec-approvals.json")
	for _, row := range im.state(`SELECT raw_json FROM exec_approvals_config`) {
		approvals = im.stored(row[0])
	}
	switch policy := overlay(approvals.Get("defaults"), approvals.Get("agents", "*"), approvals.Get("agents", a.id)); {
	case policy.Text("security") == "deny":
		a.Section("tools").Add("deny", "exec")
		im.differs("commands of "+a.id, "it has no exec, as its exec approvals denied all")
	case policy.Text("security") == "allowlist" || policy.Text("ask") == "always":
		a.Section("exec").Set("mode", document.Text("ask"))
		im.differs("commands of "+a.id, "each needs approval, and then runs outside the sandbox; its allowlist is left behind")
	}
}

// carryRuntime takes away a coding agent that OpenClaw would not have started.
func (im *importer) carryRuntime(a agent) {
	acp := im.root.Get("acp")
	allowed := acp.Get("allowedAgents").Texts()
	barred := off(acp) || off(acp.Get("dispatch")) || allowed != nil && !slices.Contains(allowed, a.Text("runtime", "acp", "agent"))
	if barred && a.Text("runtime", "type") == "acp" {
		a.Take("runtime")
		im.differs("the runtime of "+a.id, "left out, as the acp section did not allow it; its model answers instead")
	}
}

// carryEmbeddings names an agent's embeddings only if the source did.
func (im *importer) carryEmbeddings(a agent) {
	defaults := im.root.Get("agents", "defaults")
	search := overlay(im.root.Get("memory", "search"), defaults.Get("memorySearch"), a.Get("memorySearch"), a.Get("memory", "search"))
	provider := search.Text("provider")
	if usual, ok := map[string]string{"openai": "text-embedding-3-small", "gemini": "gemini-embedding-001", "ollama": "nomic-embed-text"}[provider]; ok && search.Get("remote") == nil {
		a.Set("embeddings", document.Text(provider+"/"+cmp.Or(search.Text("model"), usual)))
		return
	}
	defaults.Set("embeddings", document.Text("off"))
	im.differs("embeddings", "search goes by words where you had named none that justin can use; set embeddings to search by meaning")
}

// carryImplied writes out two limits that have no key of the same meaning in the source.
func (im *importer) carryImplied() {
	im.root.Section("limits").Set("repeatingWork", document.Text("admins"))
	im.differs("reminders", "whoever is heard can set them, but only an admin or an owner (commands.ownerAllowFrom) can set work that repeats; see limits.repeatingWork")
	media := im.root.Get("tools", "media")
	chosen := func(key string) bool { return !media.Get(key).Empty() || !media.Get("audio", key).Empty() }
	if slices.ContainsFunc([]string{"models", "preferredModel", "scope", "baseUrl", "headers", "request"}, chosen) && !off(media.Get("audio")) {
		im.switchOff(media.Set("audio", document.Mapping()).Get("audio"), "tools.media.audio", "every voice note would go to OpenAI or Gemini, whatever you had chosen")
	}
}

// avoidCharges replaces those of justin's defaults that would bill what the source did not.
func (im *importer) avoidCharges() {
	if im.loaded.Web.Search == "model" {
		im.root.Section("tools", "web").Set("search", disable(document.Mapping()))
		im.differs("web_search", "off, as the model's provider would charge for it; remove tools.web.search to have it")
	}
	for _, m := range im.loaded.Mindsets {
		a, _ := im.mindset(string(m.ID))
		provider, _, _ := strings.Cut(string(m.Model), "/")
		onPlan := slices.Contains(im.plans, provider+"/") || slices.Contains(im.plans, string(m.Model))
		switch runtime := map[string]string{"openai": "codex", "anthropic": "claude"}[provider]; {
		case m.Runtime.Name != "":
		case m.Model == "":
			im.differs("the model of "+a.id, "it is justin's default for the first key in .env, billed by use; set model to choose")
		case onPlan && runtime != "" && !im.closedProvider(string(m.Model)):
			a.Set("runtime", document.Text(runtime))
			im.differs("the model of "+a.id, "%s runs it, to keep your subscription; see justin runtime, or remove its runtime to pay by API key", runtime)
		}
	}
}
