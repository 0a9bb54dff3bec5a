// Package grants lets a mindset ask the owner for a folder, an address, a key or a secret.
//
// What is asked for is first brought to the one form in which it is shown and then
// written to justin.yaml. A question ends with the owner's tap, or when the grant
// arrives in another way. A secret's value can only arrive so, and never passes through chat.
package grants

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/lazy"
	"justin/internal/sandbox/network"
	"justin/workspaces"
)

// Kind is a key of a grants section in justin.yaml.
type Kind string

// The kinds of grant.
const (
	Env      Kind = "env"
	Folder   Kind = "folders"
	ReadOnly Kind = "readOnly"
	Net      Kind = "net"
	SSHKey   Kind = "sshKeys"
	Login    Kind = "logins" // NAME@origin: a variable that only the browser types, and only there
	Machine  Kind = "machine"
)

// ThisMachine is what a [Machine] grant names. justin.yaml holds it as a flag.
const ThisMachine = "a view of this machine"

// A Grant is one entry under a mindset's grants.
type Grant struct {
	Mindset string // or "all"
	Kind    Kind
	What    string
}

// A Set is what a mindset may reach beyond its workspace.
type Set struct {
	Env      []string // names of variables
	Folders  []string
	ReadOnly []string // folders
	Net      []string // as network.Place spells them
	SSHKeys  []string
	Logins   []string
	Machine  bool
}

// Of returns the grants of one kind.
func (s Set) Of(kind Kind) []string {
	if kind == Machine && s.Machine {
		return []string{ThisMachine}
	}
	return map[Kind][]string{Env: s.Env, Folder: s.Folders, ReadOnly: s.ReadOnly, Net: s.Net, SSHKey: s.SSHKeys, Login: s.Logins}[kind]
}

// Settings are what this package needs of the configuration.
type Settings struct {
	Mindsets   map[string]Set // by ID; a team member's agent has no entry
	Workspaces []string
	Getenv     func(name string) string
	// Closed and Reserved are as in [network.Rule].
	Closed, Reserved []network.Place
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

var loginEntry = lazy.Regexp(`^([A-Za-z_]\w*)@(https?://)?(\w[\w.-]*(?::\d+)?)(?:/.*)?$`)

// Variable returns the name of the variable that the grant gives, or "".
func (g Grant) Variable() string {
	if name, _, _ := strings.Cut(g.What, "@"); g.Kind == Env || g.Kind == Login {
		return name
	}
	return ""
}

// ValueLimit is half of what Linux passes in one variable.
const ValueLimit = 64 << 10

// Vet returns the grant as it is to be written: a path with its links resolved, an
// address in its one spelling. It refuses what is missing, or would expose the home's secrets.
func (g Grant) Vet(home *workspaces.Home) (Grant, error) {
	switch g.Kind {
	case Env:
		if !variableName().MatchString(g.What) {
			return g, errors.New("a variable's name has only letters, digits and _, as in DEPLOY_TOKEN")
		}
		return g, nil
	case Login:
		found := loginEntry().FindStringSubmatch(g.What)
		if found == nil {
			return g, errors.New("name a variable and one site, as in SHOP_PASSWORD@shop.example.com or ROUTER@http://192.168.1.1")
		}
		scheme := cmp.Or(found[2], "https://")
		g.What = found[1] + "@" + strings.TrimSuffix(strings.ToLower(scheme+found[3]), map[string]string{"https://": ":443", "http://": ":80"}[scheme])
		return g, nil
	case Machine:
		g.What = ThisMachine
		return g, nil
	case Net:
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
	case g.Kind != SSHKey && !info.IsDir():
		return g, fmt.Errorf("%s is not a folder: name the one that holds it", g.What)
	case g.Kind == SSHKey && (!info.Mode().IsRegular() || filepath.Ext(g.What) == ".pub"):
		return g, fmt.Errorf("%s is not a private key: name a file such as ~/.ssh/deploy", g.What)
	}
	return g, nil
}

// HeldIn reports whether a configuration has the grant, and for a variable its value too.
func (g Grant) HeldIn(cfg Settings) bool {
	held := cfg.Mindsets[g.Mindset]
	if g.Kind == ReadOnly && slices.Contains(held.Folders, g.What) {
		return true
	}
	return slices.Contains(held.Of(g.Kind), g.What) && (g.Variable() == "" || cfg.Getenv(g.Variable()) != "")
}

// Rule returns where a mindset may connect, with some entries besides its own.
func (s Settings) Rule(mindset string, besides ...string) network.Rule {
	rule, _ := network.Parse(slices.Concat(s.Mindsets[mindset].Net, besides)...) // loading has checked them
	rule.Reserved = s.Reserved
	// Closing costs a lookup for each name, and only a grant of every port could open them.
	if slices.ContainsFunc(rule.Open, func(p network.Place) bool { return p.Port == 0 }) {
		rule.Closed = s.Closed
	}
	return rule
}
