// Package providers turns names such as "anthropic/claude-sonnet-5-6" into
// models. It knows the built-in providers, their keys and their prices. Nothing
// is built or contacted until it is used, and a key goes only to its own provider.
package providers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"justin/internal/model"
	"justin/internal/model/fallback"
	"justin/internal/model/ollama"
	"justin/internal/model/wire"
)

// Settings is everything that a catalog takes from outside.
type Settings struct {
	// Providers adds providers, or changes built-in ones.
	Providers map[string]Provider
	// Lookup returns a variable such as ANTHROPIC_API_KEY, or "".
	Lookup func(name string) string
	// Client must have no overall timeout, as answers stream.
	Client *http.Client
}

// Provider is an entry of models.providers. Empty fields keep their defaults.
type Provider struct {
	BaseURL, APIKey string
	API             API
	Headers         map[string]string
	Timeout         time.Duration // the longest silence
	Models          []Model
}

// API names a protocol.
type API string

// The protocols.
const (
	OpenAI    API = "openai-completions"
	Responses API = "openai-responses"
	Anthropic API = "anthropic-messages"
	Ollama    API = "ollama"
)

// Model describes one of a provider's models. Zero fields keep their defaults.
type Model struct {
	ID                       string
	ContextWindow, MaxTokens int
	Cost                     *Cost
	TextOnly                 bool
}

// Cost is in US dollars for a million tokens.
type Cost = wire.Price

// Catalog hands out models. Chains from one catalog share their cool-downs.
type Catalog struct {
	settings Settings

	mu    sync.Mutex
	links map[model.Ref]*fallback.Link
}

// New returns a catalog. It does no I/O.
func New(settings Settings) *Catalog {
	return &Catalog{settings: settings, links: map[model.Ref]*fallback.Link{}}
}

// ErrNoModel means that there is neither a key nor a running Ollama.
var ErrNoModel = errors.New("no model is set up: set " + strings.Join(KeyVariables(), ", ") + ", or start Ollama")

// Default picks a model from the first key found, or else from a running
// Ollama. Its error is [ErrNoModel].
func (c *Catalog) Default(ctx context.Context) (model.Ref, error) {
	if ref := c.Keyed(); ref != "" {
		return ref, nil
	}
	local, err := c.provider("ollama")
	if err != nil {
		return "", fmt.Errorf("%w; %w", ErrNoModel, err)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	server := c.endpoint(local, "")
	server.BaseURL = strings.TrimSuffix(server.BaseURL, "/v1")
	id, err := ollama.Choose(ctx, server)
	if err != nil {
		return "", ErrNoModel
	} else if id == "" {
		return "", fmt.Errorf("%w with a model that can call tools, as from `ollama pull qwen3`", ErrNoModel)
	}
	return local.ref(id), nil
}

// Keyed is the default model of the first provider that has a key, if any.
func (c *Catalog) Keyed() model.Ref {
	for _, b := range builtins {
		if p, ok := c.withKey(b.name); ok && p.defaultModel != "" {
			return p.ref(p.defaultModel)
		}
	}
	return ""
}

func (c *Catalog) withKey(name string) (provider, bool) {
	p, err := c.provider(name)
	return p, err == nil && p.APIKey != ""
}

// Chain returns a model that tries the primary and then each fallback. It is
// cheap and does no I/O. Its error says what to set.
func (c *Catalog) Chain(primary model.Ref, fallbacks ...model.Ref) (model.Model, error) {
	var chain fallback.Chain
	for _, ref := range append([]model.Ref{primary}, fallbacks...) {
		link, err := c.link(ref)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chain, link) {
			chain = append(chain, link)
		}
	}
	return chain, nil
}

func (c *Catalog) link(ref model.Ref) (*fallback.Link, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if link := c.links[ref]; link != nil {
		return link, nil
	}
	name, id, _ := strings.Cut(string(ref), "/")
	if name == "" || id == "" {
		return nil, fmt.Errorf("the model %q must be written as provider/id, such as anthropic/%s", ref, builtins[0].defaultModel)
	}
	p, err := c.provider(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	c.links[ref] = c.build(p, id)
	// Through OpenRouter, a conversation stays with the maker that the owner chose.
	if small := p.smallModel; small != "" && small != id && path.Dir(small) == path.Dir(id) {
		c.links[ref].Small = c.build(p, small)
	}
	return c.links[ref], nil
}
