package sandbox

import (
	"fmt"
	"strings"
	"testing"
)

func TestACutInsideACharacterIsNotBlamedOnTheCommand(t *testing.T) {
	var o output
	fmt.Fprint(&o, strings.Repeat("語", 10_000)+"\n")
	if text := o.String(); strings.Contains(text, "\uFFFD") || !strings.Contains(text, "語\n[13617 bytes cut]\n語") {
		t.Errorf("got %q", text[headSize-10:headSize+40])
	}
}
