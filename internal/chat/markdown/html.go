package markdown

import (
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// htmlPiece bounds what is parsed at once, as some markdown takes goldmark
// quadratic time. Few replies are longer.
const htmlPiece = 16_000

// HTML renders GitHub-flavoured markdown as HTML that is safe to put in a page
// and loads nothing. Raw HTML is shown as text, an image becomes a link, and a
// link leads only to the web, to mail or to a path of the same site.
func HTML(source string) string {
	return strings.Join(split(source, Plain, htmlPiece, func(p piece) (string, bool) {
		var out strings.Builder
		_ = htmlMarkdown().Convert(p.source, &out) // fails only when the writer does
		return out.String(), true
	}), "")
}

var htmlMarkdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(newParser()),
		goldmark.WithParserOptions(
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithASTTransformers(util.Prioritized(linkGuard{}, 1000)),
		),
		goldmark.WithExtensions(
			// An align attribute needs no exception in a content security policy.
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.TaskList, extension.Linkify,
		),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
})

// linkGuard makes each link, autolink and image a safe link, or else text.
type linkGuard struct{}

func (linkGuard) Transform(root *ast.Document, r text.Reader, _ parser.Context) {
	for _, node := range slices.Collect(descendants(root)) {
		link := ast.NewLink()
		switch n := node.(type) {
		case *ast.Link:
			link.Destination, link.Title = n.Destination, n.Title
		case *ast.Image:
			link.Destination, link.Title = n.Destination, n.Title
		case *ast.AutoLink:
			link.Destination = n.URL(r.Source())
			if n.AutoLinkType == ast.AutoLinkEmail {
				link.Destination = append([]byte("mailto:"), link.Destination...)
			}
			node.AppendChild(node, ast.NewString(n.Label(r.Source())))
		default:
			continue
		}
		if !node.HasChildren() {
			node.AppendChild(node, ast.NewString(link.Destination))
		}
		parent, label := node.Parent(), slices.Collect(children(node))
		href := string(util.URLEscape(link.Destination, true)) // as it will be written
		if local := strings.HasPrefix(href, "/") && !strings.HasPrefix(href, "//"); local || safeLink(href) {
			link.SetAttributeString("rel", "noopener noreferrer")
			parent.InsertBefore(parent, node, link)
			for _, child := range label {
				link.AppendChild(link, child)
			}
		} else {
			for _, child := range label {
				parent.InsertBefore(parent, node, child)
			}
		}
		parent.RemoveChild(parent, node)
	}
}
