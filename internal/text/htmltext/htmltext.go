// Package htmltext turns HTML from anywhere into markdown for a model, in bounded time and size.
package htmltext

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"justin/internal/text/clip"
)

// These keep a small page from growing into a huge text: each level of nesting
// indents every line, and the base address is repeated in every link.
const (
	maxNesting = 8
	maxBase    = 1000
	maxTitle   = 400
)

// Markdown converts as much of source as it can afford, and reports whether that
// was all. Relative links start from address, which may be nil.
func Markdown(ctx context.Context, source string, address *url.URL) (text string, whole bool, err error) {
	kept, whole := affordable(source)
	document, err := html.Parse(bytes.NewReader(kept))
	if err != nil {
		return "", false, fmt.Errorf("the page is not readable HTML: %w", err)
	}
	t := trimmer{base: cmp.Or(address, &url.URL{})}
	t.trim(document, 0, false)
	from := url.URL{Scheme: t.base.Scheme, Host: t.base.Host, Path: t.base.Path}
	domain := from.String()
	if len(domain) > maxBase {
		domain = ""
	}

	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled), // a model reads this, not a parser
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(
				commonmark.WithListEndComment(false),
				commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			),
			strikethrough.NewStrikethroughPlugin(),
			table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
				table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
		),
	)
	c.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly+1)
	c.Register.TagType("caption", converter.TagTypeBlock, converter.PriorityEarly) // or it would read as a first cell
	c.Register.TagType("summary", converter.TagTypeBlock, converter.PriorityEarly)
	c.Register.Renderer(skipWhenLate, converter.PriorityEarly)
	c.Register.TextTransformer(restoreBrackets, converter.PriorityLate)
	markdown, err := c.ConvertNode(document, converter.WithContext(ctx), converter.WithDomain(domain))
	if err != nil {
		return "", false, err
	}
	if text = string(markdown); t.title != "" && text != "" {
		text = "Title: " + t.title + "\n\n" + text
	}
	return text, whole, ctx.Err()
}

// restoreBrackets undoes the one escape that the library cannot be told to omit.
func restoreBrackets(_ converter.Context, text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "&lt;", "<"), "&gt;", ">")
}

func skipWhenLate(ctx converter.Context, _ converter.Writer, _ *html.Node) converter.RenderStatus {
	if ctx.Err() != nil {
		return converter.RenderSuccess
	}
	return converter.RenderTryNext
}

// sprawls reports whether filling in a table's spans and short rows would make it far larger.
func sprawls(grid *html.Node) bool {
	var cells, rows, width, widest int
	for n := range grid.Descendants() {
		switch n.DataAtom {
		case atom.Tr:
			rows, width = rows+1, 0
		case atom.Td, atom.Th:
			cells, rows, width = cells+1, rows+span(n, "rowspan")/2, width+span(n, "colspan")
			widest = max(widest, width)
		}
	}
	return rows*widest > 10*cells
}

func span(cell *html.Node, key string) int {
	n, _ := strconv.ParseUint(attribute(cell, key), 10, 16) // its largest, if out of range
	return max(int(n), 1)
}

// fillSpans puts an empty cell wherever another reaches. The library does not
// in the tables that it leaves, and misplaces them after a row's first span.
func fillSpans(section *html.Node) {
	ends := map[int]int{} // for each column, the first row in which it is free
	for y, row := range elements(section) {
		x := 0
		for _, cell := range elements(row) {
			for ; ends[x] > y; x++ {
				row.InsertBefore(&html.Node{Type: html.ElementNode, DataAtom: atom.Td, Data: "td"}, cell)
			}
			end := y + span(cell, "rowspan")
			for i := range span(cell, "colspan") {
				ends[x+i] = end
			}
			cell.Attr = slices.DeleteFunc(cell.Attr, func(a html.Attribute) bool { return a.Key == "colspan" || a.Key == "rowspan" })
			x++
		}
	}
}

// renderRow is for the tables that the library leaves: those for layout, or with a list or heading in a cell.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	var cells [][]byte
	for cell := range row.ChildNodes() {
		if cell.Type == html.ElementNode {
			var text bytes.Buffer
			ctx.RenderChildNodes(ctx, &text, cell)
			cells = append(cells, bytes.TrimSpace(text.Bytes()))
		}
	}
	fmt.Fprintf(w, "| %s |\n", bytes.Join(cells, []byte(" | ")))
	return converter.RenderSuccess
}

// A trimmer removes what a reader has no use for, and notes the title and base.
type trimmer struct {
	title string
	base  *url.URL
}

func (t *trimmer) trim(parent *html.Node, nesting int, inCell bool) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		if clutter(n) {
			parent.RemoveChild(n)
			continue
		}
		if n.Type == html.TextNode && inCell {
			n.Data = strings.ReplaceAll(n.Data, "|", `\|`) // it would start another column
		}
		inner, cell := nesting, inCell
		switch n.DataAtom {
		case atom.Title:
			if t.title == "" && n.Namespace == "" && n.FirstChild != nil {
				t.title = clip.Line(n.FirstChild.Data, maxTitle)
			}
		case atom.Base:
			if base, err := t.base.Parse(attribute(n, "href")); err == nil {
				t.base = base
			}
		case atom.Td, atom.Th, atom.Pre, atom.Code:
			cell = n.DataAtom == atom.Td || n.DataAtom == atom.Th
		case atom.Blockquote, atom.Ul, atom.Ol:
			inner++
			if inner > maxNesting {
				n.DataAtom, n.Data = atom.Div, "div"
			}
		}
		t.trim(n, inner, cell)
		spellOut(n)
		if n.DataAtom == atom.Table && sprawls(n) {
			n.Attr = []html.Attribute{{Key: "role", Val: "presentation"}}
		} else if n.DataAtom == atom.Table {
			for _, section := range elements(n) {
				if section.DataAtom != atom.Caption {
					fillSpans(section)
				}
			}
		}
	}
}

func clutter(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Template, atom.Select, atom.Annotation, atom.AnnotationXml:
		return true
	case atom.Svg:
		return hidden(n) || attribute(n, "aria-label") == ""
	case atom.Td, atom.Th: // a hidden one takes up no column
		return has(n, "hidden") || styled(n, "display", "none")
	case atom.Input: // a checkbox is often hidden behind a picture of one
		return false
	case atom.Img:
		return hidden(n) || attribute(n, "alt") == "" || strings.HasPrefix(attribute(n, "src"), "data:")
	default: // KaTeX draws each formula again beside its MathML, in no readable order
		return hidden(n) && !hasText(n) || attribute(n, "class") == "katex-html"
	}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
