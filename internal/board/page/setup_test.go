package page

import (
	"strings"
	"testing"

	"justin/internal/chat"
)

func TestAFindingShowsItsAdviceWhetherOrNotItFailed(t *testing.T) {
	for want, f := range map[string]chat.Finding{
		"<p>install one":      {Subject: "browser", Fix: "install one"},
		"<p>Fix: install one": {Subject: "browser", Problem: "there is none", Fix: "install one"},
	} {
		var shown strings.Builder
		if err := new(View).finding(f).Render(&shown); err != nil || !strings.Contains(shown.String(), want) {
			t.Errorf("%q is not in %s (%v)", want, &shown, err)
		}
	}
}
