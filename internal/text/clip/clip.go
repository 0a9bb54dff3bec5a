// Package clip shortens text without splitting a character.
package clip

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// End keeps at most limit bytes of the start of text, and marks a cut.
func End(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:Boundary(text, limit)] + "…"
}

// Line is End for text that must stay on one line.
func Line(text string, limit int) string {
	return End(strings.Join(strings.Fields(End(text, 4*limit)), " "), limit)
}

// Middle keeps about limit bytes, from both ends, and says how much is left out.
func Middle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := Boundary(text, limit*2/3), Boundary(text, len(text)-limit/3)
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:head], tail-head, text[tail:])
}

// Runes keeps at most limit characters, the mark of a cut among them.
func Runes(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return strings.TrimSpace(string([]rune(text)[:limit-1])) + "…"
}

// Boundary returns the start of the character at i, or the end of a shorter text.
func Boundary(text string, i int) int {
	if i >= len(text) {
		return len(text)
	}
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// UTF8 replaces the bytes of text that are not UTF-8, and adds a line that says so.
func UTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD") + "\n[This is not UTF-8: \uFFFD stands for bytes that could not be read.]\n"
}
