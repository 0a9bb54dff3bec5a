package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

// A renderer writes a piece's tree anew, for a service that does not read
// markdown.
type renderer struct {
	piece
	dialect Dialect
}

func (r renderer) blocks(parent ast.Node) string {
	var out strings.Builder
	for n := range children(parent) {
		block := r.block(n)
		if block == "" {
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('\n')
			if n.HasBlankPreviousLines() || n.Kind() == extast.KindTable {
				out.WriteByte('\n')
			}
		}
		out.WriteString(block)
	}
	return out.String()
}

func (r renderer) block(node ast.Node) string {
	switch n := node.(type) {
	case *ast.List:
		return r.blocks(n)
	case *ast.ListItem:
		return r.item(n)
	case *ast.Blockquote:
		return r.dialect.quote(r.blocks(n), inside(n, ast.KindBlockquote))
	case *ast.Heading:
		return r.dialect.styled(bold, r.inlines(n))
	case *ast.ThematicBreak:
		return rule
	case *ast.CodeBlock:
		return r.dialect.codeBlock("", r.code(n))
	case *ast.FencedCodeBlock:
		_, info := r.fence(n)
		if info != language(info) {
			return r.dialect.codeBlock(language(info), info+"\n"+r.code(n))
		}
		return r.dialect.codeBlock(info, r.code(n))
	case *extast.Table:
		return r.table(n)
	default:
		return r.inlines(n)
	}
}

// code returns a code block's lines, or nothing if they are all blank.
func (r renderer) code(block ast.Node) string {
	code := block.Lines().Value(r.source)
	if util.IsBlank(code) {
		return ""
	}
	return string(code)
}

func (r renderer) item(n *ast.ListItem) string {
	at, _ := located(n, markerAttribute)
	bullet := "• "
	switch list, _ := n.Parent().(*ast.List); {
	case at < r.hidden && !n.HasChildren():
		return ""
	case at < r.hidden:
		bullet = "  "
	case list.IsOrdered(): // as numbered in the source, since the list may have been cut
		bullet = string(r.source[at:at+bytes.IndexByte(r.source[at:], list.Marker)+1]) + " "
	}
	var out strings.Builder
	out.WriteString(bullet)
	for child := range children(n) {
		block := r.block(child)
		if child.PreviousSibling() != nil {
			block = "\n" + block
		}
		if !holdsCode(child) { // indentation would be copied with the code
			block = indent(block, "  ")
		}
		out.WriteString(block)
	}
	return out.String()
}

func holdsCode(block ast.Node) bool {
	for n := range children(block) {
		if n.Type() == ast.TypeBlock && holdsCode(n) {
			return true
		}
	}
	return block.IsRaw()
}

func inside(node ast.Node, kind ast.NodeKind) bool {
	for n := node.Parent(); n != nil; n = n.Parent() {
		if n.Kind() == kind {
			return true
		}
	}
	return false
}

func (r renderer) inlines(parent ast.Node) string {
	var out strings.Builder
	for n := range children(parent) {
		out.WriteString(r.inline(n))
	}
	return out.String()
}

func (r renderer) inline(node ast.Node) string {
	d := r.dialect
	switch n := node.(type) {
	case *ast.Text:
		if n.IsRaw() {
			return d.escape(strings.ReplaceAll(string(n.Value(r.source)), "\n", " "))
		}
		text := d.escape(unescape(n.Value(r.source)))
		if d == Slack {
			text = defuse(text)
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			text += "\n"
		}
		return text
	case *ast.CodeSpan:
		return d.styled(mono, r.inlines(n))
	case *ast.Emphasis:
		return r.emphasis(n)
	case *extast.Strikethrough:
		if !bytes.HasPrefix(r.source[n.Pos():], []byte("~~")) { // as in ~/bin:~/go
			return "~" + r.inlines(n) + "~"
		}
		return d.styled(struck, r.inlines(n))
	case *ast.Link:
		return d.link(r.inlines(n), unescape(n.Destination))
	case *ast.Image:
		return d.link(r.inlines(n), unescape(n.Destination))
	case *ast.AutoLink:
		return d.escape(string(n.Label(r.source)))
	case *extast.TaskCheckBox:
		return checkbox(n.IsChecked) + " "
	default:
		return r.inlines(n)
	}
}

func (r renderer) emphasis(n *ast.Emphasis) string {
	text := r.inlines(n)
	signs := strings.Repeat(string(r.source[n.Pos()]), n.Level)
	before, _ := utf8.DecodeLastRune(r.source[:n.Pos()])
	switch {
	case signs == "*" && (unicode.IsDigit(before) || before == '/'), signs == "__" && !strings.Contains(text, " "):
		return signs + text + signs // 2*3*4, src/*/*.go and __init__.py mean their signs
	case n.Level == 1:
		return r.dialect.styled(italic, text)
	case inside(n, ast.KindHeading), inside(n, extast.KindTableHeader):
		return text // bold already
	default:
		return r.dialect.styled(bold, text)
	}
}

func unescape(text []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(text))))
}
