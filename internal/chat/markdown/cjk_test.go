package markdown_test

import (
	"strings"
	"testing"

	"justin/internal/chat/markdown"
)

func TestBoldNeedsNoSpaceInChineseJapaneseOrKorean(t *testing.T) {
	for _, text := range []string{"**注意：**明天下雨", "これは**「重要」**です", "**50%**입니다", "**注意：**rain"} {
		if got := markdown.HTML(text); strings.Contains(got, "*") || !strings.Contains(got, "<strong>") {
			t.Errorf("%q became %q", text, got)
		}
	}
}
