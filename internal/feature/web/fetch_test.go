package web_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"justin/internal/feature/web"
	"justin/internal/sandbox/network"
	"justin/internal/test/cputime"
	"justin/internal/test/loopback"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// site starts a server, and returns a fetcher that may reach only that one.
func site(t testing.TB, handler http.HandlerFunc) (web.Fetcher, string) {
	url := serve(t, handler)
	allow, err := network.Parse(strings.TrimPrefix(url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	return web.Fetcher{Allow: allow, Dial: loopback.Dial}, url
}

func document(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

func TestPagesBecomeText(t *testing.T) {
	late := strings.Repeat("a", 2000) + "é"
	for _, c := range []struct{ contentType, body, want string }{
		{
			"text/html", `<title>Blog</title><script>x()</script><nav>Menu</nav><h1>A_b &amp; c &lt;d&gt;</h1><img alt=i src="data:,x">` +
				`<a href="../next">On</a><table><tr><th>K<th>V<tr><td colspan=999999999>a<td><p>b</table><pre>x &lt; 1</pre>`,
			"Title: Blog\n\n# A_b & c <d>\n\n[On](SITE/next)\n\n| K | V |\n| a | b |\n\n```\nx < 1\n```",
		},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/plain; charset=latin1", "caf\xe9 <b>", "café <b>"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{"application/vnd.api+json", late, late},
		{"application/octet-stream", "plain", "plain"},
		{"text/html", "<script>app()</script>", "[No text. The page may need JavaScript.]"},
	} {
		fetcher, url := site(t, document(c.contentType, c.body))
		page, err := fetcher.Fetch(t.Context(), url+"/a/b", 0)
		if _, got, _ := strings.Cut(page.Text, "\n\n"); got != strings.ReplaceAll(c.want, "SITE", url) {
			t.Errorf("%.40q gave %.200q, %v", c.body, got, err)
		}
	}
}

func TestALongPageIsReadInSlices(t *testing.T) {
	text := strings.Repeat("一行\n", 5000) + strings.Repeat("語", 9000)
	fetcher, url := site(t, document("text/plain", text))
	var read strings.Builder
	for offset, more := 0, true; more; {
		page, err := fetcher.Fetch(t.Context(), url, offset)
		got := page.Text
		if err != nil || len(got) > 20_200 {
			t.Fatalf("%d bytes, %v", len(got), err)
		}
		_, got, _ = strings.Cut(got, "\n\n")
		got, note, _ := strings.Cut(got, "\n\n[")
		read.WriteString(got)
		_, note, more = strings.Cut(note, "offset ")
		offset, _ = strconv.Atoi(strings.TrimSuffix(note, ".]"))
	}
	if read.String() != text {
		t.Errorf("read %d bytes of %d", read.Len(), len(text))
	}
	if _, err := fetcher.Fetch(t.Context(), url, len(text)); err == nil {
		t.Error("an offset past the end was taken")
	}
}

func TestAnEndlessPageIsCutAndSaysSo(t *testing.T) {
	fetcher, url := site(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Encoding", "gzip")
		zip := gzip.NewWriter(w)
		for err := error(nil); err == nil; err = zip.Flush() {
			fmt.Fprint(zip, strings.Repeat("x", 100_000))
		}
	})
	if got, err := fetcher.Fetch(t.Context(), url, 4_999_990); !strings.HasSuffix(got.Text, "the rest was not read.]") {
		t.Errorf("%.200q, %v", got.Text, err)
	}
}

func TestAPageOfTooManyTagsIsCutAndSaysSo(t *testing.T) {
	fetcher, url := site(t, document("text/html", "first"+strings.Repeat("<!---->", 200_000)+"last"))
	if got, err := fetcher.Fetch(t.Context(), url, 0); !strings.HasSuffix(got.Text, "first\n\n[The page is too large, and the rest was not read.]") {
		t.Errorf("%.200q, %v", got.Text, err)
	}
}

func TestAPrivateServerIsNeverReached(t *testing.T) {
	private := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	fetcher, url := site(t, http.RedirectHandler(private, http.StatusFound).ServeHTTP)
	if _, err := fetcher.Fetch(t.Context(), url, 0); !errors.As(err, new(network.DeniedError)) {
		t.Errorf("through a redirect: %v", err)
	}
	if _, err := (web.Fetcher{Dial: loopback.Dial}).Fetch(t.Context(), private, 0); !errors.As(err, new(network.DeniedError)) {
		t.Errorf("directly: %v", err)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":     http.NotFound,
		"is not text":       document("application/zip", "PK\x03\x04"),
		"stopped after 10":  http.RedirectHandler("/", http.StatusFound).ServeHTTP,
		"not readable HTML": document("text/html", strings.Repeat("<div>", 1000)),
	} {
		fetcher, url := site(t, handler)
		if _, err := fetcher.Fetch(t.Context(), url, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	fetcher, url := site(t, http.NotFound)
	if _, err := fetcher.Fetch(t.Context(), strings.Replace(url, "http", "ftp", 1), 0); err == nil || !strings.Contains(err.Error(), "give a web address") {
		t.Error(err)
	}
}

func TestAStalledFetchEndsWithItsTurn(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	fetcher, url := site(t, func(_ http.ResponseWriter, r *http.Request) {
		stop()
		<-r.Context().Done()
	})
	if _, err := fetcher.Fetch(ctx, url, 0); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func BenchmarkFetch(b *testing.B) {
	for name, unit := range map[string]string{
		"article": "<h2>Step</h2><p>Some <b>bold</b> words and a <a href=/x>link</a>, then more words that go on for a while.</p>",
		"bold":    "<b>some words</b>", "code": "<code>some words</code>", "comments": "some words<!---->", "items": "<li>some words",
	} {
		for _, size := range []int{100_000, 1_000_000, 5_000_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				fetcher, url := site(b, document("text/html", strings.Repeat(unit, size/len(unit))))
				defer cputime.Measure(b)()
				for b.Loop() {
					if _, err := fetcher.Fetch(b.Context(), url, 0); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
