package markdown_test

import (
	"strings"
	"testing"

	"justin/internal/chat/markdown"
)

func TestOnlyATicketsNumberInProseBecomesALink(t *testing.T) {
	for _, want := range []string{
		"[#1](u) and ([#1](u)), **[Ticket 1](u)**,\n- [ticket #1](u).",
		"`#1` and ``see #1``\n\n```\n#1\n```\n\n    #1",
		"[see #1](x) <http://x/#1> http://x/#1 a/b#1 \\#1 &#1;",
		"PR #1, pull request #1, issue #1, #1a, #01 and #2",
		"| a |\n|---|\n| #1 |",
	} {
		text := strings.NewReplacer("[#1](u)", "#1", "[Ticket 1](u)", "Ticket 1", "[ticket #1](u)", "ticket #1").Replace(want)
		if got := markdown.LinkTickets(text, func(n int64) string { return map[int64]string{1: "u"}[n] }); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
