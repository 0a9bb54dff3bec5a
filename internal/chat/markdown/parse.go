package markdown

import (
	"bytes"
	"iter"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// newParser returns a CommonMark parser that knows no HTML, which therefore
// stays text, and no link definitions, which may be in another piece.
func newParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(locator{parser.NewThematicBreakParser()}, 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(locator{parser.NewListItemParser()}, 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(locator{parser.NewATXHeadingParser()}, 600),
			util.Prioritized(locator{parser.NewFencedCodeBlockParser()}, 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(cjkEmphasis{parser.NewEmphasisParser()}, 500),
		),
	)
}

var chatParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(
		goldmark.WithParser(newParser()),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
	).Parser()
})

// cjkEmphasis lets asterisks pair beside punctuation in scripts that put no space there.
type cjkEmphasis struct{ parser.InlineParser }

func (e cjkEmphasis) Parse(parent ast.Node, r text.Reader, pc parser.Context) ast.Node {
	before := r.PrecendingCharacter()
	node := e.InlineParser.Parse(parent, r, pc)
	rest, _ := r.PeekLine()
	after, _ := utf8.DecodeRune(rest)
	if signs, ok := node.(*parser.Delimiter); ok && signs.Char == '*' && (uniseg.StringWidth(string(before)) > 1 || uniseg.StringWidth(string(after)) > 1) {
		signs.CanOpen, signs.CanClose = !util.IsSpaceRune(after), !util.IsSpaceRune(before)
	}
	return node
}

// A locator notes what goldmark's tree leaves out: exactly where a block's
// marker is, also after a tab, and where a fence is closed.
type locator struct{ parser.BlockParser }

const markerAttribute, closerAttribute = "marker", "closer"

func (l locator) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	_, line := r.PeekLine()
	at := line.Start - line.Padding + pc.BlockOffset()
	node, state := l.BlockParser.Open(parent, r, pc)
	if node != nil {
		node.SetAttributeString(markerAttribute, at)
	}
	return node, state
}

func (l locator) Continue(node ast.Node, r text.Reader, pc parser.Context) parser.State {
	_, line := r.PeekLine()
	state := l.BlockParser.Continue(node, r, pc)
	if state == parser.Close && node.Kind() == ast.KindFencedCodeBlock {
		node.SetAttributeString(closerAttribute, line.Start)
	}
	return state
}

func located(node ast.Node, attribute string) (int, bool) {
	value, _ := node.AttributeString(attribute)
	at, ok := value.(int)
	return at, ok
}

// A piece is parsed markdown that stands alone.
type piece struct {
	source []byte
	root   ast.Node
	carry
}

func parse(c carry, body string) piece {
	source := []byte(c.text + body)
	return piece{source, chatParser().Parse(text.NewReader(source)), c}
}

func (p piece) lineStart(at int) int {
	return bytes.LastIndexByte(p.source[:min(max(at, 0), len(p.source))], '\n') + 1
}

// lineEnd returns the place of the first line feed from at on.
func (p piece) lineEnd(at int) int {
	at = min(at, len(p.source))
	if i := bytes.IndexByte(p.source[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(p.source)
}

func (p piece) restOfLine(at int) string {
	return string(p.source[min(at, len(p.source)):p.lineEnd(at)])
}

// fence returns the run of signs that opens a code block, and the text after it.
func (p piece) fence(block ast.Node) (marker, info string) {
	at, _ := located(block, markerAttribute)
	line := p.restOfLine(at)
	info = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}

// language returns the first word of a fence's info, if it could name one.
func language(info string) string {
	word, _, _ := strings.Cut(info, " ")
	if len(word) > 20 || strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return word
}

// containers returns the markers that open the quotes and list items around
// node, itself included, and the prefix that continues them on a later line.
func containers(node ast.Node) (markers, prefix string) {
	for ; node != nil; node = node.Parent() {
		switch n := node.(type) {
		case *ast.Blockquote:
			markers, prefix = "> "+markers, "> "+prefix
		case *ast.ListItem:
			marker := "+ "
			if n.Offset > len(marker) {
				marker = strings.Repeat("1", n.Offset-2) + ". "
			}
			markers, prefix = marker+markers, strings.Repeat(" ", len(marker))+prefix
		}
	}
	return markers, prefix
}

func children(parent ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for n := parent.FirstChild(); n != nil && yield(n); {
			n = n.NextSibling()
		}
	}
}

// descendants yields each node below parent before its children.
func descendants(parent ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		_ = ast.Walk(parent, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // no error is ever returned
			if entering && n != parent && !yield(n) {
				return ast.WalkStop, nil
			}
			return ast.WalkContinue, nil
		})
	}
}
