package markdown

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
)

// Split returns text as messages in a dialect, each within limit, which must
// leave room for markup: 200 is enough. No message is empty, so blank text
// gives none.
//
// It cuts between blocks, else lines, sentences, words or graphemes. A code
// block that is cut is closed and reopened, and a table repeats its header.
//
// A message depends only on the text up to limit past its start. As a draft
// grows, only its last message changes, or the last few while markup makes them
// overflow.
func Split(text string, dialect Dialect, limit int) []string {
	return split(text, dialect, limit, func(p piece) (string, bool) {
		var message string
		if dialect.keepsSource() {
			message = p.patch(dialect)
		} else {
			message = renderer{p, dialect}.blocks(p.root)
		}
		message = strings.TrimLeft(strings.TrimRightFunc(message, unicode.IsSpace), "\n")
		return message, dialect.fit(message, limit) == len(message)
	})
}

// split renders, again and again, the best opening piece of text that fits.
func split(text string, d Dialect, limit int, render func(piece) (message string, fits bool)) []string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\ufffd")
	text = skipBlankLines(text)
	var (
		messages []string
		carried  carry
	)
	for text != "" {
		var (
			p       piece
			message string
			fits    bool
			end     int
		)
		window := text[:d.fit(text, max(limit-len(carried.text), 2))]
		for end = range cuts(carried, window, len(window) == len(text)) {
			p = parse(carried, text[:end])
			if message, fits = render(p); fits {
				break
			}
		}
		if message != "" {
			messages = append(messages, message)
		}
		carried, text = p.carryInto(text[end:])
		if len(carried.text) > limit/3 {
			carried = carry{}
		}
	}
	return messages
}

// A carry is markdown put before a piece to reopen what the cut interrupted.
type carry struct {
	text   string
	hidden int    // how much of text only tells the parser which lists and quotes are open
	lead   string // shown in place of the hidden text
}

// carryInto returns what rest needs before it to go on from p, and rest without
// the space that the cut replaces.
func (p piece) carryInto(rest string) (carry, string) {
	last := p.root
	for last.HasChildren() && last.LastChild().Type() == ast.TypeBlock && last.Kind() != extast.KindTable {
		last = last.LastChild()
	}
	markers, prefix := containers(last)
	midLine := p.source[len(p.source)-1] != '\n'
	next := rest[:min(len(rest), 200)]
	next, _, _ = strings.Cut(next, "\n")
	_, closed := located(last, closerAttribute)

	switch {
	case last.Kind() == ast.KindFencedCodeBlock && !closed:
		marker, info := p.fence(last)
		opener := markers + marker + language(info) + "\n"
		if midLine {
			opener += prefix
		}
		return carry{opener, len(markers), prefix}, rest
	case midLine:
		return carry{markers, len(markers), prefix}, skipBlankLines(strings.TrimLeft(rest, " \t"))
	case last.Kind() == extast.KindTable && strings.Contains(next, "|"):
		header := last.FirstChild()
		head := p.restOfLine(header.Pos()) + "\n" + prefix + strings.Repeat("|-", header.ChildCount()) + "|\n"
		return carry{markers + head, len(markers), prefix}, rest
	case markers != "":
		return carry{markers + "\n", len(markers) + 1, ""}, skipBlankLines(rest)
	default:
		return carry{}, skipBlankLines(rest)
	}
}

// skipBlankLines keeps the first line's indentation, up to a depth that no list
// reaches, so that a long run of spaces is passed over only once.
func skipBlankLines(text string) string {
	const deepest = 64
	first := len(text) - len(strings.TrimLeft(text, " \t\n"))
	if first == len(text) {
		return ""
	}
	return text[max(strings.LastIndexByte(text[:first], '\n')+1, first-deepest):]
}
