package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"justin/internal/text/clip"
)

const (
	// partSize is the most text that one hit shows, in bytes.
	partSize = 700
	// These bound a search's time. The rest of a query is not used.
	queryLimit, maxTerms, maxWordings = 2000, 32, 4

	// filler is how questions are put. It would outweigh what they are about,
	// since notes and results seldom have such words.
	filler = " a about again an and any are as at be been but by can could did do does for from had has have he her his how i if in is it its" +
		" me my of on or our s she should so t that the their them then there these they this those to us was we were what when where which" +
		" who why will with would you your "
)

// unspaced reports whether a script has no spaces to tell its words by.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// spaced makes a word of each character of such a script.
func spaced(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unspaced(r) {
			out.WriteString(" " + string(r) + " ")
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// phrases turns a query into FTS5 phrases.
// Only letters and digits get through, and in quotes, so nothing is syntax.
func phrases(query string) (quoted []string) {
	all := terms(strings.ToLower(clip.End(query, queryLimit)))
	telling := slices.DeleteFunc(slices.Clone(all), func(term string) bool { return strings.Contains(filler, " "+term+" ") })
	if len(telling) == 0 {
		telling = all
	}
	for _, term := range telling[:min(len(telling), maxTerms)] {
		quoted = append(quoted, `"`+term+`"`)
	}
	return quoted
}

// terms returns a query's words, and each two neighbours in a script without spaces.
func terms(query string) (found []string) {
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }) {
		words := strings.Fields(spaced(field))
		pairs := func(i int) bool {
			return i >= 0 && i+1 < len(words) && strings.ContainsFunc(words[i], unspaced) && strings.ContainsFunc(words[i+1], unspaced)
		}
		for i, word := range words {
			if pairs(i) {
				word += " " + words[i+1]
			} else if pairs(i - 1) {
				continue
			}
			if !slices.Contains(found, word) {
				found = append(found, word)
			}
		}
	}
	return found
}

type part struct {
	line int // the first is 1
	text string
}

// split cuts a text into parts, between lines if it can, and else between words.
func split(text string) (parts []part) {
	for line := 1; text != ""; {
		end := cut(text)
		if words := strings.TrimSpace(text[:end]); words != "" {
			parts = append(parts, part{line, words})
		}
		line, text = line+strings.Count(text[:end], "\n"), text[end:]
	}
	return parts
}

// partOf returns one part of a text. One that has gone is empty.
func partOf(text string, n int) part {
	parts := append(split(text), part{})
	return parts[min(n, len(parts)-1)]
}

func cut(text string) int {
	if len(text) <= partSize {
		return len(text)
	}
	for _, boundary := range []string{"\n", "。", " "} {
		if i := strings.LastIndex(text[:partSize], boundary); i > partSize/4 {
			return i + len(boundary)
		}
	}
	return max(clip.Boundary(text, partSize), partSize-utf8.UTFMax) // invalid text may have no boundary
}
