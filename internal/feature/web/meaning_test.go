package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"justin/internal/text/extract/extracttest"
)

func TestContentKeepsItsMeaning(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html", "$15<sup>99</sup> H<sub>2</sub>O", "$15<sup>99</sup> H<sub>2</sub>O"},
		{
			"text/html", "<table><tr><th>Day<th>Dish<th>Price<tr><td rowspan=2>Mon<td>Soup<td>4<sup>50</sup><tr><td>Pie<td>6<tr><td colspan=2>Sum<td>10</table>",
			"| Mon | Soup | 4<sup>50</sup> |\n|  | Pie | 6 |\n| Sum |  | 10 |",
		},
		{"text/html", "<table><tr><td rowspan=999999999>a<td>b</table>", "| a | b |"},
		{"text/csv", "cr\xe8me;3 \x80", "not UTF-8, and read as Windows-1252"},
		{"text/csv; charset=utf-8", "cr\xe8me", "This is not UTF-8"},
		{"application/msword", string(extracttest.Word("<p><r><t>Lease</t></r></p>")), "\nLease"},
	} {
		fetcher, url := site(t, document(c.contentType, c.body))
		if got, err := fetcher.Fetch(t.Context(), url, 0); !strings.Contains(got.Text, c.want) {
			t.Errorf("%.40q gave %q, %v", c.body, got.Text, err)
		}
	}
}

func TestAPDFBringsItsTextAndIsPaged(t *testing.T) {
	fetcher, url := site(t, document("application/pdf", string(extracttest.PDF("BT /F 9 Tf (Rent is due) Tj ET"))))
	if got, err := fetcher.Fetch(t.Context(), url, 0); len(got.Media) != 1 || !strings.HasSuffix(got.Media[0].Text, "Rent is due") {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := fetcher.Fetch(t.Context(), url, len("[Page 1]\nRent ")); got.Media != nil || !strings.HasSuffix(got.Text, "\nis due") {
		t.Errorf("from an offset: %v, %v", got, err)
	}
}

func TestAQueryIsEscapedOnce(t *testing.T) {
	fetcher, url := site(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	if got, err := fetcher.Fetch(t.Context(), url+`/w x?q=a b&r="é"%20+`, 0); !strings.HasSuffix(got.Text, "\n/w%20x?q=a%20b&r=%22%C3%A9%22%20+") {
		t.Errorf("got %q, %v", got.Text, err)
	}
}
