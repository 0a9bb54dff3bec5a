package workspaces

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"justin/internal/stamp"
)

// guard refuses a real path that is, holds or lies in the home's own files.
func (h *Home) guard(abs string) error {
	if _, ok := within(abs, h.dir); ok {
		return fmt.Errorf("%s holds justin's home, with its secrets and journal", abs)
	}
	rel, _ := within(h.dir, abs)
	top, _, _ := strings.Cut(strings.ToLower(rel), "/")
	for _, name := range []string{".env", configFile, "state", ".git"} {
		own := filepath.Join(h.dir, name)
		if name == top {
			return fmt.Errorf("%s is justin's own", abs)
		}
		if !stamp.Of(own).Link() { // as into a repository of dotfiles
			continue
		}
		target, _ := filepath.EvalSymlinks(own)
		_, holds := within(abs, target)
		if _, inside := within(target, abs); holds || inside {
			return fmt.Errorf("%s would lay open justin's own %s, which is a link to %s", abs, name, target)
		}
	}
	return nil
}

// within returns the path of abs from dir, if it is dir or below it.
func within(dir, abs string) (string, bool) {
	rel, err := filepath.Rel(dir, abs)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return rel, true
}

// realPath makes name absolute and resolves the links in as much of it as can be
// reached. The rest may be missing, or a command may have closed or replaced it.
func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if err == nil || abs == "/" {
		return resolved, err
	}
	parent, err := realPath(path.Dir(abs))
	return path.Join(parent, path.Base(abs)), err
}

// encloses reports whether inner lies below dir.
func encloses(dir, inner string) bool { return dir != inner && liesIn(dir, inner) }

// liesIn reports whether abs is dir or below it, also where case does not count.
func liesIn(dir, abs string) bool {
	_, ok := within(strings.ToLower(dir), strings.ToLower(abs))
	return ok
}
