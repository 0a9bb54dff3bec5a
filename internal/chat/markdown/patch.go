package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"justin/internal/lazy"
)

// A patcher copies a piece for a service that reads markdown, changing only
// what the service would not show.
type patcher struct {
	renderer
	out  strings.Builder
	done int // how much of the source has been copied or replaced
}

func (p piece) patch(d Dialect) string {
	w := patcher{renderer: renderer{p, d}}
	w.replace(0, p.hidden, p.lead)
	w.visit(p.root)
	w.replace(len(p.source), len(p.source), "")
	if message := w.out.String(); strings.Trim(message, "> \n") != "" || p.hidden == 0 {
		return message
	}
	return ""
}

func (w *patcher) replace(start, end int, with string) {
	if start < w.done {
		return
	}
	kept := string(w.source[w.done:start])
	if strings.Count(kept, ticks)%2 == 1 {
		kept = defuse(kept)
	}
	w.out.WriteString(kept)
	w.out.WriteString(with)
	w.done = end
}

func (w *patcher) visit(node ast.Node) {
	marker, marked := located(node, markerAttribute)
	switch n := node.(type) {
	case *ast.FencedCodeBlock:
		w.codeFence(n, marker)
	case *extast.Table:
		w.replaceTable(n)
		return
	case *ast.ThematicBreak:
		w.replace(marker, w.lineEnd(marker), rule)
	case *ast.Heading:
		if !marked {
			w.underlinedHeading(n)
			return
		}
		if n.Level > 3 {
			w.replace(marker, marker+n.Level, "###")
		}
	case *ast.ListItem:
		if w.source[marker] == '+' {
			w.replace(marker, marker+1, "-")
		}
	case *extast.TaskCheckBox:
		at := n.Parent().Lines().At(0).Start
		w.replace(at, at+len("[x]"), checkbox(n.IsChecked))
	case *ast.Image:
		w.imageAsLink(n)
	case *ast.Link:
		if start := unmaskable().FindSubmatch(w.source[n.Pos():]); start != nil && w.dialect == Discord {
			w.replace(n.Pos(), n.Pos()+len(start[0]), defuse(string(start[1]))+" (")
		}
	case *ast.CodeSpan:
		return
	case *ast.Text:
		if text := string(n.Value(w.source)); w.dialect.escape(text) != text {
			w.replace(n.Segment.Start, n.Segment.Stop, defuse(w.dialect.escape(text)))
		}
		if w.dialect == Teams && n.SoftLineBreak() { // which it would show as a space
			w.replace(n.Segment.Stop, n.Segment.Stop, "  ")
		}
	}
	w.visitChildren(node)
}

func (w *patcher) visitChildren(parent ast.Node) {
	for n := range children(parent) {
		w.visit(n)
	}
}

// unmaskable matches the start of a link that Discord would show as raw
// markdown, since its label has an emoji or an address.
var unmaskable = lazy.Regexp(`^\[([^\[\]]*(?:\p{So}|\x{FE0F}|://)[^\[\]]*)\]\(`)

func (w *patcher) imageAsLink(n *ast.Image) {
	at, opening := n.Pos(), "["
	if !n.HasChildren() {
		opening = "[image"
	}
	if at > 0 && w.source[at-1] == '!' { // which would make the link an image again
		opening = " " + opening
	}
	w.replace(at, at+len("!["), opening)
}

func (w *patcher) underlinedHeading(n *ast.Heading) {
	lines := n.Lines()
	start, end := lines.At(0).Start, w.lineEnd(lines.At(lines.Len()-1).Start)
	w.replace(start, start, strings.Repeat("#", n.Level)+" ")
	w.visitChildren(n)
	w.replace(end, w.lineEnd(end+1), "")
}

// codeFence gives a code block the one fence that services know, at both ends.
func (w *patcher) codeFence(n *ast.FencedCodeBlock, start int) {
	marker, info := w.fence(n)
	lines := n.Lines()
	codeEnd := w.lineEnd(start)
	if lines.Len() > 0 {
		codeEnd = w.lineEnd(lines.At(lines.Len() - 1).Start)
	}
	_, prefix := containers(n)
	end := codeEnd
	if closer, closed := located(n, closerAttribute); closed {
		end = w.lineEnd(closer)
		prefix, _, _ = strings.Cut(w.restOfLine(codeEnd+1), marker)
	}
	if w.code(n) == "" && info == language(info) {
		w.replace(start, end, "")
		return
	}
	w.replace(start, end, ticks+defuse(string(w.source[start+len(marker):codeEnd]))+"\n"+prefix+ticks)
}

func (w *patcher) replaceTable(n *extast.Table) {
	end := w.lineEnd(n.LastChild().Pos())
	if n.ChildCount() == 1 {
		end = w.lineEnd(end + 1) // the row of dashes
	}
	_, prefix := containers(n)
	w.replace(n.FirstChild().Pos(), end, indent(w.table(n), prefix))
}
