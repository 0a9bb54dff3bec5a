// Package grants lets a mindset ask the owner for a folder, an address, a key or a secret.
//
// What is asked for is first brought to the one form in which it is shown and then
// written to justin.yaml. A question ends with the owner's tap, or when the grant
// arrives in another way. A secret's value can only arrive so, and never passes through chat.
package grants

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/sandbox/network"
	"justin/workspaces"
)

// A Grant is one entry under a mindset's grants.
type Grant struct {
	Mindset string // or [config.Everyone]
	Kind    config.GrantKind
	What    string
}

// ValueLimit is half of what Linux passes in one variable.
const ValueLimit = 64 << 10

// Vet returns the grant as it is to be written: a path with its links resolved, an
// address in its one spelling. It refuses what is missing, or would expose the home's secrets.
func (g Grant) Vet(home *workspaces.Home) (Grant, error) {
	switch g.Kind {
	case config.GrantEnv:
		if !config.IsVariable(strings.ToUpper(g.What)) {
			return g, errors.New("a variable's name has only letters, digits and _, as in DEPLOY_TOKEN")
		}
		return g, nil
	case config.GrantNet:
		place, err := network.ParsePlace(g.What)
		g.What = place.String()
		return g, err
	}
	if g.What == "" {
		return g, errors.New("the path is empty: name a folder or a key")
	}
	if rest, ok := strings.CutPrefix(g.What, "~/"); ok {
		g.What = filepath.Join(os.Getenv("HOME"), rest)
	}
	vetted, err := home.Grant(g.What, false)
	if err != nil {
		return g, fmt.Errorf("%w: name something narrower", err)
	}
	g.What = vetted.Path
	switch info, err := os.Stat(g.What); {
	case err != nil:
		return g, err
	case g.Kind != config.GrantSSHKey && !info.IsDir():
		return g, fmt.Errorf("%s is not a folder: name the one that holds it", g.What)
	case g.Kind == config.GrantSSHKey && (!info.Mode().IsRegular() || filepath.Ext(g.What) == ".pub"):
		return g, fmt.Errorf("%s is not a private key: name a file such as ~/.ssh/deploy", g.What)
	}
	return g, nil
}

// HeldIn reports whether a configuration has the grant, and for a variable its value too.
func (g Grant) HeldIn(cfg *config.Config) bool {
	held := of(cfg, g.Mindset)
	if g.Kind == config.GrantReadOnly && slices.Contains(held.Folders, g.What) {
		return true
	}
	return slices.Contains(held.Of(g.Kind), g.What) && (g.Kind != config.GrantEnv || cfg.Getenv(g.What) != "")
}

// of returns a mindset's grants. A team member's agent has none.
func of(cfg *config.Config, mindset string) config.Grants {
	if i := slices.IndexFunc(cfg.Mindsets, func(m config.Mindset) bool { return m.ID == mindset }); i >= 0 {
		return cfg.Mindsets[i].Grants
	}
	return config.Grants{}
}

// Rule returns where a mindset may connect, with some entries besides its own.
func Rule(cfg *config.Config, mindset string, besides ...string) network.Rule {
	rule, _ := network.Parse(slices.Concat(of(cfg, mindset).Net, besides)...) // loading has checked them
	// Closing costs a lookup for each name, and only a grant of every port could open them.
	if slices.ContainsFunc(rule.Open, func(p network.Place) bool { return p.Port == 0 }) {
		rule.Closed = services(cfg)
	}
	return rule
}

// services are where justin's own connections lead with no password, or past an approval.
func services(cfg *config.Config) (places []network.Place) {
	add := func(url string) {
		if place, err := network.ParseURL(url); err == nil {
			places = append(places, place)
		}
	}
	for _, account := range cfg.Accounts {
		if account.Service == config.Signal {
			add(account.APIURL)
		}
	}
	for _, server := range cfg.MCP {
		add(server.URL)
	}
	return places
}
