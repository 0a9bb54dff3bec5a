package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Editor changes the text of a file. Encoding its tree again would reflow it, so
// each change is spliced into the text, and made to the tree as well: the new
// text must parse to exactly that tree. The first error stops further changes.
type Editor struct {
	file string
	text string
	root *Node
	err  error
}

// Edit returns the text of a file after some changes.
func Edit(file, text string, change func(*Editor)) (string, error) {
	e := &Editor{file: file, text: text}
	if e.root, e.err = ParseYAML(file, text); e.err == nil {
		change(e)
	}
	return e.text, e.err
}

// Root returns the tree as it is now, for reading.
func (e *Editor) Root() *Node { return e.root }

// Fail calls the edit off.
func (e *Editor) Fail(format string, args ...any) {
	if e.err == nil {
		e.err = Fault(e.file, 0, fmt.Sprintf(format, args...))
	}
}

// walk follows keys and indexes as far as they exist, and returns the rest.
// What it finds is shared if an anchor or an alias lies on the way.
func (e *Editor) walk(path []string) (node *Node, rest []string, shared bool) {
	for node, rest = e.root, path; ; rest = rest[1:] {
		shared = shared || node.Anchor != "" || node.Alias != nil
		if len(rest) == 0 {
			return node, nil, shared
		}
		next := node.Get(rest[0])
		if i, err := strconv.Atoi(rest[0]); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
			next = node.Items()[i]
		}
		if next == nil {
			return node, rest, shared
		}
		node = next
	}
}

// Set puts a value at a path, in place of nothing or of a single value.
func (e *Editor) Set(path []string, value *Node) {
	e.apply(path, func(node *Node, missing []string) {
		for _, key := range slices.Backward(missing) {
			value = Mapping().Set(key, value)
		}
		switch {
		case node.Line == 0:
			e.text = terminated(e.text) + block(value, "")
			*node = *value
		case node.Kind == yaml.MappingNode && len(missing) > 0:
			e.extend(node, value)
		case node.Tag == "!!null" || node.Kind == yaml.ScalarNode && len(missing) == 0:
			e.overwrite(node, value)
		default:
			e.Fail("%s is not a single value; change it by hand", strings.Join(path, "."))
		}
	})
}

// Add appends an item to the list at a path, unless it is there.
func (e *Editor) Add(path []string, item *Node) {
	switch list, missing, _ := e.walk(path); {
	case len(missing) > 0 || list.Tag == "!!null":
		e.Set(path, List[string]().Append(item))
	case slices.ContainsFunc(list.Items(), func(n *Node) bool { return same(n, item) }):
	case list.Kind == yaml.SequenceNode:
		e.apply(path, func(*Node, []string) { e.extend(list, List[string]().Append(item)) })
	default:
		e.Set(path, List(list.Value).Append(item))
	}
}

func (e *Editor) apply(path []string, change func(node *Node, missing []string)) {
	node, missing, shared := e.walk(path)
	if shared {
		e.Fail("%s is shared through an anchor; change it by hand", strings.Join(path, "."))
	}
	if e.err != nil {
		return
	}
	change(node, missing)
	got, err := ParseYAML(e.file, e.text)
	if err != nil || !same(got, e.root) {
		e.Fail("%s is laid out in a way that justin cannot edit; change it by hand", strings.Join(path, "."))
		return
	}
	e.root = got
}

func same(a, b *Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, func(a, b *yaml.Node) bool { return same((*Node)(a), (*Node)(b)) })
}

func (e *Editor) overwrite(node, value *Node) {
	start, text := e.offset(node), flow(value)
	end := min(start+len(node.Value), len(e.text))
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		end = quoteEnd(e.text, start)
	} else if node.Value == "" {
		text = " " + text
	}
	e.text = e.text[:start] + text + e.text[end:]
	*node = *value
}

// extend adds the contents of more to the end of a mapping or list.
func (e *Editor) extend(node, more *Node) {
	if node.Style&yaml.FlowStyle == 0 {
		end := e.blockEnd(node)
		e.text = terminated(e.text[:end]) + block(more, strings.Repeat(" ", node.Column-1)) + e.text[end:]
	} else {
		e.extendFlow(node, flow(more))
	}
	node.Content = append(node.Content, more.Content...)
}

