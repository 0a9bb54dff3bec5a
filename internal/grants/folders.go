package grants

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/journal"
	"justin/internal/stamp"
	"justin/workspaces"
)

// Folders returns each mindset's granted folders by their real paths. It leaves out one
// that is reached through a link which a mindset could have made, or else a harmless
// folder could be asked for, and then swapped for a link to any other.
func Folders(cfg *config.Config, home *workspaces.Home) (map[journal.MindsetID][]workspaces.Grant, error) {
	var writable []string
	for _, m := range cfg.Mindsets {
		for _, dir := range append([]string{m.Workspace}, m.Grants.Folders...) {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				writable = append(writable, resolved)
			}
		}
	}
	folders := map[journal.MindsetID][]workspaces.Grant{}
	for _, m := range cfg.Mindsets {
		for i, dir := range slices.Concat(m.Grants.Folders, m.Grants.ReadOnly) {
			if link := linkWithin(dir, writable); link != "" {
				slog.Warn("a grant is void, since a mindset could have made a link in it: grant the real path", "mindset", m.ID, "link", link)
				continue
			}
			grant, err := home.Grant(dir, i < len(m.Grants.Folders))
			if err != nil {
				return nil, fmt.Errorf("%s: the grants of %s: %w", config.File, m.ID, err)
			}
			folders[journal.MindsetID(m.ID)] = append(folders[journal.MindsetID(m.ID)], grant)
		}
	}
	return folders, nil
}

// linkWithin returns a link on the way to a path that lies in one of the folders, or "".
func linkWithin(path string, folders []string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if !stamp.Of(path).Link() {
			continue
		}
		parent, _ := filepath.EvalSymlinks(filepath.Dir(path))
		if slices.ContainsFunc(folders, func(dir string) bool { return strings.HasPrefix(parent+"/", dir+"/") }) {
			return path
		}
	}
	return ""
}
