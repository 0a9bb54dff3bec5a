package providers

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"justin/internal/model"
	"justin/internal/model/anthropic"
	"justin/internal/model/fallback"
	"justin/internal/model/ollama"
	"justin/internal/model/openai"
	"justin/internal/model/responses"
	"justin/internal/model/wire"
)

// provider is a built-in provider with the owner's settings laid over it.
type provider struct {
	Provider
	builtin        // only a name, for one that only the owner describes
	entry   string // its key in the settings
}

const (
	vertex       = "vertex-ai"
	ollamaPort   = "11434"
	anthropicURL = "https://api.anthropic.com"
	// reasoningTimeout allows for providers that send nothing while a model reasons.
	reasoningTimeout = 3 * time.Minute
	geminiDialect    = openai.SignedCalls | openai.InlinePDFs
)

// builtin is a provider that needs no settings but a key.
type builtin struct {
	name           string
	defaultAPI     API
	defaultURL     string
	defaultTimeout time.Duration
	keyVariable    string
	dialect        openai.Dialect

	defaultModel, smallModel, embeddingModel string
	searchFee                                float64 // in US dollars; zero if it has no search
}

// builtins are in the order in which their keys are looked for.
var builtins = []builtin{
	{"anthropic", Anthropic, anthropicURL, time.Minute, "ANTHROPIC_API_KEY", 0, "claude-sonnet-5-6", "claude-haiku-5-5", "", 0.01},
	{"openai", Responses, "https://api.openai.com/v1", reasoningTimeout, "OPENAI_API_KEY", openai.CompletionTokens | openai.CacheKeyField,
		"gpt-6.2-sol", "gpt-6-luna", "text-embedding-3-small", 0.01},
	{"google", OpenAI, "https://generativelanguage.googleapis.com/v1beta/openai", reasoningTimeout, "GEMINI_API_KEY", geminiDialect,
		"gemini-3.8-flash", "gemini-3.5-flash-lite", "gemini-embedding-001", 0.014},
	{"xai", OpenAI, "https://api.x.ai/v1", reasoningTimeout, "XAI_API_KEY", openai.CompletionTokens | openai.GrokCacheKey, "grok-4.7", "grok-4.3", "", 0.005},
	{"openrouter", OpenAI, "https://openrouter.ai/api/v1", reasoningTimeout, "OPENROUTER_API_KEY", openai.SessionCacheKey,
		"anthropic/claude-sonnet-5.6", "anthropic/claude-haiku-5.5", "", 0.02},
	{name: vertex, defaultTimeout: reasoningTimeout, dialect: geminiDialect, smallModel: "gemini-3.5-flash-lite"},
	{name: "ollama", defaultAPI: Ollama, defaultTimeout: 5 * time.Minute},
}

// OtherName returns a provider's second name, or else its only one. An entry in the settings
// holds for both, or a request could pass its gateway by under the other name.
func OtherName(name string) string {
	return cmp.Or(map[string]string{"google": "gemini", "gemini": "google"}[name], name)
}

func findBuiltin(name string) builtin {
	if i := slices.IndexFunc(builtins, func(b builtin) bool { return b.name == name || b.name == OtherName(name) }); i >= 0 {
		return builtins[i]
	}
	return builtin{}
}

// AtOwnHost reports whether a base URL leaves a built-in provider at its maker's server.
func AtOwnHost(name, baseURL string) bool {
	b := findBuiltin(name)
	given, err := url.Parse(baseURL)
	return b.name != "" && (baseURL == "" || err == nil && strings.HasPrefix(b.defaultURL+"/", "https://"+given.Host+"/"))
}

// BuiltIn lists the providers that need no entry in the settings.
func BuiltIn() []string {
	names := []string{"gemini"}
	for _, b := range builtins {
		names = append(names, b.name)
	}
	return names
}

// KeyVariables lists the variables in which a key is looked for.
func KeyVariables() (names []string) {
	for _, b := range builtins {
		if b.keyVariable != "" {
			names = append(names, b.keyVariable)
		}
	}
	return names
}

// ref names one of the provider's models.
func (p provider) ref(id string) model.Ref { return model.Ref(p.name + "/" + id) }

// hosted returns the provider of a model, or of the default one, if that is reached at its own address.
func (c *Catalog) hosted(ref model.Ref) (provider, bool) {
	name, _, _ := strings.Cut(string(cmp.Or(ref, c.Keyed())), "/")
	p, err := c.provider(name)
	return p, err == nil && p.BaseURL == p.defaultURL
}

func (c *Catalog) lookup(variable string) string {
	return strings.TrimSpace(c.settings.Lookup(variable))
}

// entry returns the key under which a provider has its settings, or would have them.
func (c *Catalog) entry(name string) string {
	for _, key := range []string{name, OtherName(name)} {
		if _, ok := c.settings.Providers[key]; ok {
			return key
		}
	}
	return name
}