func (e *Editor) extendFlow(node *Node, bracketed string) {
	last, closer := e.flowEnd(node)
	comma, gap, at := ",", " ", last
	if len(node.Content) == 0 {
		comma, gap = "", ""
	} else if e.text[last-1] == ',' {
		comma = ""
	}
	if newline := strings.IndexByte(e.text[last:closer], '\n'); newline >= 0 && len(node.Content) > 0 {
		line := e.text[e.lineStart(node.Content[0].Line):]
		gap, at = "\n"+line[:len(line)-len(strings.TrimLeft(line, " \t"))], last+newline
	}
	e.text = e.text[:last] + comma + e.text[last:at] + gap + bracketed[1:len(bracketed)-1] + e.text[at:]
}

func (e *Editor) lineStart(number int) int {
	at := 0
	for line := range strings.Lines(e.text) {
		if number--; number == 0 {
			break
		}
		at += len(line)
	}
	return at
}

// offset turns a node's line and column, which counts characters, into bytes.
func (e *Editor) offset(node *Node) int {
	start := e.lineStart(node.Line)
	line, _, _ := strings.Cut(e.text[start:], "\n")
	characters := []rune(line)
	return start + len(string(characters[:min(node.Column-1, len(characters))]))
}

// blockEnd returns the start of the line after an indented mapping or list.
func (e *Editor) blockEnd(node *Node) int {
	last := node
	for len(last.Content) > 0 && last.Style&yaml.FlowStyle == 0 {
		last = (*Node)(last.Content[len(last.Content)-1])
	}
	at := e.offset(last)
	if last.Style&yaml.FlowStyle != 0 {
		_, at = e.flowEnd(last)
	}
	end := at
	for line := range strings.Lines(e.text[at:]) {
		first, blank := at == end && (at == 0 || e.text[at-1] != '\n'), strings.TrimSpace(line) == ""
		if !first && !blank && len(line)-len(strings.TrimLeft(line, " ]}")) < node.Column {
			break
		}
		at += len(line)
		if first || !blank {
			end = at
		}
	}
	return end
}

// flowEnd returns where the contents of a bracketed node end, and where its
// closing bracket is.
func (e *Editor) flowEnd(node *Node) (last, closer int) {
	depth := 0
	for i := e.offset(node); i < len(e.text); i++ {
		switch c := e.text[i]; {
		case c == ' ' || c == '\t' || c == '\n':
			continue
		case c == '#' && last < i:
			comment, _, _ := strings.Cut(e.text[i:], "\n")
			i += len(comment)
			continue
		case (c == '"' || c == '\'') && last > 0 && strings.IndexByte("[{,:", e.text[last-1]) >= 0:
			i = quoteEnd(e.text, i) - 1
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				return last, i
			}
		}
		last = i + 1
	}
	return len(e.text), len(e.text)
}

// quoteEnd returns the offset after the quoted text that begins at start.
func quoteEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch quote := text[start]; {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// flow writes a node as JSON, which suits a file of either style.
func flow(node *Node) string {
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		for key, value := range node.Pairs() {
			parts = append(parts, flow(key)+": "+flow(value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range node.Items() {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return strconv.Quote(node.Value)
}

// block writes a mapping or a list on indented lines.
func block(node *Node, indent string) string {
	var text strings.Builder
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Items() {
			if item.Kind == yaml.MappingNode {
				text.WriteString(indent + "- " + strings.TrimLeft(block(item, indent+"  "), " "))
			} else {
				text.WriteString(indent + "- " + inline(item) + "\n")
			}
		}
		return text.String()
	}
	for key, value := range node.Pairs() {
		if len(value.Content) > 0 && (value.Kind == yaml.MappingNode || value.Content[0].Kind == yaml.MappingNode) {
			text.WriteString(indent + inline(key) + ":\n" + block(value, indent+"  "))
		} else {
			text.WriteString(indent + inline(key) + ": " + inline(value) + "\n")
		}
	}
	return text.String()
}

// inline is flow, without quotes where the text needs none.
func inline(node *Node) string {
	if plain, _ := yaml.Marshal(node.Value); string(plain) == node.Value+"\n" {
		return node.Value
	}
	return flow(node)
}
