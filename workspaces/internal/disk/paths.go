package disk

import (
	"path"
	"path/filepath"
	"strings"
)

// Within returns the path of abs from dir, if it is dir or below it.
func Within(dir, abs string) (string, bool) {
	rel, err := filepath.Rel(dir, abs)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return rel, true
}

// RealPath makes name absolute and resolves the links in as much of it as can be
// reached. The rest may be missing, or a command may have closed or replaced it.
func RealPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if err == nil || abs == "/" {
		return resolved, err
	}
	parent, err := RealPath(path.Dir(abs))
	return path.Join(parent, path.Base(abs)), err
}

// Encloses reports whether inner lies below dir.
func Encloses(dir, inner string) bool { return dir != inner && LiesIn(dir, inner) }

// LiesIn reports whether abs is dir or below it, also where case does not count.
func LiesIn(dir, abs string) bool {
	_, ok := Within(strings.ToLower(dir), strings.ToLower(abs))
	return ok
}
