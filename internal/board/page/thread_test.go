package page

import (
	"fmt"
	"strings"
	"testing"

	"justin/forum"
)

func TestStoredTextCannotRedirectALink(t *testing.T) {
	t.Parallel()
	v := View{Root: "/room"}
	ticket, link := forum.Ticket{Number: 1, Mindset: "a&b#c"}, "https://chat.example/1"
	for _, want := range []string{`href="/room/board?mindset=a%26b%23c"`, `href="https://chat.example/1"`} {
		if bar := fmt.Sprint(v.threadBar(ticket, "discord", link)); !strings.Contains(bar, want) {
			t.Errorf("%s is missing from %s", want, bar)
		}
	}
	for _, link = range []string{"javascript:alert(1)", " JavaScript:alert(1)//https://", "data:text/html,x", "//site.example"} {
		if bar := fmt.Sprint(v.threadBar(ticket, "discord", link)); strings.Contains(bar, link) {
			t.Errorf("%q is in %s", link, bar)
		}
	}
}