func (c *Catalog) provider(name string) (provider, error) {
	p := provider{builtin: findBuiltin(name), entry: c.entry(name)}
	own, configured := c.settings.Providers[p.entry]
	if p.name = name; name == "ollama" {
		p.defaultURL = OllamaURL(c.lookup("OLLAMA_HOST"))
	}
	p.BaseURL = strings.TrimRight(cmp.Or(own.BaseURL, p.defaultURL), "/")
	if p.defaultAPI == Responses && p.BaseURL != p.defaultURL {
		p.defaultAPI = OpenAI // which every gateway speaks
	}
	p.API, p.Timeout = cmp.Or(own.API, p.defaultAPI, OpenAI), cmp.Or(own.Timeout, p.defaultTimeout, time.Minute)
	p.Headers, p.Models = own.Headers, own.Models
	if p.APIKey = strings.TrimSpace(own.APIKey); p.APIKey == "" && p.keyVariable != "" {
		p.APIKey = c.lookup(p.keyVariable)
	}
	setting := "models.providers." + p.entry
	address, err := url.Parse(p.BaseURL)
	switch {
	case p.BaseURL == "" && name == vertex: // found with the credentials
	case p.BaseURL == "" && !configured:
		known := slices.AppendSeq(BuiltIn(), maps.Keys(c.settings.Providers))
		slices.Sort(known)
		return p, fmt.Errorf("there is no provider %q: use one of %s, or set %s.baseUrl", name, strings.Join(slices.Compact(known), ", "), setting)
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return p, fmt.Errorf("set %s.baseUrl to an address that begins with https:// or http://", setting)
	case !slices.Contains([]API{OpenAI, Responses, Anthropic, Ollama}, p.API):
		return p, fmt.Errorf("%s.api is %q: use %s, %s, %s or %s", setting, p.API, OpenAI, Responses, Anthropic, Ollama)
	case p.APIKey == "" && p.keyVariable != "" && own.BaseURL == "":
		return p, fmt.Errorf("there is no key: set %s in the environment or .env, or set %s.apiKey", p.keyVariable, setting)
	}
	if p.API == Anthropic || p.API == Ollama {
		p.BaseURL = strings.TrimSuffix(p.BaseURL, "/v1")
	} else if name == "ollama" {
		p.BaseURL = strings.TrimSuffix(p.BaseURL, "/v1") + "/v1"
	}
	return p, nil
}

// OllamaURL reads OLLAMA_HOST, in which the scheme and the port are optional.
func OllamaURL(host string) string {
	if strings.Contains(host, "://") {
		return host
	}
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = host, ollamaPort
	}
	return "http://" + net.JoinHostPort(cmp.Or(name, "127.0.0.1"), port)
}

func (c *Catalog) endpoint(p provider, id string) wire.Endpoint {
	endpoint := wire.Endpoint{Client: c.settings.Client, BaseURL: p.BaseURL, Key: p.APIKey, Headers: p.Headers, Model: id}
	switch {
	case p.BaseURL == anthropicURL:
		endpoint.ProtocolHeaders = http.Header{"Anthropic-Version": {anthropic.Version}}
	case p.API == Anthropic:
		endpoint.ProtocolHeaders = http.Header{"Anthropic-Version": {anthropic.GatewayVersion}, "X-Api-Key": {p.APIKey}}
	}
	return endpoint
}

func (c *Catalog) build(p provider, id string) *fallback.Link {
	ref, m := p.ref(id), p.describe(id)
	endpoint := c.endpoint(p, m.ID)
	endpoint.MaxTokens = m.MaxTokens
	caller := &wire.Caller{
		Ref: ref, Price: m.Cost, TextOnly: m.TextOnly, Window: m.ContextWindow, Efforts: p.efforts(m.ID),
		PlainIDs:      p.API == Anthropic || p.API == Responses || p.name == "openai" || p.name == "openrouter",
		SubsetSchemas: p.API == Ollama || strings.Contains(m.ID, "gemini") || p.dialect&openai.SignedCalls != 0,
	}
	own := c.settings.Providers[p.entry]
	link := &fallback.Link{
		Attempter: caller, Ref: ref, Stall: p.Timeout,
		Window:    m.ContextWindow - cmp.Or(m.MaxTokens, min(8192, m.ContextWindow/4)),
		KeyHint:   fmt.Sprintf("Check models.providers.%s.apiKey in justin.yaml.", p.entry),
		ReachHint: "Check the network, and that its server is running.",
		NameHint:  "Check the model's name and its provider's baseUrl in justin.yaml.",
	}
	if p.keyVariable != "" && own.APIKey == "" {
		link.KeyHint = fmt.Sprintf("Check %s in the environment or .env, or replace it on the board's Set-up page.", p.keyVariable)
	}
	// Another server may take one request at a time, and an owner's timeout is the whole rule.
	if own.Timeout == 0 && (p.API == Ollama || own.BaseURL == "" && p.name != vertex) {
		link.Ping = endpoint.Ping
	}
	switch {
	case p.name == vertex:
		if !strings.Contains(m.ID, "/") {
			endpoint.Model = "google/" + m.ID
		}
		endpoint.Authorize = (&vertexAccount{catalog: c, baseURL: p.BaseURL}).authorize
		caller.Protocol = openai.New(endpoint, p.dialect)
		link.KeyHint = "Run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS, and set GOOGLE_CLOUD_PROJECT."
	case p.API == Anthropic:
		dropsStale := p.BaseURL == anthropicURL && matches(bindingClaude, m.ID)
		if dropsStale {
			endpoint.ProtocolHeaders.Set("Anthropic-Beta", anthropic.BindingBeta)
		}
		caller.Protocol = anthropic.Protocol{Endpoint: endpoint, Budgeted: matches(budgetedClaude, m.ID), DropsStale: dropsStale}
	case p.API == Responses:
		caller.Protocol = responses.Protocol{Endpoint: endpoint, Reasons: caller.Efforts != wire.Efforts{}}
	case p.API == Ollama:
		caller.Protocol = ollama.Protocol{Endpoint: endpoint, Context: m.ContextWindow}
		link.NameHint = fmt.Sprintf("Run `ollama pull %s`, or check the model's name in justin.yaml.", m.ID)
	case p.name == "openrouter" && strings.HasPrefix(m.ID, "anthropic/"):
		caller.Protocol = openai.New(endpoint, p.dialect|openai.CacheMarks)
	default:
		caller.Protocol = openai.New(endpoint, p.dialect)
	}
	return link
}
