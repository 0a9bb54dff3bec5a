package openclaw

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// node is a JSON value that keeps the order of its keys and the digits of its
// numbers. Nil is an absent value, on which every method is safe.
type node struct {
	kind   kind
	value  string
	keys   []string
	fields map[string]*node
	items  []*node
}

type kind int

const (
	stringKind  kind = iota
	literalKind      // a number or a boolean
	objectKind
	listKind
)

func object() *node         { return &node{kind: objectKind, fields: map[string]*node{}} }
func flag(value bool) *node { return &node{kind: literalKind, value: fmt.Sprint(value)} }

// text returns a string, or nothing in place of an empty one.
func text(value string) *node {
	if value == "" {
		return nil
	}
	return &node{kind: stringKind, value: value}
}

func list[T ~string](values ...T) *node {
	n := &node{kind: listKind}
	for _, value := range values {
		n.items = append(n.items, &node{kind: stringKind, value: string(value)})
	}
	return n
}

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

func (n *node) get(path ...string) *node {
	for _, key := range path {
		if n == nil {
			break
		}
		n = n.fields[key]
	}
	return n
}

// text returns the string or literal at a path, or "".
func (n *node) text(path ...string) string {
	if n = n.get(path...); n == nil {
		return ""
	}
	return n.value
}

// list returns a list's items. Any other value counts as a list of one.
func (n *node) list() []*node {
	switch {
	case n == nil:
		return nil
	case n.kind == listKind:
		return n.items
	}
	return []*node{n}
}

func (n *node) texts() []string {
	var texts []string
	for _, item := range n.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// entries yields an object's members, which may be changed meanwhile.
func (n *node) entries() iter.Seq2[string, *node] {
	return func(yield func(string, *node) bool) {
		if n == nil {
			return
		}
		for _, key := range slices.Clone(n.keys) {
			if value := n.fields[key]; value != nil && !yield(key, value) {
				return
			}
		}
	}
}

func (n *node) empty() bool { return n == nil || n.value == "" && len(n.keys)+len(n.items) == 0 }

// set stores a value in an object, or removes the key if there is no value.
func (n *node) set(key string, value *node) *node {
	switch {
	case !n.is(objectKind):
	case value == nil:
		n.take(key)
	default:
		if n.fields[key] == nil {
			n.keys = append(n.keys, key)
		}
		n.fields[key] = value
	}
	return n
}

// take removes a key and returns its value.
func (n *node) take(key string) *node {
	value := n.get(key)
	if value != nil {
		delete(n.fields, key)
		n.keys = slices.DeleteFunc(n.keys, func(k string) bool { return k == key })
	}
	return value
}

// section returns the object at a path, which it makes if need be.
func (n *node) section(path ...string) *node {
	for _, key := range path {
		if !n.get(key).is(objectKind) {
			n.set(key, object())
		}
		n = n.get(key)
	}
	return n
}

// add puts a string in the list under a key, unless it is there.
func (n *node) add(key, value string) {
	if values := n.get(key).texts(); !slices.Contains(values, value) {
		n.set(key, list(append(values, value)...))
	}
}

// merge lays over on top of base as $include does: lists are joined.
func merge(base, over *node) *node {
	switch {
	case base.is(listKind) && over.is(listKind):
		base.items = append(base.items, over.items...)
	case base.is(objectKind) && over.is(objectKind):
		for key, value := range over.entries() {
			base.set(key, merge(base.get(key), value))
		}
	default:
		return over
	}
	return base
}

// spot is where a node is in its tree.
type spot struct {
	*node
	parent *spot
	key    string // empty for a list's item
	path   string // as in a [config.Problem]
}

// walk visits every node below n, children first.
func (n *node) walk(visit func(*spot)) {
	if n != nil {
		(&spot{node: n}).descend(visit)
	}
}

func (s *spot) descend(visit func(*spot)) {
	enter := func(child *spot) {
		child.descend(visit)
		visit(child)
	}
	for key, value := range s.entries() {
		enter(&spot{value, s, key, strings.TrimPrefix(s.path+"."+key, ".")})
	}
	for i, item := range slices.Clone(s.items) {
		enter(&spot{item, s, "", fmt.Sprintf("%s[%d]", s.path, i)})
	}
}

func (s *spot) remove() {
	s.parent.take(s.key)
	s.parent.items = slices.DeleteFunc(s.parent.items, func(n *node) bool { return n == s.node })
}

func (n *node) yaml() *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.value}
	switch n.kind {
	case objectKind:
		out.Kind = yaml.MappingNode
		for key, value := range n.entries() {
			out.Content = append(out.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value.yaml())
		}
	case listKind:
		out.Kind, out.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range n.items {
			out.Content = append(out.Content, item.yaml())
			if item.is(objectKind) {
				out.Style = 0
			}
		}
	case stringKind:
		// The encoder misindents a block of text that begins with white space.
		out.Tag = "!!str"
		if strings.TrimLeft(n.value, " \t\n") != n.value {
			out.Style = yaml.DoubleQuotedStyle
		}
	}
	return out
}
