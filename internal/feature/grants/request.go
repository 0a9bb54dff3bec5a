package grants

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/assistant"
	"justin/internal/feature/approvals"
	"justin/internal/journal"
	"justin/internal/sandbox/network"
	"justin/internal/secret"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/mindsets"
	"justin/workspaces"
)

// Requests puts mindsets' requests to the owner.
type Requests struct {
	Journal *journal.Journal
	Secrets *secret.Redactor
	// Folders returns the folders that a mindset holds now.
	Folders func(journal.MindsetID) []workspaces.Grant
	Config  func() Settings
	Roster  func() *mindsets.Roster
	// Connections names the MCP servers and repositories that a mindset has.
	Connections func(journal.MindsetID) []string
	HasBrowser  func() bool
	// Give writes a grant to justin.yaml, and puts it into effect.
	Give func(Grant) error
	// PageURL returns the link to a conversation on the board, or "".
	PageURL func(journal.ConversationID) string
}

// Feature offers the tool, and tells each mindset what it holds. It needs [approvals.Feature] beside it.
func (r Requests) Feature() assistant.Feature {
	return assistant.Feature{Tools: r.tools, Prompt: r.prompt, Reconcile: r.wakeGranted}
}

// wakeGranted lets each turn go on whose grant has arrived.
func (r Requests) wakeGranted() error {
	return r.Journal.Update(func(tx *journal.Tx) {
		for _, open := range approvals.Awaiting[Grant](tx) {
			if open.What.HeldIn(r.Config()) {
				open.Arrived(tx)
			}
		}
	})
}

type request struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty" jsonschema:"Whole path, IP:port or variable name"`
}

// kinds are what can be asked for, each with the tools that could use it.
var kinds = []kind{
	{"read", "read (folder)", ReadOnly, []catalog.Tool{catalog.Read, catalog.Exec}},
	{"write", "write (folder)", Folder, []catalog.Tool{catalog.Write, catalog.Edit, catalog.Exec}},
	{"net", "net (private IP:port)", Net, []catalog.Tool{catalog.WebFetch, catalog.Exec, catalog.Browser}},
	{"secret", "secret (variable)", Env, []catalog.Tool{catalog.Exec}},
	{"login", "login (VARIABLE@site)", Login, []catalog.Tool{catalog.Browser}},
	{"ssh", "ssh (key file)", SSHKey, []catalog.Tool{catalog.Exec}},
	{"machine", "machine (see processes, logs)", Machine, []catalog.Tool{catalog.Exec}},
}

type kind struct {
	name, help string
	grant      Kind
	usedBy     []catalog.Tool
}

func (r Requests) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	offered, help := map[string]Kind{}, []string{}
	for _, k := range kinds {
		if slices.ContainsFunc(k.usedBy, scope.Mindset.Tools.Allows) && (k.grant != Login || r.HasBrowser()) {
			offered[k.name], help = k.grant, append(help, k.help)
		}
	}
	if !scope.MayRequest() || len(offered) == 0 {
		return nil
	}
	choices := "kind: " + strings.Join(help, ", ")
	const description = "Ask for lasting access. The owner gets a button, or types a secret outside chat, and this waits. "
	// A turn's calls run one at a time, each straight after its gate.
	var (
		shown Grant
		held  bool
	)
	tool := tools.Repeatable(catalog.RequestAccess, description+choices, func(context.Context, turn.Call, request) (turn.Result, error) {
		if !held {
			if err := r.Give(shown); err != nil {
				return turn.Result{}, fmt.Errorf("approved, but it cannot be granted: %w", err)
			}
		}
		scope.Folders = r.Folders(scope.Mindset.ID)
		return tools.Text("Granted, from now on: "+shown.String(), nil)
	})
	tool.Gate = approvals.Gate(r.Secrets, tools.WithArgs(func(_ *journal.Tx, call turn.Call, asked request) (_ *approvals.Question, err error) {
		if offered[asked.Kind] == "" {
			return nil, errors.New("choose a " + choices)
		}
		if shown, err = vet(scope, offered[asked.Kind], asked.Name); err != nil {
			return nil, err
		}
		cfg := r.Config()
		if held = shown.HeldIn(cfg); held {
			return nil, nil
		}
		return shown.question(cfg, r.PageURL(call.Turn.Conversation.ID))
	}))
	return []turn.Tool{tool}
}

func vet(scope *tools.Scope, kind Kind, name string) (Grant, error) {
	if kind != Env && kind != Login && kind != Net && kind != Machine && !filepath.IsAbs(name) && !strings.HasPrefix(name, "~/") {
		return Grant{}, errors.New("give the whole path, from / or ~/")
	}
	return Grant{string(scope.Mindset.ID), kind, name}.Vet(scope.Roster.Home)
}

