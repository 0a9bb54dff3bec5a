package markdown_test

import (
	"testing"

	"justin/internal/chat/markdown"
)

func TestWhatAServiceWouldShowWronglyIsRewritten(t *testing.T) {
	for _, c := range []struct {
		dialect    markdown.Dialect
		text, want string
	}{
		{markdown.Discord, "[#1 Ship 🚀](https://x.test/1) [plain](https://x.test/2)", "#1 Ship 🚀 (https://x.test/1) [plain](https://x.test/2)"},
		{markdown.Discord, "[Fix https://a.test](https://x.test/1)", "Fix https://a.test (https://x.test/1)"},
		{markdown.Discord, "`[🚀](https://x.test)`\nb", "`[🚀](https://x.test)`\nb"},
		{markdown.Teams, "one\n**two**\n`three`\n[🚀](https://x.test)\n\n- a\n- b", "one  \n**two**  \n`three`  \n[🚀](https://x.test)\n\n- a\n- b"},
		{markdown.Teams, "```\na\nb\n```", "```\na\nb\n```"},
	} {
		if got := markdown.Split(c.text, c.dialect, 2000); len(got) != 1 || got[0] != c.want {
			t.Errorf("%q became %q", c.text, got)
		}
	}
}
