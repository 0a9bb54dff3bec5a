package htmltext

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	maxTokens = 150_000
	// The parser and the converter both join neighbouring runs of text by copying
	// what came before. This is the most that they could be made to copy, in bytes.
	maxCopying = 10e9
)

// affordable returns as much of an HTML source as can be converted in a few
// seconds whatever it holds. Parsing cannot be interrupted, so this comes first.
func affordable(source string) (kept []byte, whole bool) {
	var text, copying int64
	var asSpan atom.Atom // the open formatting tag that a span stands in for
	tokens, inScript := html.NewTokenizer(strings.NewReader(source)), false
	for range maxTokens {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return kept, true
		} else if kind == html.CommentToken { // the converter would join the text around it by copying
			continue
		}
		start := len(kept)
		kept = append(kept, tokens.Raw()...)
		if kind == html.TextToken {
			if inScript {
				kept = kept[:start]
				continue
			}
			copying += text
			if copying > maxCopying {
				break
			}
			text += int64(len(kept) - start)
			if bytes.HasSuffix(kept, []byte("<")) { // it could open a tag once the next token is left out
				kept = append(kept[:len(kept)-1], "&lt;"...)
			}
			continue
		}
		token := tokens.Token()
		tag := token.DataAtom
		inScript = kind == html.StartTagToken && (tag == atom.Script || tag == atom.Style)
		// The parser clones each unclosed formatting tag into every later
		// paragraph, but at most three that look alike.
		plain := slices.Contains([]atom.Atom{atom.Font, atom.Big, atom.Small, atom.U, atom.Tt, atom.Nobr}, tag)
		switch look := (&html.Node{Attr: token.Attr}); {
		case !plain && !slices.Contains([]atom.Atom{atom.B, atom.Strong, atom.I, atom.Em, atom.S, atom.Strike, atom.Code}, tag):
		case kind == html.EndTagToken && tag == asSpan:
			kept, asSpan = append(kept[:start], "</span>"...), 0
		case asSpan == 0 && (hidden(look) || struck(look)):
			token.Data = "span"
			kept, asSpan = append(kept[:start], token.String()...), tag
		case plain:
			kept = kept[:start]
		case kind != html.EndTagToken:
			kept = append(kept[:start], "<"+tag.String()+">"...)
		}
	}
	return kept, false
}
