package openclaw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/titanous/json5"

	"justin/internal/config"
)

const (
	maxNesting      = 40
	maxIncludeDepth = 10
	maxIncludes     = 1000
)

// numberedKey lets a map remember the order in which its keys were decoded.
type numberedKey struct {
	name   string
	serial int64
}

var keysDecoded atomic.Int64

func (k *numberedKey) UnmarshalText(name []byte) error {
	*k = numberedKey{string(name), keysDecoded.Add(1)}
	return nil
}

func readJSON5(file string) (*node, error) {
	source, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	n, err := parseJSON5(source)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		line := 1 + strings.Count(source[:min(int(syntax.Offset), len(source))], "\n")
		return nil, fmt.Errorf("%s:%d: not valid JSON5 (%w); correct it and import again", file, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return n, nil
}

func parseJSON5(source string) (*node, error) {
	var raw json5.RawMessage
	if err := json5.Unmarshal([]byte(source+"\n"), &raw); err != nil {
		return nil, err
	}
	return decode(raw, 0)
}

func decode(raw []byte, depth int) (n *node, err error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("nested more than %d deep", maxNesting)
	}
	child := func(raw []byte) *node {
		var value *node
		if err == nil {
			value, err = decode(raw, depth+1)
		}
		return value
	}
	switch raw = bytes.TrimSpace(raw); {
	case len(raw) == 0 || string(raw) == "null":
	case raw[0] == '{':
		var members map[numberedKey]json5.RawMessage
		n, err = object(), json5.Unmarshal(raw, &members)
		for _, key := range slices.SortedFunc(maps.Keys(members), func(a, b numberedKey) int { return cmp.Compare(a.serial, b.serial) }) {
			n.set(key.name, child(members[key]))
		}
	case raw[0] == '[':
		var items []json5.RawMessage
		n, err = list[string](), json5.Unmarshal(raw, &items)
		for _, item := range items {
			if value := child(item); value != nil {
				n.items = append(n.items, value)
			}
		}
	case raw[0] == '"' || raw[0] == '\'':
		n = &node{kind: stringKind}
		err = json5.Unmarshal(raw, &n.value)
	default:
		n = &node{kind: literalKind, value: string(raw)}
	}
	return n, err
}

// includer reads a configuration with all that it includes.
type includer struct {
	roots []string // the folders that may be included from
	count int
}

func (in *includer) read(file string, depth int) (*node, error) {
	in.count++
	if depth > maxIncludeDepth || in.count > maxIncludes {
		return nil, fmt.Errorf("%s: $include goes in a circle, over %d deep or through over %d files", file, maxIncludeDepth, maxIncludes)
	}
	n, err := readJSON5(file)
	if err != nil {
		return nil, err
	}
	top := object().set("", n)
	top.walk(func(s *spot) {
		if err == nil && s.get("$include") != nil {
			err = in.expand(s.node, filepath.Dir(file), depth)
		}
	})
	return n, err
}

func (in *includer) expand(n *node, dir string, depth int) error {
	var merged *node
	for _, name := range n.take("$include").texts() {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		file, err := filepath.EvalSymlinks(name)
		if err != nil {
			return fmt.Errorf("$include: %w", err)
		}
		if !slices.ContainsFunc(in.roots, func(root string) bool { return config.Within(file, root) }) {
			return fmt.Errorf("$include: %s is outside the configuration's folder; name its folder in OPENCLAW_INCLUDE_ROOTS", name)
		}
		included, err := in.read(file, depth+1)
		if err != nil {
			return err
		}
		merged = merge(merged, included)
	}
	if !n.empty() {
		merged = merge(merged, n)
	}
	if merged != nil {
		*n = *merged
	}
	return nil
}
