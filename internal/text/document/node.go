// Package document is the tree of a settings file in YAML or JSON5: it parses
// one, changes it, and writes it out afresh or edits its text in place.
package document

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Node is a value that keeps the order of its keys and the digits of its
// numbers. Nil is an absent value, which every reading method accepts.
type Node yaml.Node

// Mapping returns an empty mapping.
func Mapping() *Node { return &Node{Kind: yaml.MappingNode} }

// Literal returns a number or a boolean.
func Literal(text string) *Node { return &Node{Kind: yaml.ScalarNode, Value: text} }

// String returns a string.
func String(text string) *Node { return &Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text} }

// Text returns a string, or nothing in place of an empty one.
func Text(text string) *Node {
	if text == "" {
		return nil
	}
	return String(text)
}

// List returns a list of strings.
func List[T ~string](texts ...T) *Node {
	list := &Node{Kind: yaml.SequenceNode}
	for _, text := range texts {
		list.Append(String(string(text)))
	}
	return list
}

// IsMapping reports whether n has keys and values.
func (n *Node) IsMapping() bool { return n != nil && n.Kind == yaml.MappingNode }

// IsList reports whether n has items.
func (n *Node) IsList() bool { return n != nil && n.Kind == yaml.SequenceNode }

// IsString reports whether n is a string.
func (n *Node) IsString() bool { return n != nil && n.Tag == "!!str" }

// Empty reports whether n has neither text nor members.
func (n *Node) Empty() bool {
	return n == nil || n.Tag == "!!null" || n.Value == "" && len(n.Content) == 0
}

// index returns where a key is in a mapping's content, or -1.
func (n *Node) index(key string) int {
	for i := 0; n.IsMapping() && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// Get returns the value at a path of keys.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return nil
		}
		n = (*Node)(n.Content[i+1])
	}
	return n
}

// Text returns the string or literal at a path, or "".
func (n *Node) Text(path ...string) string {
	if n = n.Get(path...); n == nil {
		return ""
	}
	return n.Value
}

// Items returns a list's items. Any other value counts as a list of one.
func (n *Node) Items() (items []*Node) {
	if n.IsList() {
		for _, item := range n.Content {
			items = append(items, (*Node)(item))
		}
	} else if n != nil {
		items = append(items, n)
	}
	return items
}

// Texts returns the text of each item.
func (n *Node) Texts() (texts []string) {
	for _, item := range n.Items() {
		texts = append(texts, item.Value)
	}
	return texts
}

// Pairs yields the keys and values that a mapping has now. It may be changed meanwhile.
func (n *Node) Pairs() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		if !n.IsMapping() {
			return
		}
		for pair := range slices.Chunk(slices.Clone(n.Content), 2) {
			if !yield((*Node)(pair[0]), (*Node)(pair[1])) {
				return
			}
		}
	}
}

// Entries is [Node.Pairs] with the keys as text.
func (n *Node) Entries() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		n.Pairs()(func(key, value *Node) bool { return yield(key.Value, value) })
	}
}

// Append adds to a list, or keys and values to a mapping. It returns n.
func (n *Node) Append(nodes ...*Node) *Node {
	for _, node := range nodes {
		n.Content = append(n.Content, (*yaml.Node)(node))
	}
	return n
}

// Set stores a value in a mapping, or removes the key if it is nil. It returns n.
func (n *Node) Set(key string, value *Node) *Node {
	switch i := n.index(key); {
	case i >= 0 && value == nil:
		n.Content = slices.Delete(n.Content, i, i+2)
	case i >= 0:
		n.Content[i+1] = (*yaml.Node)(value)
	case value != nil && n.IsMapping():
		n.Append(String(key), value)
	}
	return n
}

// Take removes a key and returns its value.
func (n *Node) Take(key string) *Node {
	defer n.Set(key, nil)
	return n.Get(key)
}

// Section returns the mapping at a path, which it makes if need be.
func (n *Node) Section(path ...string) *Node {
	for _, key := range path {
		if !n.Get(key).IsMapping() {
			n.Set(key, Mapping())
		}
		n = n.Get(key)
	}
	return n
}

// Add puts a string in the list under a key, unless it is there.
func (n *Node) Add(key, text string) {
	if texts := n.Get(key).Texts(); !slices.Contains(texts, text) {
		n.Set(key, List(append(texts, text)...))
	}
}

// Merge lays over on top of base, key by key. Lists are joined.
func Merge(base, over *Node) *Node {
	switch {
	case base.IsList() && over.IsList():
		return base.Append(over.Items()...)
	case base.IsMapping() && over.IsMapping():
		for key, value := range over.Entries() {
			base.Set(key, Merge(base.Get(key), value))
		}
		return base
	}
	return over
}

// Place is where a node is in its tree.
type Place struct {
	*Node
	Parent *Place
	Key    string // empty for a list's item
	Path   string // as in a [Problem]
}

// Walk visits every node below n, children first.
func (n *Node) Walk(visit func(*Place)) { (&Place{Node: n}).descend(visit) }

func (p *Place) descend(visit func(*Place)) {
	enter := func(child *Place) {
		child.descend(visit)
		visit(child)
	}
	for key, value := range p.Entries() {
		enter(&Place{value, p, key, strings.TrimPrefix(p.Path+"."+key, ".")})
	}
	if p.IsList() {
		for i, item := range p.Items() {
			enter(&Place{item, p, "", fmt.Sprintf("%s[%d]", p.Path, i)})
		}
	}
}

// Remove takes the node out of its parent.
func (p *Place) Remove() {
	p.Parent.Take(p.Key)
	p.Parent.Content = slices.DeleteFunc(p.Parent.Content, func(n *yaml.Node) bool { return (*Node)(n) == p.Node })
}

// YAML writes the tree out, with each list of plain values on one line.
func (n *Node) YAML() (string, error) {
	n.Walk(func(p *Place) {
		switch p.Style = 0; {
		case p.IsList() && !slices.ContainsFunc(p.Items(), (*Node).IsMapping):
			p.Style = yaml.FlowStyle
		case strings.TrimLeft(p.Value, " \t\n") != p.Value: // the encoder would misindent it as a block
			p.Style = yaml.DoubleQuotedStyle
		}
	})
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode((*yaml.Node)(n)), encoder.Close())
	return out.String(), err
}
