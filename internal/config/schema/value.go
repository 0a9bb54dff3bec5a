// Package schema reads typed values from a settings file, and finds all that is
// wrong with it in one pass. The code that reads a section is also its schema:
// a key that nothing asks for is a mistake.
package schema

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"justin/internal/text/document"
)

// Reader collects what reading one file finds out.
type Reader struct {
	File      string
	Variables map[string]string // for ${NAME}
	// Synonyms gives, for "kind=choice", the choice that it means. A value's kind
	// is the key that holds it, unless [Value.As] says otherwise.
	Synonyms map[string]string
	// Foreign reports whether OpenClaw knows a key in a kind of section, though nothing reads it.
	Foreign func(kind, key string) bool

	Faults, Warnings []document.Problem
	Secrets          []string

	reported map[finding]bool
	asked    map[*document.Node]*section
	heeded   []string // paths
}

// Read gives the root of a document to read, and then checks for keys that were not asked for.
func (r *Reader) Read(node *document.Node, read func(root Value)) {
	r.reported, r.asked = map[finding]bool{}, map[*document.Node]*section{}
	root := Value{r: r}.child(node, "", "root")
	root.checkRepeats(node)
	if root.mapping() || !root.IsSet() {
		read(root)
	}
	r.checkKeys()
	byPlace := func(a, b document.Problem) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Key, b.Key)) }
	slices.SortStableFunc(r.Faults, byPlace)
	slices.SortStableFunc(r.Warnings, byPlace)
}

// section is a mapping, with the keys that were looked for in it.
type section struct {
	Value
	keys []string
}

// Value is a place in the file, which may be empty. Reading it wrongly records
// a fault and gives a default, so that one pass finds every fault.
type Value struct {
	r     *Reader
	node  *document.Node // nil when absent or null
	path  string
	kind  string // as in [Reader]
	line  int    // of the Value, or else of its nearest parent
	under *Value // what it inherits from
}

// IsSet reports whether there is a value, of its own or inherited.
func (v Value) IsSet() bool { return v.top().node != nil }

// IsScalar reports whether it is a single value.
func (v Value) IsScalar() bool { return v.IsSet() && v.top().node.Kind == yaml.ScalarNode }

// IsMapping reports whether it is a section.
func (v Value) IsMapping() bool { return v.top().node.IsMapping() }

// IsFlag reports whether it is written as true or false.
func (v Value) IsFlag() bool { return v.IsSet() && v.top().node.Tag == "!!bool" }

// Line returns where it is in the file.
func (v Value) Line() int { return v.line }

// As returns v as another kind of section.
func (v Value) As(kind string) Value {
	v.kind = kind
	return v
}

// With returns v's place as if it held another node.
func (v Value) With(node *document.Node) Value { return v.child(node, v.path, v.kind) }

// Under returns a section that holds just v, under a key.
func (v Value) Under(key string) Value {
	v.node = document.Mapping().Set(key, v.node)
	return v
}

// Layers returns v and all that it inherits from, each on its own, the most general first.
func (v Value) Layers() (layers []Value) {
	if v.under != nil {
		layers = v.under.Layers()
	}
	v.under = nil
	return append(layers, v)
}

// top returns the value that is in force: v itself, or what it inherits.
func (v Value) top() Value {
	if v.node == nil && v.under != nil {
		if inherited := v.under.top(); inherited.node != nil {
			return inherited
		}
	}
	return v
}

// Or makes v inherit from base, key by key.
func (v Value) Or(base Value) Value {
	if v.under != nil {
		base = v.under.Or(base)
	}
	v.under = &base
	return v
}

// OrVariable lets an environment variable stand in for a value that is not set.
func (v Value) OrVariable(name string) Value {
	if v.r.Variables[name] == "" {
		return v
	}
	return v.Or(v.child(document.String("${"+name+"}"), name, v.kind))
}

func (v Value) child(node *document.Node, path, kind string) Value {
	c := Value{r: v.r, path: path, kind: kind, line: v.line}
	if node == nil {
		return c
	}
	c.line = node.Line
	if node.Alias != nil {
		node = (*document.Node)(node.Alias)
	}
	if node.Tag != "!!null" {
		c.node = node
	}
	return c
}

func (v Value) pathTo(key string) string {
	if v.path == "" {
		return key
	}
	return v.path + "." + key
}

// Get returns the value of a key.
func (v Value) Get(key string) Value {
	found := v.child(v.lookup(key), v.pathTo(key), key)
	if v.under != nil {
		return found.Or(v.under.Get(key))
	}
	return found
}

// Peek returns the value at a path without asking for it, so no section's keys are checked on its account.
func (v Value) Peek(path ...string) Value {
	for _, key := range path {
		found := v.child(v.node.Get(key), v.pathTo(key), key)
		if v.under != nil {
			found = found.Or(v.under.Peek(key))
		}
		v = found
	}
	return v
}

