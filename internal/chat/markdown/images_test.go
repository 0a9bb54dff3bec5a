package markdown_test

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"justin/internal/chat/markdown"
)

// Teams loads the images in a message, so a parser that knows all of markdown must find none.
func TestTeamsIsSentNoImage(t *testing.T) {
	reader := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe()))
	fragment := rapid.SampledFrom([]string{
		"![a](https://x.test)", "![a][r]", "![r]", "\n\n[r]: https://x.test\n\n", "<img src=x>", "!", "![", "[", "]", "](https://x.test)",
		"a", " ", "\n", "\n\n", "    ", "\\", "`", "\n```\n", "*", "\n- ", "\n> ", "\n# ", "|", "\n\n|h|i|\n|-|-|\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(fragment, 1, 40).Draw(t, "fragments"), "")
		for _, part := range markdown.Split(text, markdown.Teams, 200) {
			var page strings.Builder
			if err := reader.Convert([]byte(part), &page); err != nil || strings.Contains(page.String(), "<img") {
				t.Fatalf("%q became %q, which shows as %q (%v)", text, part, page.String(), err)
			}
		}
	})
}

func TestTeamsIsSentCodeAsItIs(t *testing.T) {
	const code = "`vec![1]`\n\n```rust\nvec![2]\n```"
	if parts := markdown.Split(code, markdown.Teams, 200); len(parts) != 1 || parts[0] != code {
		t.Errorf("it became %q", parts)
	}
}
