package markdown_test

import (
	"encoding/xml"
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"justin/internal/chat/markdown"
)

// TestMain has every run try the same texts. To try new ones: -rapid.seed 0 -rapid.checks 100000.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var dialects = []markdown.Dialect{markdown.Discord, markdown.Telegram, markdown.Slack, markdown.Teams, markdown.Plain}

// content is in no markup, so every one written must come out.
const content = "語"

// replies are jumbles of markdown, well formed or not.
var replies = rapid.Custom(func(t *rapid.T) string {
	fragment := rapid.SampledFrom([]string{
		content, content + " ", strings.Repeat(content, 90), strings.Repeat(content+" a. ", 30), "🙂", "e\u0301", "<", "&", "<!here>",
		"\n", "\n", "\n\n", " ", "    ", "\t", "\n```\n", "\n```go\n", "\n~~~\n", "````", "`", "**", "*", "_", "~~", "\\",
		"\n# ", "\n#### ", "\n- ", "\n+ [ ] ", "\n  - ", "\n12. ", "\n> ", "> ", "\n---\n", "\n===\n",
		"[", "![", "](https://x.test)", "|", "\n\n|h|i|\n|-|-|\n", "|" + content + "|" + content + "|\n",
	})
	return strings.Join(rapid.SliceOfN(fragment, 20, 150).Draw(t, "fragments"), "")
})

func checkParts(t rapid.TB, parts []string, dialect markdown.Dialect, limit int) {
	t.Helper()
	for _, part := range parts {
		size := len(utf16.Encode([]rune(part)))
		if dialect == markdown.Discord {
			size = utf8.RuneCountInString(part)
		}
		if size > limit || strings.TrimSpace(part) == "" || !utf8.ValidString(part) {
			t.Fatalf("a part of size %d: %q", size, part)
		}
		switch dialect {
		case markdown.Discord, markdown.Teams:
			if strings.Count(part, "```")%2 != 0 {
				t.Fatalf("an open fence: %q", part)
			}
		case markdown.Telegram:
			if err := xml.Unmarshal([]byte("<m>"+part+"</m>"), new(struct{})); err != nil {
				t.Fatalf("%v: %q", err, part)
			}
		case markdown.Slack:
			if strings.Count(part, "<") != strings.Count(part, "<https://") {
				t.Fatalf("a possible mention: %q", part)
			}
		}
	}
}

func TestEveryPartFitsAndNothingIsMissing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := replies.Draw(t, "text"), rapid.IntRange(200, 600).Draw(t, "limit")
		for _, dialect := range dialects {
			parts := markdown.Split(text, dialect, limit)
			checkParts(t, parts, dialect, limit)
			// More is possible, as a table's header is repeated.
			if strings.Count(strings.Join(parts, ""), content) < strings.Count(text, content) {
				t.Fatalf("dialect %d: %q became %q", dialect, text, parts)
			}
		}
	})
}

func TestEarlierPartsStayAsADraftGrows(t *testing.T) {
	const limit = 200
	rapid.Check(t, func(t *rapid.T) {
		dialect := rapid.SampledFrom(dialects).Draw(t, "dialect")
		// These words are more than a message, and no markup makes them longer.
		draft := replies.Draw(t, "start") + "\n\n" + strings.Repeat("word ", limit/4)
		before := markdown.Split(draft, dialect, limit)
		after := markdown.Split(draft+replies.Draw(t, "more"), dialect, limit)
		settled := slices.IndexFunc(before, func(part string) bool { return strings.Contains(part, "word") })
		if !slices.Equal(before[:settled], after[:settled]) {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

func TestOnlyTheLastPartOfGrowingProseChanges(t *testing.T) {
	text := strings.Repeat("## Title\n\nOne sentence here. And **another** one.\n\n- a point\n- a second\n\n", 15)
	final := markdown.Split(text, markdown.Discord, 200)
	for n := 1; n < len(text); n++ {
		parts := markdown.Split(text[:n], markdown.Discord, 200)
		if last := len(parts) - 1; !slices.Equal(parts[:last], final[:last]) {
			t.Fatalf("after %d bytes: %q", n, parts)
		}
	}
}
