package config

import (
	_ "embed"
	"slices"
	"strings"

	"justin/internal/tools/catalog"
	"justin/mindsets"
)

//go:embed restrictions.txt
var restrictionTable string

// restrict honours OpenClaw's limits on tools. Where justin cannot draw the same line, the mindset goes without the tool.
func (m *Mindset) restrict(root, entry, tools value, all []agent) {
	sandboxed := !strings.EqualFold(entry.Peek("sandbox", "mode").Text(), "off")
	for line := range strings.Lines(restrictionTable) {
		row := strings.Fields(line)
		if len(row) < 3 || row[0] == "#" || !sandboxed && strings.Contains(row[0], ".sandbox.") {
			continue
		}
		path := strings.Split(row[0], ".")
		switch v := map[string]value{"root": root, "agent": entry, "tools": tools}[path[0]].Peek(path[1:]...); {
		case row[1] == "policies":
			for _, layer := range v.Layers() {
				m.narrow(layer, 10) // a sender in an account's channel lies deepest, and a YAML alias can go on for ever
			}
		case !m.restrictedBy(v, row[1], all):
		case row[2] == "embeddings":
			m.WordsOnly = m.WordsOnly || !entry.Get("embeddings").IsSet()
		default:
			m.Tools.Deny = union(m.Tools.Deny, row[2:])
			v.Heed("justin withholds %s for this; remove it to allow that", strings.Join(row[2:], ", "))
		}
	}
}

// restrictedBy reports whether v is one of the values in a row of the table.
func (m *Mindset) restrictedBy(v value, values string, all []agent) bool {
	texts := strings.Fields(strings.ToLower(strings.Join(v.Texts(), " ")))
	switch {
	case values == "some":
		return v.IsSet() && slices.ContainsFunc(all, func(a agent) bool { return a.id != string(m.ID) && !mindsets.Matches(texts, a.id) })
	case len(texts) == 0 || values == "set":
		return v.IsSet() && values == "set"
	}
	list, negated := strings.CutPrefix(values, "!")
	return values == "*" || slices.Contains(strings.Split(list, "|"), texts[0]) != negated
}

// narrow holds all of a mindset's turns to each policy in v, down to a depth. It can still close its tickets.
func (m *Mindset) narrow(v value, depth int) {
	if depth == 0 || !v.IsMapping() || v.Peek("enabled").Raw() == "false" || v.Peek("allow").Raw() == "false" {
		return
	}
	lists := map[string][]string{}
	for key, inner := range v.Entries() {
		m.narrow(inner, depth-1)
		if slices.Contains([]string{"allow", "alsoAllow", "deny", "profile"}, key) && !inner.IsFlag() && !inner.IsMapping() {
			for _, name := range inner.Texts() {
				lists[key] = union(lists[key], []string{strings.ToLower(name)}, openClawNames("tool "+name))
				v.Heed("justin's tools do not vary by chat, sender, model or sandbox, so this limits every turn; remove it to lift that")
			}
		}
	}
	if profile, ok := profiles[strings.Join(lists["profile"], "")]; ok {
		m.Tools.Profile, m.Tools.Also = max(m.Tools.Profile, profile), nil
	}
	if m.Tools.Deny = union(m.Tools.Deny, lists["deny"]); lists["allow"] != nil {
		m.Tools.Allow = intersect(m.Tools.Allow, union(lists["allow"], lists["alsoAllow"], []string{catalog.TicketUpdate.Name}))
	}
}
