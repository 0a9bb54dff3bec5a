package tools

import (
	"path/filepath"
	"slices"

	"justin/internal/consent"
	"justin/mindsets"
	"justin/workspaces"
)

// holdRoles keeps work from changing a role: its mindset's own, or that of one
// whose workspace it has been granted. Its result must be called when the work
// ends, and reports whether a change was put to the owner.
func (s *Scope) holdRoles() (review func() bool) {
	var (
		held     []mindsets.Mindset
		releases []func()
	)
	for _, m := range s.Roster.Mindsets {
		dir := m.Workspace.Dir()
		opens := func(g workspaces.Grant) bool {
			return g.Writable && (g.Path == dir || g.Path == filepath.Join(dir, "IDENTITY.md"))
		}
		if m.ID == s.Mindset.ID || slices.ContainsFunc(s.Folders, opens) {
			held, releases = append(held, m), append(releases, m.Workspace.Hold())
		}
	}
	return func() bool {
		for _, release := range releases {
			release()
		}
		return consent.ReviewRoles(s.Journal, held, s.Turn)
	}
}