func (g Grant) question(cfg Settings, pageURL string) (q *approvals.Question, err error) {
	q = &approvals.Question{Detail: g.What, OnlyOnce: true, OwnerOnly: true, Awaits: g}
	switch g.Kind {
	case ReadOnly:
		q.Action = "read all that is in this folder, from now on"
	case Folder:
		q.Action = "read, change and delete all that is in this folder, from now on"
	case SSHKey:
		q.Action = "read this private key, and log in wherever it is accepted, from now on"
	case Machine:
		q.Action = "see this machine's processes with their arguments, and its ports, disks, units and logs, from now on. It can change none of them"
	case Net:
		q.Action, err = connecting(cfg, g.What)
	case Login:
		q.Action = "have its browser type this variable's present value on this site, from now on. **Whoever runs the site can read it**"
	case Env:
		q.Action = "use the value that this variable has already, from now on. " +
			"**If that is one of justin's own keys, or another mindset's, you hand it over**, and its commands can send it anywhere"
	}
	if name := g.Variable(); name != "" && cfg.Getenv(name) == "" {
		q.Action = "be given a secret, which its commands can send anywhere"
		q.Detail, q.Format, q.Typed, q.PageURL = fmt.Sprintf("justin grant %s --env %s", g.Mindset, name), "sh", true, pageURL
		if _, site, isLogin := strings.Cut(g.What, "@"); isLogin {
			q.Action, q.Detail = "be given a password for this site alone", q.Detail+" --site "+site
		}
		q.Action += ". **Do not write it in chat.** Type it on this conversation's page of the board, or run this in a terminal"
	}
	return q, err
}

var linkLocal = []netip.Prefix{netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("fe80::/10")}

// connecting says what an address opens, which its digits do not tell everyone.
func connecting(cfg Settings, entry string) (string, error) {
	place, err := network.ParsePlace(entry)
	if err != nil || place.Host != "" && place.Host != "localhost" {
		return "", errors.New("give an IP address, as in the refusal: the owner cannot tell where a name will lead")
	}
	action := "connect to this"
	switch {
	case place.LAN:
		action = "connect to every other machine on your private networks"
	case place.Host != "" || place.Range.Addr().IsLoopback():
		action += " on justin's own machine"
	}
	if place.Port == 0 {
		action += ", **on every port**"
	}
	action += ", from now on"
	if slices.ContainsFunc(linkLocal, place.Range.Overlaps) {
		action += ". **On a cloud server, link-local addresses hand out its credentials**"
	}
	if slices.ContainsFunc(cfg.Closed, func(p network.Place) bool { return p.Port == place.Port }) {
		action += ". **justin reaches Signal or an MCP server on that port. If it is the same one, the mindset could use it with no approval**"
	}
	return action, nil
}

// String names a grant for the model.
func (g Grant) String() string {
	switch g.Kind {
	case Env:
		return "$" + g.What
	case ReadOnly:
		return g.What + " (read-only)"
	case SSHKey:
		return "the SSH key " + g.What
	case Net:
		return "connections to " + g.What
	}
	return g.What
}

// prompt tells a mindset what it holds. The one that delegates also learns what
// the others hold, so that work goes where it can be done.
func (r Requests) prompt(m mindsets.Mindset, prompt *mindsets.Prompt) {
	cfg, roster := r.Config(), r.Roster()
	var lines []string
	if held := cfg.held(m); len(held) > 0 {
		lines = append(lines, "Granted: "+strings.Join(held, ", "))
	}
	if m.ID == roster.Default && m.Shares() && len(roster.Mindsets) > 1 {
		lines = append(lines, "A mindset that lacks a folder, address or secret asks the owner itself.")
		for _, other := range roster.Mindsets {
			if held := append(cfg.held(other), r.Connections(other.ID)...); len(held) > 0 && other.ID != m.ID && other.Shares() {
				lines = append(lines, fmt.Sprintf("- %s holds %s", other.ID, strings.Join(held, ", ")))
			}
		}
	}
	if len(lines) > 0 {
		prompt.Steady = append(prompt.Steady, mindsets.Section{Name: "grants", Text: strings.Join(lines, "\n")})
	}
}

// held names the grants that a mindset has, and has a tool for.
func (s Settings) held(m mindsets.Mindset) (held []string) {
	for _, k := range kinds {
		for _, what := range s.Mindsets[string(m.ID)].Of(k.grant) {
			if g := (Grant{string(m.ID), k.grant, what}); g.HeldIn(s) && slices.ContainsFunc(k.usedBy, m.Tools.Allows) {
				held = append(held, g.String())
			}
		}
	}
	return held
}
