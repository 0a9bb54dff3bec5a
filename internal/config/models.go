package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"justin/internal/config/schema"
	"justin/internal/model"
	"justin/internal/model/providers"
)

// BuiltIn reports whether a provider needs no entry in models.providers.
func BuiltIn(provider string) bool { return slices.Contains(providers.BuiltIn(), provider) }

// NoAddress as a provider's baseUrl keeps it from being called, even if it has a key.
const NoAddress = "off"

func (r *reader) readProviders(section value) {
	r.Providers = map[string]providers.Provider{}
	for name, v := range section.Entries() {
		p := providers.Provider{
			BaseURL: NoAddress,
			APIKey:  v.Get("apiKey").Secret(),
			API:     choose(v.Get("api"), "", providers.OpenAI, providers.Responses, providers.Anthropic, providers.Ollama),
			Headers: v.Get("headers").Table(),
			Timeout: v.Get("timeoutSeconds").Duration(0, time.Second),
			Models:  schema.Each(v.Get("models").As("provider model"), readProviderModel),
		}
		if address := v.Get("baseUrl"); address.Raw() != NoAddress {
			p.BaseURL = strings.TrimRight(address.URL(), "/")
		}
		if strings.EqualFold(v.Get("api").Text(), googleAPI) && p.BaseURL != "" {
			p.BaseURL = strings.TrimSuffix(p.BaseURL, "/openai") + "/openai"
		}
		if name = strings.ToLower(name); !BuiltIn(name) {
			v.Get("baseUrl").Need("a provider that is not built in needs one, such as https://host/v1")
			p.API = cmp.Or(p.API, providers.OpenAI)
		}
		r.Providers[name] = p
	}
}

func readProviderModel(v value) providers.Model {
	v.Get("name")
	input := v.Get("input").Texts()
	m := providers.Model{
		ID:            v.Get("id").Need("name the model as its provider does"),
		ContextWindow: v.Get("contextTokens").Or(v.Get("contextWindow")).Integer(0, 0),
		MaxTokens:     v.Get("maxTokens").Integer(0, 0),
		TextOnly:      len(input) > 0 && !slices.Contains(input, "image"),
	}
	cost := v.Get("cost")
	price := providers.Cost{Input: cost.Get("input").Number(0, 0), Output: cost.Get("output").Number(0, 0)}
	price.CacheRead = cost.Get("cacheRead").Number(price.Input, 0)
	price.CacheWrite = cost.Get("cacheWrite").Number(price.Input, 0)
	// OpenClaw writes zeros for a price that it does not know, and a model that
	// seemed free would escape both budgets.
	if price != (providers.Cost{}) {
		m.Cost = &price
	}
	return m
}

func (r *reader) readAliases(section value) {
	r.Aliases = map[string]model.Ref{}
	for ref, v := range section.Entries() {
		if alias := v.As("model settings").Get("alias").Text(); alias != "" {
			r.Aliases[strings.ToLower(alias)] = model.Ref(ref)
		}
	}
}

// readModel reads "provider/id" or {primary, fallbacks}. A mindset that names
// its own model inherits no fallbacks, which might leave its provider.
func (r *reader) readModel(v value) (primary model.Ref, fallbacks []model.Ref) {
	for _, layer := range v.Layers() {
		if layer.IsScalar() {
			primary, fallbacks = r.modelRef(layer), nil
			continue
		}
		if own := layer.Get("primary"); own.IsSet() {
			primary, fallbacks = r.modelRef(own), nil
		}
		if own := layer.Get("fallbacks"); own.IsSet() {
			fallbacks = schema.Each(own, r.modelRef)
		}
	}
	return primary, fallbacks
}

// jobModel reads what a job or a heartbeat has in place of its mindset's model and effort.
func (r *reader) jobModel(job value) (ref model.Ref, _ model.Effort) {
	if own := job.Get("model"); own.Text() != "" {
		ref = r.modelRef(own)
	}
	return ref, choose(job.Get("effort"), "", model.Efforts()...)
}

func (r *reader) modelRef(v value) model.Ref {
	ref := cmp.Or(r.Aliases[strings.ToLower(v.Text())], model.Ref(v.Text()))
	known := union(providers.BuiltIn(), slices.Sorted(maps.Keys(r.Providers)))
	provider, id, _ := strings.Cut(string(ref), "/")
	switch provider = strings.ToLower(provider); {
	case id == "":
		v.Reject(`is not a model; write "provider/id", such as "anthropic/claude-sonnet-5-6"`)
	case !slices.Contains(known, provider):
		v.Reject("has an unknown provider; add it to models.providers, or: %s", schema.Suggest(provider, known))
	}
	return model.Ref(provider + "/" + id)
}
