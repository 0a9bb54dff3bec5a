package openclaw

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/config"
)

// endpoint returns where a provider that only OpenClaw has built in is found.
func endpoint(provider string) *node {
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
	return object().set("baseUrl", text(url)).set("api", text(api))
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
	providers := im.root.section("models", "providers")
	for name, provider := range providers.entries() {
		providers.set(name, nil).set(strings.ToLower(name), provider)
	}
	keys := im.modelKeys()
	used := im.renameModels()
	for _, name := range used {
		for _, a := range im.agents {
			if providers.get(name) == nil && a.dir != "" && !config.BuiltIn(name) {
				providers.set(name, im.optional(a.dir, "models.json").get("providers", name))
			}
		}
		providers.set(name, cmp.Or(providers.get(name), endpoint(name)))
	}
	for _, name := range slices.Concat(used, providers.keys, keys.keys) {
		provider, variable := providers.get(name), keyVariable(name)
		// OpenClaw also takes a variable's bare name for a key.
		if bare := provider.text("apiKey"); config.IsVariable(bare) && strings.HasSuffix(bare, "_KEY") {
			provider.set("apiKey", reference(bare))
		}
		key := cmp.Or(keys.text(name), im.variable(variable))
		switch {
		case provider.get("apiKey") != nil:
		case config.BuiltIn(name) && key != "":
			im.keep(variable, key)
		case provider != nil && key != "":
			provider.set("apiKey", reference(im.store(variable, key)))
		case config.BuiltIn(name) && name != "ollama" && name != "vertex-ai":
			im.skip("the key for "+name, "none was found; add %s to .env", variable)
		case endpoint(name) != nil:
			im.skip("the key for "+name, `none was found; add %s to .env, and apiKey: "${%[1]s}" to models.providers.%s`, variable, name)
		}
	}
}

// renameModels respells references to models, and returns their providers.
func (im *importer) renameModels() (used []string) {
	respell := func(ref string) string {
		provider, id, ok := strings.Cut(ref, "/")
		if !ok {
			return ref
		}
		if provider = strings.ToLower(provider); im.root.get("models", "providers", provider) == nil {
			provider = renamed(provider)
		}
		used = append(used, provider)
		return provider + "/" + id
	}
	agents := im.root.get("agents")
	for _, scope := range append([]*node{agents.get("defaults")}, agents.get("list").list()...) {
		model := scope.get("model")
		for _, ref := range append([]*node{model, model.get("primary")}, model.get("fallbacks").list()...) {
			if ref.is(stringKind) {
				ref.value = respell(ref.value)
			}
		}
	}
	aliases := agents.get("defaults", "models")
	for ref, settings := range aliases.entries() {
		if settings.get("alias") != nil {
			aliases.set(ref, nil).set(respell(ref), settings)
		}
	}
	return used
}

// modelKeys returns each provider's key from the source's stored logins.
func (im *importer) modelKeys() *node {
	var stores []*node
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
	keys := object()
	for _, store := range stores {
		for _, profile := range store.get("profiles").entries() {
			provider := strings.ToLower(profile.text("provider"))
			switch key := im.fetch(cmp.Or(profile.get("keyRef"), profile.get("key"))); {
			case profile.text("type") != "api_key":
				im.skip("the login to "+provider, "justin uses API keys, not a subscription's login")
			case keys.get(provider) == nil:
				keys.set(provider, text(key))
			case keys.text(provider) != key:
				im.skip("further keys for "+provider, "justin uses one key for each provider")
			}
		}
	}
	return keys
}