// Heed warns of what a value from [Value.Peek] does. The key that holds it then counts as read.
func (v Value) Heed(format string, args ...any) {
	v.r.heeded = append(v.r.heeded, v.top().path+".")
	v.Warn(format, args...)
}

func (v Value) lookup(key string) *document.Node {
	if !v.mapping() {
		return nil
	}
	s := v.r.asked[v.node]
	if s == nil {
		s = &section{Value: v}
		s.under = nil
		v.r.asked[v.node] = s
	}
	if !slices.Contains(s.keys, key) {
		s.keys = append(s.keys, key)
	}
	return v.node.Get(key)
}

func (v Value) mapping() bool {
	if v.node != nil && v.node.Kind != yaml.MappingNode {
		if strings.Contains(v.node.Value, ":\u00a0") {
			v.Fail("replace the non-breaking space after the colon, which came with pasted text")
		}
		v.Fail(`expected settings here, each as "key: value"`)
		return false
	}
	return v.node != nil
}

// Entries yields a mapping whose keys the owner chooses, in the file's order.
func (v Value) Entries() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v = v.top(); !v.mapping() {
			return
		}
		for key, node := range v.node.Pairs() {
			entry := v.child(node, v.pathTo(key.Value), v.kind)
			entry.line = key.Line
			if !yield(entry.expand(key.Value), entry) {
				return
			}
		}
	}
}

// Items returns a list's members. A single value counts as a list of one.
func (v Value) Items() []Value {
	if v = v.top(); v.node == nil {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		v.under = nil
		return []Value{v}
	}
	items := make([]Value, len(v.node.Content))
	for i, node := range v.node.Items() {
		items[i] = v.child(node, fmt.Sprintf("%s[%d]", v.path, i), v.kind)
	}
	return items
}

// Off reports whether a section is switched off. The rest of it is then not
// checked, so that it may refer to variables that are not set.
func (v Value) Off() bool {
	off := !v.Get("enabled").Flag(true)
	if off {
		v.Skip()
	}
	return off
}

// Skip leaves a section's keys unchecked.
func (v Value) Skip() { delete(v.r.asked, v.node) }

// Fail records a fault.
func (v Value) Fail(format string, args ...any) {
	v.report(&v.r.Faults, false, fmt.Sprintf(format, args...))
}

// Warn records a warning.
func (v Value) Warn(format string, args ...any) {
	v.report(&v.r.Warnings, false, fmt.Sprintf(format, args...))
}

// Ignore warns of a setting that has no effect.
func (v Value) Ignore(format string, args ...any) {
	v.report(&v.r.Warnings, true, fmt.Sprintf(format, args...))
}

// report keeps a place's first fault and first warning, as others follow from them.
func (v Value) report(to *[]document.Problem, inert bool, text string) {
	v = v.top()
	if at := (finding{to, v.line, v.path}); !v.r.reported[at] {
		v.r.reported[at] = true
		*to = append(*to, document.Problem{File: v.r.File, Line: v.line, Key: v.path, Text: text, Inert: inert})
	}
}

type finding struct {
	in   *[]document.Problem
	line int
	key  string
}

// checkKeys reports every key that nothing looked for.
func (r *Reader) checkKeys() {
	for node, s := range r.asked {
		for key := range node.Pairs() {
			if slices.Contains(s.keys, key.Value) {
				continue
			}
			// What follows a colon may be a secret that lacks a space before it.
			name, _, joined := strings.Cut(key.Value, ":")
			at := s.child(key, s.pathTo(name), "")
			switch {
			case slices.ContainsFunc(r.heeded, func(path string) bool { return strings.HasPrefix(path, at.path+".") }):
			case joined:
				at.Fail("put a space after the colon")
			case strings.HasPrefix(name, "//"):
				at.Fail("a comment begins with #, not //")
			case name == "$include" || name == "<<":
				at.Fail("not supported; write the settings here")
			case r.Foreign(s.kind, name):
				at.Ignore("an OpenClaw setting that justin has no use for; it is ignored")
			default:
				at.report(&r.Faults, true, "unknown key; "+Suggest(name, s.keys))
			}
		}
	}
}

// checkRepeats reports keys that occur twice, of which one would be lost.
func (v Value) checkRepeats(node *document.Node) {
	first := map[string]int{}
	for key := range node.Pairs() {
		if line, seen := first[key.Value]; seen {
			v.child(key, key.Value, "").Fail("already set on line %d; merge the two", line)
		}
		first[key.Value] = key.Line
	}
	for _, child := range node.Content {
		v.checkRepeats((*document.Node)(child))
	}
}
