package secret

import (
	"strings"

	"justin/internal/lazy"
)

// A shape is a kind of token that is a secret whoever it belongs to.
type shape struct {
	prefix string
	body   int // the fewest characters after the prefix
}

var shapes = [...]shape{
	{"sk-ant-", 32}, {"sk-proj-", 32}, {"sk-svcacct-", 32}, {"sk-or-v1-", 32}, {"sk_live_", 20},
	{"ghp_", 30}, {"gho_", 30}, {"ghu_", 30}, {"ghs_", 30}, {"ghr_", 30}, {"github_pat_", 30},
	{"glpat-", 20}, {"xoxb-", 20}, {"xoxp-", 20}, {"xapp-", 20}, {"xai-", 60},
	{"AKIA", 16}, {"AIza", 35},
}

const (
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	inToken      = alphanumeric + "-_"

	// The parts of a PEM key.
	keyOpening = "-----BEGIN "
	keyLabel   = `[A-Z ]*PRIVATE KEY(?: BLOCK)?-----`
	keyGap     = `(?:\s|\\[nr])*`
	keyDigit   = `[A-Za-z0-9+/=]`
)

// privateKey matches a PEM key even when it is cut short or its line ends are
// escaped, but not prose that only quotes the first line.
var privateKey = lazy.Regexp(keyOpening + keyLabel + `(?:` + keyGap + `[\w-]+: [^\n]*\n)*` +
	`(?:` + keyGap + keyDigit + `{16,})+(?:(?:\s|\\|` + keyDigit + `)*-----END ` + keyLabel + `)?`)

func findShapes(text string) []span {
	var spans []span
	for _, s := range shapes {
		for at := 0; strings.Contains(text[at:], s.prefix); {
			start := at + strings.Index(text[at:], s.prefix)
			at = start + len(s.prefix)
			if !startsWord(text, start) {
				continue
			}
			at = len(text) - len(strings.TrimLeft(text[at:], inToken))
			if at-start >= len(s.prefix)+s.body {
				spans = append(spans, span{start, at})
			}
		}
	}
	if strings.Contains(text, keyOpening) {
		for _, match := range privateKey().FindAllStringIndex(text, -1) {
			spans = append(spans, span{match[0], match[1]})
		}
	}
	return spans
}

// unfinishedShape returns where a token or key starts that may not have ended
// yet, or len(text).
func unfinishedShape(text string) int {
	if i := strings.LastIndex(text, keyOpening); i >= 0 {
		first, _, _ := strings.Cut(text[i:], "\n")
		if strings.Contains(first, "PRIVATE KEY") && strings.Count(text[i:], "-----") < 4 {
			return i
		}
	}
	word, safe := len(strings.TrimRight(text, inToken)), len(text)
	for _, s := range shapes {
		if i := strings.Index(text[word:], s.prefix); i >= 0 && startsWord(text, word+i) {
			safe = min(safe, word+i)
		}
	}
	return safe
}

// startsWord also accepts a start right after an escape such as \n or %20.
func startsWord(text string, i int) bool {
	return i == 0 || strings.IndexByte(alphanumeric, text[i-1]) < 0 || i > 1 && text[i-2] == '\\' || i > 2 && text[i-3] == '%'
}
