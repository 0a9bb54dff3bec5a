package page

import (
	"fmt"
	"testing"
)

func TestADiffIsReadByItsHunks(t *testing.T) {
	t.Parallel()
	const source = "diff --git a/my notes.md b/my notes.md\nindex 1..2\n--- a/my notes.md\n+++ b/my notes.md\n" +
		"@@ -1,2 +1,2 @@\n same\n--- a rule\n+++ a sum\n\\ No newline at end of file\n"
	got := readDiff(source)
	const want = "[{file my notes.md} {hunk @@ -1,2 +1,2 @@} {context same} {removed -- a rule} {added ++ a sum}] 1 1"
	if text := fmt.Sprint(got.lines, got.added, got.removed); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}
