package view

import (
	"fmt"
	"strings"
	"testing"

	"justin/forum"
	"justin/internal/board/page"
)

func TestStoredTextCannotRedirectALink(t *testing.T) {
	t.Parallel()
	v := View{Frame: &page.Frame{}, Root: "/room"}
	ticket := page.Thread{Assignee: page.Mindset{ID: "a&b#c"}, Ticket: page.Card{Ticket: forum.Ticket{Number: 1}}, Link: "https://chat.example/1"}
	for _, want := range []string{`href="/room/board?mindset=a%26b%23c"`, `href="https://chat.example/1"`} {
		if bar := fmt.Sprint(v.threadBar(ticket)); !strings.Contains(bar, want) {
			t.Errorf("%s is missing from %s", want, bar)
		}
	}
	for _, ticket.Link = range []string{"javascript:alert(1)", " JavaScript:alert(1)//https://", "data:text/html,x", "//site.example"} {
		if bar := fmt.Sprint(v.threadBar(ticket)); strings.Contains(bar, ticket.Link) {
			t.Errorf("%q is in %s", ticket.Link, bar)
		}
	}
}
