package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/config/env"
	"justin/internal/text/document"
)

// endpoint returns where a provider that only OpenClaw has built in is found.
func endpoint(provider string) *document.Node {
	url, api := map[string]string{
		"cerebras": "https://api.cerebras.ai/v1",
		"deepseek": "https://api.deepseek.com",
		"groq":     "https://api.groq.com/openai/v1",
		"minimax":  "https://api.minimax.io/anthropic",
		"mistral":  "https://api.mistral.ai/v1",
		"moonshot": "https://api.moonshot.ai/v1",
		"nvidia":   "https://integrate.api.nvidia.com/v1",
		"together": "https://api.together.xyz/v1",
		"zai":      "https://api.z.ai/api/paas/v4",
	}[provider], "openai-completions"
	if url == "" {
		return nil
	}
	if provider == "minimax" {
		api = "anthropic-messages"
	}
	return document.Mapping().Set("baseUrl", document.Text(url)).Set("api", document.Text(api))
}

// renamed gives justin's name for a provider, or for a way of logging in to it.
func renamed(provider string) string {
	return cmp.Or(map[string]string{
		"openai-codex": "openai", "codex": "openai", "claude-cli": "anthropic",
		"google-gemini-cli": "google", "google-vertex": "vertex-ai",
	}[provider], provider)
}

func keyVariable(provider string) string {
	if provider == "google" {
		provider = "gemini"
	}
	return upperSlug(provider) + "_API_KEY"
}

func (im *importer) carryModels() {
	providers := im.root.Section("models", "providers")
	for name, provider := range providers.Entries() {
		providers.Set(name, nil).Set(strings.ToLower(name), provider)
	}
	im.findRuntimes()
	keys := im.modelKeys()
	used := im.renameModels()
	for _, name := range used {
		for _, a := range im.agents {
			if providers.Get(name) == nil && a.dir != "" && !config.BuiltIn(name) {
				providers.Set(name, im.optional(a.dir, "models.json").Get("providers", name))
			}
		}
		providers.Set(name, cmp.Or(providers.Get(name), endpoint(name)))
	}
	for _, section := range []*document.Node{providers, keys} {
		for name := range section.Entries() {
			used = append(used, name)
		}
	}
	for _, name := range used {
		provider, variable := providers.Get(name), keyVariable(name)
		// OpenClaw also takes a variable's bare name for a key.
		if bare := provider.Text("apiKey"); env.IsVariable(bare) && strings.HasSuffix(bare, "_KEY") {
			provider.Set("apiKey", reference(bare))
		}
		key := cmp.Or(keys.Text(name), im.variable(variable))
		switch {
		case provider.Get("apiKey") != nil:
		case config.BuiltIn(name) && key != "":
			im.keep(variable, key)
		case provider != nil && key != "":
			provider.Set("apiKey", reference(im.store(variable, key)))
		case config.BuiltIn(name) && name != "ollama" && name != "vertex-ai":
			im.skip("the key for "+name, "none was found; add %s to .env", variable)
		case endpoint(name) != nil:
			im.skip("the key for "+name, `none was found; add %s to .env, and apiKey: "${%[1]s}" to models.providers.%s`, variable, name)
		}
	}
}

// subscribed records that the models whose names begin with prefix were paid for by subscription.
func (im *importer) subscribed(what, prefix string) {
	im.plans = append(im.plans, prefix)
	im.differs(what, "a subscription serves only a runtime; a job, heartbeat, member or other mindset on its model is billed by API key")
}

// hasClaudePlan reports whether anything points to a Claude subscription, under which OpenClaw's heartbeat is slower.
func (im *importer) hasClaudePlan() bool {
	for _, profile := range im.root.Get("auth", "profiles").Entries() {
		if renamed(profile.Text("provider")) == "anthropic" && profile.Text("mode") != "api_key" {
			return true
		}
	}
	return im.variable("ANTHROPIC_OAUTH_TOKEN") != "" || slices.ContainsFunc(im.plans, func(plan string) bool { return strings.HasPrefix(plan, "anthropic/") })
}

// findRuntimes looks for the models and providers that a coding agent's own login served.
func (im *importer) findRuntimes() {
	im.root.Walk(func(s *document.Place) {
		if id := s.Text("agentRuntime", "id"); renamed(id) == id && !slices.Contains([]string{"oauth", "token"}, s.Text("auth")) {
			return
		}
		switch {
		case s.Parent.Path == "models.providers":
			im.subscribed(label(s), s.Key+"/")
		case s.Parent.Key == "models" && s.Key != "":
			im.subscribed(label(s), strings.TrimSuffix(s.Key, "*"))
		case s.Parent.Key == "models":
			im.subscribed(label(s), s.Parent.Parent.Key+"/"+s.Text("id"))
		}
	})
}

// renameModels respells references to models, and returns their providers.
func (im *importer) renameModels() (used []string) {
	respell := func(ref string) string {
		provider, id, ok := strings.Cut(ref, "/")
		if !ok {
			return ref
		}
		if provider = strings.ToLower(provider); im.root.Get("models", "providers", provider) == nil {
			if renamed(provider) != provider && provider != "google-vertex" {
				im.subscribed("the model "+ref, renamed(provider)+"/"+id)
			}
			provider = renamed(provider)
		}
		used = append(used, provider)
		return provider + "/" + id
	}
	im.respellModels(respell)
	return used
}

// modelScopes returns the sections that can name a model.
func (im *importer) modelScopes() []*document.Node {
	return slices.Concat([]*document.Node{im.root.Get("agents", "defaults")}, im.root.Get("agents", "list").Items(), im.root.Get("jobs").Items())
}

func (im *importer) respellModels(respell func(ref string) string) {
	for _, scope := range im.modelScopes() {
		model := scope.Get("model")
		for _, ref := range append([]*document.Node{model, model.Get("primary"), scope.Get("heartbeat", "model")}, model.Get("fallbacks").Items()...) {
			if ref.IsString() {
				ref.Value = respell(ref.Value)
			}
		}
	}
	aliases := im.root.Get("agents", "defaults", "models")
	for ref, settings := range aliases.Entries() {
		if settings.Get("alias") != nil {
			aliases.Set(ref, nil).Set(respell(ref), settings)
		}
	}
}

// modelKeys returns each provider's key from the source's stored logins.
func (im *importer) modelKeys() *document.Node {
	var stores []*document.Node
	for _, row := range im.state(`SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'`) {
		stores = append(stores, im.stored(row[0]))
	}
	for _, a := range im.agents {
		if a.dir == "" || a.member {
			continue
		}
		for _, row := range im.query(filepath.Join(a.dir, "openclaw-agent.sqlite"), `SELECT store_json FROM auth_profile_store`) {
			stores = append(stores, im.stored(row[0]))
		}
		stores = append(stores, im.optional(a.dir, "auth-profiles.json"))
	}
	keys := document.Mapping()
	for _, store := range stores {
		for _, profile := range store.Get("profiles").Entries() {
			provider := strings.ToLower(profile.Text("provider"))
			switch key := im.fetch(cmp.Or(profile.Get("keyRef"), profile.Get("key"))); {
			case profile.Text("type") != "api_key":
				im.subscribed("the login to "+provider, renamed(provider)+"/")
			case keys.Get(provider) == nil:
				keys.Set(provider, document.Text(key))
			case keys.Text(provider) != key:
				im.skip("further keys for "+provider, "justin uses one key for each provider")
			}
		}
	}
	return keys
}
