package markdown

import (
	"fmt"
	"strings"
	"unicode"
)

// Reveal spells out, as ⟨U+200B⟩, each character that a reader would not see or
// that would end a code block. Different texts never give the same result.
func Reveal(text string) string {
	const blankBraille = '\u2800'
	var shown strings.Builder
	for _, r := range text {
		hidden := !unicode.IsPrint(r) && r != '\n' && r != '\t' || r == blankBraille ||
			unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if hidden || r == '⟨' || r == '`' && strings.HasSuffix(shown.String(), "``") {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
