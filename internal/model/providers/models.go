package providers

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"justin/internal/model"
)

const (
	// standardWindow is where several providers start to charge more for each
	// token. Larger windows are used only when the owner sets them.
	standardWindow = 200_000
	unknownWindow  = 128_000
	localWindow    = 32_768
	standardOutput = 32_000
)

// describe lays the owner's settings for a model over what is known of it.
func (p provider) describe(id string) Model {
	known := Model{ContextWindow: unknownWindow}
	switch {
	case p.name == "ollama" || p.API == Ollama:
		known = Model{ContextWindow: localWindow, MaxTokens: 8192}
		if !strings.HasSuffix(id, "cloud") {
			known.Cost = &Cost{}
		}
	case p.name == "openrouter":
		// Without a limit, it holds credit for the model's largest answer.
		known.MaxTokens = 16_000
	case p.keyVariable != "" || p.name == vertex:
		known.Cost = listPrice(strings.TrimPrefix(id, "google/"))
		if strings.HasPrefix(id, "gpt-4o") {
			known.MaxTokens = 16_000
		} else if known.Cost != nil || p.name == "anthropic" {
			known.ContextWindow, known.MaxTokens = standardWindow, standardOutput
		}
	}
	if known.Cost == nil && (p.API == Ollama || !isLocal(p.BaseURL)) {
		// A price that is too low would let the budget be overspent.
		known.Cost = cmp.Or(listPrice(path.Base(id)), &Cost{Input: 10, Output: 50, CacheRead: 1, CacheWrite: 12.5})
	}
	var own Model
	if at := slices.IndexFunc(p.Models, func(m Model) bool { return m.ID == id }); at >= 0 {
		own = p.Models[at]
	}
	window := cmp.Or(own.ContextWindow, known.ContextWindow)
	if p.API == Anthropic { // which requires a limit
		known.MaxTokens = cmp.Or(known.MaxTokens, 8192)
	}
	return Model{
		ID: id, ContextWindow: window, Cost: cmp.Or(own.Cost, known.Cost), TextOnly: own.TextOnly,
		MaxTokens: cmp.Or(min(own.MaxTokens, window/2), min(known.MaxTokens, window/4)),
	}
}

// bill names the model that was used, and prices the use unless the provider has.
func (p provider) bill(id string, used model.Usage) model.Usage {
	used.Model = p.ref(id)
	if price := p.describe(id).Cost; price != nil && !used.Priced {
		used.Cost, used.Priced = price.Of(used), true
	}
	return used
}

// isLocal reports whether an address is on this machine or a private network, as far as its name tells.
func isLocal(baseURL string) bool {
	address, err := url.Parse(baseURL)
	if err != nil || baseURL == "" {
		return false
	}
	host := address.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
	}
	return matches(`^[^.]+$|\.(localhost|local|lan|internal|test|home\.arpa|ts\.net)$`, host)
}

// listPrice is the maker's price for a model or a dated snapshot of it, or nil.
func listPrice(id string) *Cost {
	for _, layout := range []string{"-20060102", "-2006-01-02"} {
		at := max(0, len(id)-len(layout))
		if _, err := time.Parse(layout, id[at:]); err == nil {
			id = id[:at]
		}
	}
	for _, row := range prices {
		if slices.Contains(strings.Fields(row.ids), id) {
			return &Cost{Input: row.input, Output: row.output, CacheRead: row.cacheRead, CacheWrite: row.cacheWrite}
		}
	}
	return nil
}

var prices = [...]struct {
	input, output, cacheRead, cacheWrite float64
	ids                                  string
}{
	{8, 40, 0.2, 10, "claude-fable-5-2"},
	{10, 50, 0.25, 12.5, "claude-fable-5-1"},
	{10, 50, 1, 12.5, "claude-fable-5"},
	{4, 20, 0.2, 5, "claude-opus-5-6 claude-opus-5-5"},
	{5, 25, 0.5, 6.25, "claude-opus-5 claude-opus-4-8 claude-opus-4-7 claude-opus-4-6 claude-opus-4-5"},
	{2, 10, 0.1, 2.5, "claude-sonnet-5-6 claude-sonnet-5-5"},
	{2, 10, 0.2, 2.5, "claude-sonnet-5"},
	{3, 15, 0.3, 3.75, "claude-sonnet-4-6 claude-sonnet-4-5"},
	{0.1, 0.5, 0.01, 0.125, "claude-haiku-5-5"},
	{1, 5, 0.1, 1.25, "claude-haiku-4-5"},

	{8, 40, 0.4, 10, "gpt-6.3-astra gpt-6.2-astra"},
	{2, 10, 0.1, 2.5, "gpt-6.2-sol gpt-6.1-sol"},
	{1, 5, 0.05, 1.25, "gpt-6.1-terra"},
	{10, 50, 1, 12.5, "gpt-6-astra"},
	{2, 10, 0.2, 2.5, "gpt-6-sol"},
	{0.1, 0.5, 0.01, 0.125, "gpt-6-luna"},
	{4, 20, 0.4, 5, "gpt-5.6-sol"},
	{2, 12, 0.2, 2.5, "gpt-5.6-terra"},
	{0.2, 1.2, 0.02, 0.25, "gpt-5.6-luna"},
	{5, 30, 0.5, 0, "gpt-5.5"},
	{2.5, 15, 0.25, 0, "gpt-5.4"},
	{0.75, 4.5, 0.075, 0, "gpt-5.4-mini"},
	{0.2, 1.25, 0.02, 0, "gpt-5.4-nano"},
	{1.75, 14, 0.175, 0, "gpt-5.2"},
	{1.25, 10, 0.125, 0, "gpt-5.1 gpt-5"},
	{0.25, 2, 0.025, 0, "gpt-5-mini"},
	{2, 8, 0.5, 0, "gpt-4.1 o3"},
	{0.4, 1.6, 0.1, 0, "gpt-4.1-mini"},
	{2.5, 10, 1.25, 0, "gpt-4o"},
	{0.15, 0.6, 0.075, 0, "gpt-4o-mini"},
	{0.02, 0, 0, 0, "text-embedding-3-small"},

	{4, 20, 0.2, 0, "gemini-4-argon gemini-4-carbon"},
	{3, 15, 0.15, 0, "gemini-4-neon"},
	{1.5, 7.5, 0.075, 0, "gemini-4-hydrogen"},
	{1.5, 7.5, 0.15, 0, "gemini-3.8-flash gemini-3.7-flash gemini-3.6-flash"},
	{1.5, 9, 0.15, 0, "gemini-3.5-flash"},
	{2, 12, 0.2, 0, "gemini-3.1-pro-preview gemini-3-pro-preview"},
	{0.5, 3, 0.05, 0, "gemini-3-flash-preview"},
	{1.25, 10, 0.125, 0, "gemini-2.5-pro"},
	{0.3, 2.5, 0.03, 0, "gemini-3.5-flash-lite gemini-2.5-flash"},
	{0.15, 0, 0, 0, "gemini-embedding-001"},

	{2, 6, 0.5, 0, "grok-4.7 grok-4.6"},
	{2, 6, 0.3, 0, "grok-4.5"},
	{1.25, 2.5, 0.2, 0, "grok-4.3 grok-4.20"},
}
