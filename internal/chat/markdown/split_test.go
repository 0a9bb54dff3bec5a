package markdown_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/internal/chat/markdown"
	"justin/internal/test/cputime"
)

const table = "| Host | Port |\n|---|--:|\n| `web` | 80 |\n| 世界 | 5432 |"

func TestOrdinaryTextReachesDiscordUnchanged(t *testing.T) {
	for _, text := range []string{
		"Done.",
		"<@123> see <#456>, <t:1700000000:R> and ||this||.",
		"# Plan\n\n1. **Build** it\n   - with `go`\n2. Ship\n   ```sh\n   make && ./run <in\n   ```\n\n> quoted\n\n[site](https://example.com/a_b)",
		"Use <div> for 2*3*4 & __init__.py\n\n[1]: https://example.com",
	} {
		if got := markdown.Split(text, markdown.Discord, 2000); !slices.Equal(got, []string{text}) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestDialects(t *testing.T) {
	const rich = "## Up\n\n**a** *b* ~~c~~ `<d>` [e](https://x.test/?a=1&b=2)\n\n> q\n> > r\n\n7. s\n\t- t\n\n```go\nx < 1\n```"
	for _, c := range []struct {
		dialect    markdown.Dialect
		text, want string
	}{
		{markdown.Discord, table, "```\nHost  Port\n----------\nweb     80\n世界  5432\n```"},
		{markdown.Discord, "Who|Where\n-|-\n<@1>|<#2>|too", "**Who: <@1>**\n- Where: <#2> | too"},
		{markdown.Discord, "##### Deep\n\n---\n\n+ [x] ![](http://x.test/i)\n\nOld\n===", "### Deep\n\n──────────\n\n- ☑ [image](http://x.test/i)\n\n# Old"},
		{markdown.Discord, "~~~go\r\nx\r\n~~~", "```go\nx\n```"},
		{markdown.Discord, "> ```go\n> unfinished", "> ```go\n> unfinished\n> ```"},
		{markdown.Discord, "````md\n```\n````", "```md\n`\u200b``\u200b\n```"},
		{markdown.Teams, "<at>Everyone</at> `<b>`", "&lt;at>Everyone&lt;/at> `<b>`"},
		{markdown.Telegram, rich, "<b>Up</b>\n\n<b>a</b> <i>b</i> <s>c</s> <code>&lt;d&gt;</code> <a href=\"https://x.test/?a=1&amp;b=2\">e</a>\n\n" +
			"<blockquote>q\nr</blockquote>\n\n7. s\n  • t\n\n<pre><code class=\"language-go\">x &lt; 1</code></pre>"},
		{markdown.Slack, rich, "*Up*\n\n*a* _b_ ~c~ `&lt;d&gt;` <https://x.test/?a=1&amp;b=2|e>\n\n> q\n> > r\n\n7. s\n  • t\n\n```\nx &lt; 1\n```"},
		{markdown.Slack, "Hi <!channel> [a](!here) [b](@U1) &lt;@U2&gt;", "Hi &lt;!channel&gt; a (!here) b (@U1) &lt;@U2&gt;"},
		{markdown.Plain, rich, "Up\n\na b ~c~ <d> e (https://x.test/?a=1&b=2)\n\n> q\n> > r\n\n7. s\n  • t\n\nx < 1"},
		{markdown.Plain, "2*3*4 in __init__.py", "2*3*4 in __init__.py"},
		{markdown.Plain, table, "Host: web\n• Port: 80\n\nHost: 世界\n• Port: 5432"},
	} {
		if got := markdown.Split(c.text, c.dialect, 2000); !slices.Equal(got, []string{c.want}) {
			t.Errorf("dialect %d, %q:\n got %q\nwant %q", c.dialect, c.text, got, c.want)
		}
	}
}

func TestBlankTextIsNoMessage(t *testing.T) {
	for _, text := range []string{"", " \n\t\n", "```\n```"} {
		if got := markdown.Split(text, markdown.Discord, 2000); len(got) != 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestABlockThatFitsIsNotCut(t *testing.T) {
	intro := strings.Repeat("word ", 20) + "end."
	code := "## Code\n```\n" + strings.Repeat("line\n", 25) + "```"
	if got := markdown.Split(intro+"\n\n"+code, markdown.Discord, 200); !slices.Equal(got, []string{intro, code}) {
		t.Errorf("%q", got)
	}
}

func TestCodeInANestedListStaysCode(t *testing.T) {
	text := "1. a\n   - b\n     ```sh\n" + strings.Repeat("     rm *a* b\n", 60) + "     ```\n2. after"
	for dialect, opener := range map[markdown.Dialect]string{markdown.Discord: "```sh\n", markdown.Telegram: "language-sh"} {
		parts := markdown.Split(text, dialect, 300)
		all := strings.Join(parts, "\n")
		if strings.Count(all, opener) != len(parts) || strings.Count(all, "rm *a* b") != 60 || !strings.HasSuffix(all, "\n2. after") {
			t.Errorf("%q", parts)
		}
	}
}

func TestALongTableRepeatsItsHeader(t *testing.T) {
	parts := markdown.Split(table+strings.Repeat("\n| db | 1 |", 100), markdown.Discord, 300)
	for _, part := range parts {
		if !strings.HasPrefix(part, "```\nHost  Port\n") {
			t.Errorf("%q", part)
		}
	}
	if n := strings.Count(strings.Join(parts, ""), "db"); n != 100 {
		t.Errorf("%d rows", n)
	}
}

func TestSevenThousandAwkwardCharacters(t *testing.T) {
	const family = "👨‍👩‍👧‍👦"
	header := "python title=" + strings.Repeat("h", 300)
	var lines []string
	for i := range 100 {
		lines = append(lines, fmt.Sprintf("print('%03d héllo 世界 🙂')", i))
	}
	text := "```" + header + "\n" + strings.Join(lines, "\n") + "\n" + strings.Repeat(family+"語", 550) + "\n```\n\nFINISHED"
	for _, dialect := range dialects {
		parts := markdown.Split(text, dialect, 2000)
		checkParts(t, parts, dialect, 2000)
		all := strings.Join(parts, "\n")
		for _, line := range append(lines, header, "FINISHED") {
			if strings.Count(all, line) != 1 {
				t.Errorf("dialect %d lacks %q", dialect, line)
			}
		}
		if strings.Count(all, family) != 550 || strings.Count(all, "語") != 550 {
			t.Errorf("dialect %d broke the long line", dialect)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	b.Run("short", func(b *testing.B) {
		defer cputime.Measure(b)()
		for b.Loop() {
			markdown.Split("The blog is up, and the certificate renews in 80 days.", markdown.Discord, 2000)
		}
	})
	for name, unit := range map[string]string{
		"prose": "## Step\n\nSome **bold** words and a [link](https://example.com).\n\n```go\nx := 1\n```\n\n" + table + "\n\n",
		"line":  "x", "links": "[a](", "stars": "*a_ ", "quotes": ">", "lists": "- ", "escapes": "&", "accents": "\u0301",
	} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			for _, dialect := range []markdown.Dialect{markdown.Discord, markdown.Telegram} {
				b.Run(fmt.Sprintf("%s/%d/dialect%d", name, size, dialect), func(b *testing.B) {
					b.SetBytes(int64(len(text)))
					defer cputime.Measure(b)()
					for b.Loop() {
						markdown.Split(text, dialect, 2000)
					}
				})
			}
		}
	}
}
