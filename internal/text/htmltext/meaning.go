package htmltext

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// spellOut adds text for what an element says by its look alone, which the library would drop.
func spellOut(n *html.Node) {
	switch kind := strings.ToLower(attribute(n, "type")); {
	case n.DataAtom == atom.Sup, n.DataAtom == atom.Sub: // 15<sup>99</sup> is not 1599
		enclose(n, "<"+n.Data+">", "</"+n.Data+">")
	case n.DataAtom == atom.Input && (kind == "checkbox" || kind == "radio"):
		box := "[ ] "
		if has(n, "checked") {
			box = "[x] "
		}
		replace(n, box)
	case n.DataAtom == atom.Svg: // the others are clutter
		replace(n, attribute(n, "aria-label"))
	case n.Namespace == "math":
		spellOutMath(n)
	}
	if struck(n) && n.DataAtom != atom.Del && hasText(n) {
		enclose(n, "~~", "~~")
	}
	if hidden(n) && hasText(n) { // it is kept, as tabs and folded answers are hidden until a script runs
		enclose(n, "<hidden>", "</hidden>")
	}
}

func spellOutMath(n *html.Node) {
	parts := strings.Split(notation(n.Data), "#")
	if len(parts) == 1 {
		return
	}
	first, between, last := parts[0], parts[1:len(parts)-1], parts[len(parts)-1]
	for i, operand := range elements(n) {
		if i > 0 && len(between) > 0 {
			n.InsertBefore(textNode(between[min(i, len(between))-1]), operand)
		}
	}
	enclose(n, first, last)
}

// notation gives a MathML element as TeX would, with # for each operand.
func notation(element string) string {
	switch element {
	case "mfrac":
		return `\frac{#}{#}`
	case "msqrt":
		return `\sqrt{#}`
	case "mroot":
		return "{#}^{1/{#}}"
	case "msup", "mover":
		return "{#}^{#}"
	case "msub", "munder":
		return "{#}_{#}"
	case "msubsup", "munderover":
		return "{#}_{#}^{#}"
	case "mfenced", "mtr":
		return "(#, #)"
	default:
		return ""
	}
}

func hidden(n *html.Node) bool {
	return has(n, "hidden") || n.DataAtom == atom.Dialog && !has(n, "open") ||
		styled(n, "display", "none") || styled(n, "visibility", "hidden")
}

func struck(n *html.Node) bool {
	return styled(n, "text-decoration", "line-through") || styled(n, "text-decoration-line", "line-through")
}

// styled reports whether an element's own style gives a property a value.
func styled(n *html.Node, property, value string) (is bool) {
	for declaration := range strings.SplitSeq(strings.ToLower(attribute(n, "style")), ";") {
		if name, values, _ := strings.Cut(declaration, ":"); strings.TrimSpace(name) == property {
			is = strings.Contains(values, value)
		}
	}
	return is
}

// enclose puts marks around an element's content, or around each part of one that can hold no text.
func enclose(n *html.Node, before, after string) {
	switch n.DataAtom {
	case atom.Table, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Ul, atom.Ol:
		for _, part := range elements(n) {
			enclose(part, before, after)
		}
	default:
		n.InsertBefore(textNode(before), n.FirstChild)
		n.AppendChild(textNode(after))
	}
}

// replace makes an element a span of text. The library would join bare text to its neighbours by copying.
func replace(n *html.Node, text string) {
	n.DataAtom, n.Data, n.Attr, n.FirstChild, n.LastChild = atom.Span, "span", nil, nil, nil
	n.AppendChild(textNode(text))
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func elements(parent *html.Node) []*html.Node {
	return slices.DeleteFunc(slices.Collect(parent.ChildNodes()), func(n *html.Node) bool { return n.Type != html.ElementNode })
}

func hasText(parent *html.Node) bool {
	for n := range parent.Descendants() {
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" {
			return true
		}
	}
	return false
}

func has(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}
