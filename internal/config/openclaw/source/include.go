// Package source reads OpenClaw's configuration and databases, and never writes beside them.
package source

import (
	"fmt"
	"path/filepath"
	"slices"

	"justin/internal/paths"
	"justin/internal/text/document"
)

const (
	maxIncludeDepth = 10
	maxIncludes     = 1000
)

// ReadConfiguration reads a file with all that it includes from the roots, whose links must be resolved.
func ReadConfiguration(file string, roots []string) (*document.Node, error) {
	return (&includer{roots: roots}).read(file, 0)
}

type includer struct {
	roots []string // the folders that may be included from
	count int
}

func (in *includer) read(file string, depth int) (*document.Node, error) {
	in.count++
	if depth > maxIncludeDepth || in.count > maxIncludes {
		return nil, fmt.Errorf("%s: $include goes in a circle, over %d deep or through over %d files", file, maxIncludeDepth, maxIncludes)
	}
	n, err := document.ReadJSON5(file)
	if err != nil {
		return nil, err
	}
	top := document.Mapping().Set("", n)
	top.Walk(func(s *document.Place) {
		if err == nil && s.Get("$include") != nil {
			err = in.expand(s.Node, filepath.Dir(file), depth)
		}
	})
	return n, err
}

func (in *includer) expand(n *document.Node, dir string, depth int) error {
	var merged *document.Node
	for _, name := range n.Take("$include").Texts() {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		file, err := filepath.EvalSymlinks(name)
		if err != nil {
			return fmt.Errorf("$include: %w", err)
		}
		if !slices.ContainsFunc(in.roots, func(root string) bool { return paths.Holds(root, file) }) {
			return fmt.Errorf("$include: %s is outside the configuration's folder; name its folder in OPENCLAW_INCLUDE_ROOTS", name)
		}
		included, err := in.read(file, depth+1)
		if err != nil {
			return err
		}
		merged = document.Merge(merged, included)
	}
	if !n.Empty() {
		merged = document.Merge(merged, n)
	}
	if merged != nil {
		*n = *merged
	}
	return nil
}
