package markdown_test

import (
	"strings"
	"testing"

	"justin/internal/chat/markdown"
)

func TestHTML(t *testing.T) {
	const rel = ` rel="noopener noreferrer">`
	for text, want := range map[string]string{
		"<script>alert(1)</script> **b**":     "&lt;script&gt;alert(1)&lt;/script&gt; <strong>b</strong>",
		"![cat](https://x.test/c.png)":        `<a href="https://x.test/c.png"` + rel + "cat</a>",
		"[![cat](data:image/png,x)](ftp://h)": "cat",
		"[a](javascript:alert(1))":            "a",
		"[a](&#106;avascript:alert(1))":       "a",
		"[a][r]\n\n[r]: vscode://x":           "a",
		"[a](//x.test) [b](/&#47;x.test)":     "a b",
		"<vscode://x>":                        "vscode://x",
		"[7](/tickets/7)":                     `<a href="/tickets/7"` + rel + "7</a>",
		"see https://x.test\n~~no~~":          `see <a href="https://x.test"` + rel + "https://x.test</a><br>\n<del>no</del>",
	} {
		if got := strings.TrimSpace(markdown.HTML(text)); got != "<p>"+want+"</p>" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestHTMLOfALongReplyIsWhole(t *testing.T) {
	got := markdown.HTML(table + "\n\n```\n" + strings.Repeat("*line*\n", 5000) + "```\n\n- [x] end")
	if strings.Count(got, "*line*") != 5000 || !strings.Contains(got, `<td align="right">80`) || !strings.Contains(got, `<li><input checked`) {
		t.Errorf("%.300q ... %q", got, got[len(got)-200:])
	}
}
