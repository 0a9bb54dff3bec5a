package grants

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/config"
	"justin/internal/journal"
	"justin/workspaces"
)

// Folders returns each mindset's granted folders by their real paths. It leaves out one
// that is reached through a link which a mindset could have made, or else a harmless
// folder could be asked for, and then swapped for a link to any other.
func Folders(cfg *config.Config, home *workspaces.Home) (map[journal.MindsetID][]workspaces.Grant, error) {
	writable := writableFolders(cfg)
	folders := map[journal.MindsetID][]workspaces.Grant{}
	for _, m := range cfg.Mindsets {
		for i, dir := range slices.Concat(m.Grants.Folders, m.Grants.ReadOnly) {
			grant, err := home.Grant(dir, i < len(m.Grants.Folders))
			if meant, exposed := pin(dir, writable); exposed && grant.Path != meant {
				slog.Warn("a grant is void, since a mindset could have redirected it: grant its real path", "mindset", m.ID, "folder", dir)
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("%s: the grants of %s: %w", config.File, m.ID, err)
			}
			folders[journal.MindsetID(m.ID)] = append(folders[journal.MindsetID(m.ID)], grant)
		}
	}
	return folders, nil
}

// SSHKeys returns a mindset's keys, without any that a mindset could have swapped for a link.
func SSHKeys(cfg *config.Config, mindset string) []string {
	return slices.DeleteFunc(slices.Clone(of(cfg, mindset).SSHKeys), func(key string) bool {
		resolved, _ := filepath.EvalSymlinks(key)
		meant, exposed := pin(key, writableFolders(cfg))
		return exposed && resolved != meant
	})
}

func writableFolders(cfg *config.Config) (writable []string) {
	for _, m := range cfg.Mindsets {
		for _, dir := range append([]string{m.Workspace}, m.Grants.Folders...) {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				writable = append(writable, resolved)
			}
		}
	}
	return writable
}

// pin resolves a path's links only as far as the first writable folder around it, and reports whether there is one.
func pin(path string, writable []string) (pinned string, exposed bool) {
	for dir, rest := path, ""; dir != filepath.Dir(dir); {
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
		resolved, _ := filepath.EvalSymlinks(dir)
		if slices.ContainsFunc(writable, func(w string) bool { return strings.HasPrefix(resolved+"/", w+"/") }) {
			pinned, exposed = filepath.Join(resolved, rest), true
		}
	}
	return pinned, exposed
}
