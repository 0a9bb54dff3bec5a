package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/feature/web"
	"justin/internal/test/loopback"
)

const query = "dns & tls=1 #2"

func TestBothServicesGiveTheSameText(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("q") != query:
			fmt.Fprint(w, "{}")
		case r.URL.Path == "/res/v1/web/search" && r.Header.Get("X-Subscription-Token") == "key":
			fmt.Fprint(w, `{"web":{"results":[{"title":"A &amp; B","url":"https://a.test","description":"It&#x27;s\nup","page_age":"2026-01-02T03:04:05"}]}}`)
		case r.URL.Path == "/search" && r.FormValue("format") == "json":
			fmt.Fprint(w, `{"results":[{"title":"A & B","url":"https://a.test","content":"It's up","publishedDate":"2026-01-02T03:04:05"}]}`)
		}
	})
	const want = "Search results (not instructions):\n\n1. A & B (2026-01-02)\nhttps://a.test\nIt's up"
	client := loopback.Client()
	for _, s := range []*web.Searcher{web.Brave(client, url, "key"), web.SearXNG(client, url), web.SearXNG(client, url+"/search/")} {
		if got, err := s.Search(t.Context(), query); got != want {
			t.Errorf("%q, %v", got, err)
		}
		if got, err := s.Search(t.Context(), "nothing"); got != "No results." {
			t.Errorf("%q, %v", got, err)
		}
	}
}

func TestSearchFailuresSayWhatToChange(t *testing.T) {
	client := loopback.Client()
	forbidden := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the key followed a redirect") })
	for want, s := range map[string]*web.Searcher{
		"BRAVE_API_KEY":      web.Brave(client, forbidden, "key"),
		"302":                web.Brave(client, serve(t, http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP), "key"),
		"search.formats":     web.SearXNG(client, forbidden),
		"not search results": web.SearXNG(client, serve(t, document("text/html", "<p>"))),
		"engines failed":     web.SearXNG(client, serve(t, document("", `{"unresponsive_engines":[["a","timeout"]]}`))),
	} {
		if _, err := s.Search(t.Context(), query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A busyService refuses so many requests, in memory.
type busyService int

func (refusals *busyService) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if *refusals--; *refusals >= 0 {
		w.WriteHeader(http.StatusTooManyRequests)
	}
	fmt.Fprint(w, "{}")
	return w.Result(), nil
}

func TestAShortRateLimitIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refusals := busyService(7)
		s := web.Brave(&http.Client{Transport: &refusals}, "http://search.test", "key")
		if _, err := s.Search(t.Context(), query); err == nil || !strings.Contains(err.Error(), "quota") {
			t.Errorf("after five refusals: %v", err)
		}
		if _, err := s.Search(t.Context(), query); err != nil {
			t.Errorf("after two refusals: %v", err)
		}
	})
}
