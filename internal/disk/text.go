package disk

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoder reads UTF-8, and UTF-16 with a byte order mark.
func Decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Decode turns a file's bytes into text.
func Decode(raw string) string {
	text, _, _ := transform.String(Decoder(), raw)
	return text
}

// EncodeLike gives text the encoding and the byte order mark of a file's bytes.
func EncodeLike(raw, text string) string {
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if strings.HasPrefix(raw, mark) {
			text, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text) // it can hold any text
			return mark + text
		}
	}
	return strings.TrimSuffix(raw, strings.TrimPrefix(raw, "\ufeff")) + text
}

// UnixLines turns CRLF into LF.
func UnixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// Text decodes a file and gives it Unix line endings.
func Text(raw string) string { return UnixLines(Decode(raw)) }

// LinesLike gives text the line endings of file.
func LinesLike(file, text string) string {
	if strings.Contains(file, "\r\n") {
		return strings.ReplaceAll(UnixLines(text), "\n", "\r\n")
	}
	return UnixLines(text)
}

// Minus returns the lines of a that b has no copy left for, blank ones apart.
func Minus(a, b []string) []string {
	copies := map[string]int{}
	for _, line := range b {
		copies[line]++
	}
	return slices.DeleteFunc(slices.Clone(a), func(line string) bool {
		copies[line]--
		return copies[line] >= 0 || line == "\n"
	})
}
