// Package paths says where a path leads, and what it lies in.
package paths

import (
	"path/filepath"
	"slices"
	"strings"
)

// Real resolves the links in as much of a path as can be reached. The rest may
// be missing, or a command may have closed or replaced it.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// Rel returns the way from dir to a path, if that is dir or below it. It goes by the names alone.
func Rel(dir, path string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return rel, true
}

// Holds reports whether a path is dir or below it, as [Rel] does.
func Holds(dir, path string) bool {
	_, inside := Rel(dir, path)
	return inside
}

// LiesIn is [Holds], also where case does not count.
func LiesIn(dir, path string) bool { return Holds(strings.ToLower(dir), strings.ToLower(path)) }

// Encloses is [LiesIn] for a path other than dir itself.
func Encloses(dir, path string) bool { return dir != path && LiesIn(dir, path) }

// AnyHolds reports whether one of dirs [Holds] a path.
func AnyHolds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Holds(dir, path) })
}
