package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/model/providers"
	"justin/internal/text/document"
)

// carryRoutes sees to it that a model's requests go where they went, or nowhere.
func (im *importer) carryRoutes() {
	entries := im.root.Get("models", "providers")
	for name, provider := range entries.Entries() {
		provider.Set("headers", overlay(provider.Get("headers"), provider.Get("request").Take("headers")))
		if models := provider.Get("models"); models.IsList() {
			*models = *document.List[string]().Append(slices.DeleteFunc(models.Items(), func(m *document.Node) bool { return im.splitOff(name, m) })...)
		}
	}
	for name, provider := range entries.Entries() {
		if provider.Get("request").Take("proxy") != nil {
			provider.Set("baseUrl", document.Text(config.NoAddress))
			im.differs("models.providers."+name, "off, also as a fallback: it would be reached without its proxy. "+
				"Put HTTPS_PROXY in justin's environment, then give it its baseUrl again, or none if it is built in")
		}
	}
	// A fallback that cannot be called would keep its mindset from starting.
	for _, scope := range im.modelScopes() {
		if fallbacks := scope.Get("model", "fallbacks"); fallbacks != nil {
			*fallbacks = *document.List(slices.DeleteFunc(fallbacks.Texts(), im.closedProvider)...)
		}
	}
}

// closedProvider reports whether the provider of a model, named in full or by alias, has been switched off.
func (im *importer) closedProvider(ref string) bool {
	for named, settings := range im.root.Get("agents", "defaults", "models").Entries() {
		if strings.EqualFold(settings.Text("alias"), ref) {
			ref = named
			break
		}
	}
	name, _, _ := strings.Cut(ref, "/")
	entries := im.root.Get("models", "providers")
	return cmp.Or(entries.Get(name), entries.Get(providers.OtherName(name))).Text("baseUrl") == config.NoAddress
}

// splitOff gives a model a provider of its own if it is reached differently from its fellows, and reports whether it did.
func (im *importer) splitOff(name string, model *document.Node) bool {
	entries, route := im.root.Get("models", "providers"), document.Mapping()
	for _, key := range []string{"baseUrl", "api", "headers"} {
		if own := model.Take(key); !own.Empty() && (own.IsMapping() || own.Text() != entries.Text(name, key)) {
			route.Set(key, own)
		}
	}
	// At its own address, a built-in provider knows how each of its models is asked.
	if route.Empty() || route.Get("baseUrl") == nil && providers.AtOwnHost(name, entries.Text(name, "baseUrl")) {
		document.Merge(model, route)
		return false
	}
	provider := overlay(entries.Get(name), route).Set("models", document.List[string]().Append(model))
	if variable := keyVariable(name); provider.Get("apiKey") == nil && im.variable(variable) != "" {
		provider.Set("apiKey", reference(variable))
	}
	usual := map[string]string{"anthropic": "anthropic-messages", "google": "google-generative-ai", "ollama": "ollama"}[name]
	provider.Set("api", cmp.Or(provider.Get("api"), document.Text(usual)))
	id := model.Text("id")
	own := unique(slug(name+"-"+id), "-", func(name string) bool { return entries.Get(name) != nil })
	entries.Set(own, provider)
	im.respellModels(func(ref string) string { return cmp.Or(map[string]string{name + "/" + id: own + "/" + id}[ref], ref) })
	im.differs("the model "+name+"/"+id, "it is now %s/%s, to keep its own baseUrl, api or headers", own, id)
	return true
}
