package grants

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"justin/internal/journal"
	"justin/workspaces"
)

// Folders returns each mindset's granted folders by their real paths. It leaves out one
// that is reached through a link which a mindset could have made, or else a harmless
// folder could be asked for, and then swapped for a link to any other.
func (s Settings) Folders(home *workspaces.Home) (map[journal.MindsetID][]workspaces.Grant, error) {
	writable := s.writableFolders()
	folders := map[journal.MindsetID][]workspaces.Grant{}
	for id, set := range s.Mindsets {
		for i, dir := range slices.Concat(set.Folders, set.ReadOnly) {
			grant, err := home.Grant(dir, i < len(set.Folders))
			if meant, exposed := pin(dir, writable); exposed && grant.Path != meant {
				slog.Warn("a grant is void, since a mindset could have redirected it: grant its real path", "mindset", id, "folder", dir)
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("justin.yaml: the grants of %s: %w", id, err)
			}
			folders[journal.MindsetID(id)] = append(folders[journal.MindsetID(id)], grant)
		}
	}
	return folders, nil
}

// SSHKeys returns a mindset's keys, without any that a mindset could have swapped for a link.
func (s Settings) SSHKeys(mindset string) []string {
	return slices.DeleteFunc(slices.Clone(s.Mindsets[mindset].SSHKeys), func(key string) bool {
		resolved, _ := filepath.EvalSymlinks(key)
		meant, exposed := pin(key, s.writableFolders())
		return exposed && resolved != meant
	})
}

func (s Settings) writableFolders() (writable []string) {
	dirs := slices.Clone(s.Workspaces)
	for _, set := range s.Mindsets {
		dirs = append(dirs, set.Folders...)
	}
	for _, dir := range dirs {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			writable = append(writable, resolved)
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
