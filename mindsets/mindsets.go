// Package mindsets says who thinks: which mindsets there are, which one answers
// where, what it is told and which tools it may use. No model call takes part
// in any of it.
package mindsets

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/tools/catalog"
	"justin/skills"
	"justin/workspaces"
)

// Mindset is one way of thinking, with its own workspace.
type Mindset struct {
	ID        journal.MindsetID
	Name      string // the owner's choice, over the one in IDENTITY.md
	Workspace *workspaces.Workspace
	// Separate means that it shares no personality or memory with the others, and
	// sees only the tickets that it opened or was given.
	Separate bool
	// Member is set for the private agent of one member of a team.
	Member journal.PersonID
	Effort model.Effort
	Tools  Policy
	Skills []string // the only ones that it is shown; nil means all
	// BinDir is where its commands install programs, and Variables names those that they are given.
	BinDir    string
	Variables []string
}

// Shares reports whether the mindset is part of the one assistant.
func (m Mindset) Shares() bool { return !m.Separate && m.Member == 0 }

// Title is what people call the mindset.
func (m Mindset) Title() string {
	name, _ := m.Workspace.Identity()
	return cmp.Or(m.Name, name, string(m.ID))
}

// MemberAgent returns the ID of a team member's own agent.
func MemberAgent(handle string) journal.MindsetID { return journal.MindsetID("tm-" + handle) }

// Policy chooses a mindset's tools. Its lists are [path.Match] patterns of names, in lower case.
type Policy struct {
	Profile catalog.Profile
	Also    []string // allowed although the profile lacks their capability
	Allow   []string // if not nil, the only ones
	Deny    []string // wins over the rest
}

// Allows reports whether a tool may be offered and run.
func (p Policy) Allows(tool catalog.Tool) bool {
	in := func(patterns []string) bool { return Matches(patterns, tool.Name) }
	return (p.Profile.Has(tool.Capability) || in(p.Also)) && (p.Allow == nil || in(p.Allow)) && !in(p.Deny)
}

// Matches reports whether any of a [Policy]'s patterns matches a name. A bad pattern matches nothing.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(name))
		return matched
	})
}

// Roster is the configured mindsets. It does not change once it is in use.
type Roster struct {
	Home     *workspaces.Home
	Library  *skills.Library
	Mindsets []Mindset
	Default  journal.MindsetID // answers what no binding matches
	Bindings []Binding
}

// Get returns a mindset by its ID.
func (r *Roster) Get(id journal.MindsetID) (Mindset, bool) {
	if i := slices.IndexFunc(r.Mindsets, func(m Mindset) bool { return m.ID == id }); i >= 0 {
		return r.Mindsets[i], true
	}
	return Mindset{}, false
}

// Find returns a mindset by its ID or name, in any case. Its error lists the choices.
func (r *Roster) Find(name string) (Mindset, error) {
	if m, ok := r.Get(journal.MindsetID(name)); ok {
		return m, nil
	}
	for _, m := range r.Mindsets {
		if strings.EqualFold(string(m.ID), name) || strings.EqualFold(m.Title(), name) {
			return m, nil
		}
	}
	return Mindset{}, fmt.Errorf("there is no mindset %q: choose from %s", name, r.Choices())
}

// Separate lists the separate agents.
func (r *Roster) Separate() (ids []journal.MindsetID) {
	for _, m := range r.Mindsets {
		if m.Separate {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// Choices lists the mindsets' IDs, for a message about one that does not exist.
func (r *Roster) Choices() string {
	ids := make([]string, len(r.Mindsets))
	for i, m := range r.Mindsets {
		ids[i] = string(m.ID)
	}
	return strings.Join(ids, ", ")
}
