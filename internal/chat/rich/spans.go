package rich

import (
	"slices"
	"strings"
	"unicode/utf16"
)

// Span is a stretch of a text, counted in UTF-16 units, and the markup that goes around it.
type Span struct {
	Start, Length int
	Before, After string
	Omit          bool // the stretch itself is left out
}

// Struck is a stretch with a line through it.
func Struck(start, length int) Span {
	return Span{Start: start, Length: length, Before: "~~", After: "~~"}
}

// Marked writes spans, which may be nested, into their text. It passes over any that lie outside it.
func Marked(text string, spans []Span) string {
	var units []string
	for _, r := range text {
		if units = append(units, string(r)); utf16.RuneLen(r) == 2 {
			units = append(units, "")
		}
	}
	innermostFirst := func(a, b Span) int { return a.Length - b.Length }
	for _, s := range slices.SortedStableFunc(slices.Values(spans), innermostFirst) {
		if s.Start < 0 || s.Length <= 0 || s.Length > len(units)-s.Start {
			continue
		}
		stretch := units[s.Start : s.Start+s.Length]
		if s.Omit {
			clear(stretch)
		}
		stretch[0] = s.Before + stretch[0]
		stretch[s.Length-1] += s.After
	}
	return strings.Join(units, "")
}
