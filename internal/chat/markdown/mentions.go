package markdown

import (
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"justin/internal/lazy"
)

// ticketNumber matches "ticket 3" and "#3", with the word before it if that makes it the number of something else.
var ticketNumber = lazy.Regexp(`(?i)(?:^|[\s(])((?:pr|issue|request|reminder|approval|order|invoice)s? )?((?:ticket #?|#)([1-9]\d{0,8}))\b`)

// LinkTickets makes a link of each ticket's number that has a URL, but not in code, links or tables.
func LinkTickets(text string, url func(number int64) string) string {
	if len(text) > 16<<10 || !ticketNumber().MatchString(text) { // parsing a long text whole can take quadratic time
		return text
	}
	var out strings.Builder
	done := 0
	for node := range descendants(parse(carry{}, text).root) {
		words, ok := node.(*ast.Text)
		if !ok || !inProse(node) {
			continue
		}
		at := words.Segment.Start
		for _, found := range ticketNumber().FindAllStringSubmatchIndex(text[at:words.Segment.Stop], -1) {
			other, start, end := found[2] >= 0, at+found[4], at+found[5]
			number, _ := strconv.ParseInt(text[at+found[6]:end], 10, 64) // it is nine digits at most
			if link := url(number); link != "" && !other {
				out.WriteString(text[done:start] + "[" + text[start:end] + "](" + link + ")")
				done = end
			}
		}
	}
	return out.String() + text[done:]
}

func inProse(node ast.Node) bool {
	switch node.(type) {
	case *ast.CodeSpan, *ast.Link, *ast.Image, *extast.Table:
		return false
	}
	return node == nil || inProse(node.Parent())
}
