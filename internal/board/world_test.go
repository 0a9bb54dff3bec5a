package board

import (
	"bytes"
	"context"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/feature/grants"
	"justin/internal/feature/search"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/model/modeltest"
	"justin/internal/test/loopback"
)

// world is a running assistant with a chat service and a board, and a browser that has opened the link.
type world struct {
	*assistanttest.World
	*visitor
}

type allSet struct{ Setup }

func (allSet) Configured(context.Context, journal.MindsetID) (model.Ref, grants.Set) {
	return "test/model", grants.Set{}
}

func (allSet) LacksModel(context.Context) error             { return nil }
func (allSet) UseKey(context.Context, string, string) error { return nil }

func start(t testing.TB, script modeltest.Script, features ...assistant.Feature) world {
	t.Helper()
	w, links := assistanttest.New(t, script), make(chan string, 1)
	config := Config{Host: "127.0.0.1", StateDir: filepath.Join(w.Dir, "state"), Setup: allSet{}, Listening: func(link string) { links <- link }}
	w.Features = func(a *assistant.Assistant) []assistant.Feature {
		config.Services, config.Index = servicesOf(a), &search.Index{Journal: a.Journal}
		return features
	}
	w.Adjust = func(s *assistant.Settings) { Attach(s, config) }
	w.Start()
	return world{w, visit(t, <-links)}
}

// home is the path of #justin on the board.
func (w world) home() (path string) {
	w.Do(func(tx *journal.Tx) {
		path = page.Path(tx, tx.ConversationAt(chat.Address{Account: Account, Chat: "main"}).ID)
	})
	return path
}

// visitor is a browser without a script.
type visitor struct {
	t            testing.TB
	client       *http.Client
	link, origin string
	root         string // the URL that the pages are under
}

func visit(t testing.TB, link string) *visitor {
	t.Helper()
	v := &visitor{t: t, client: loopback.Client(), link: link}
	v.client.Jar, _ = cookiejar.New(nil)
	origin, token, _ := strings.Cut(link, "/?token=")
	v.origin, v.root = origin, origin+"/"+digest(token)
	v.send(v.request(http.MethodGet, link, nil))
	return v
}

type answer struct {
	status int
	header http.Header
	url    string // after redirects
	body   string
}

func (v *visitor) request(method, url string, body io.Reader) *http.Request {
	r, err := http.NewRequestWithContext(v.t.Context(), method, url, body)
	if err != nil {
		v.t.Fatal(err)
	}
	return r
}

func (v *visitor) send(r *http.Request) answer {
	v.t.Helper()
	response, err := v.client.Do(r)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, response.Request.URL.String(), string(body)}
}

func (v *visitor) get(path string) answer {
	v.t.Helper()
	return v.send(v.request(http.MethodGet, v.root+path, nil))
}

// page returns a page that must exist, with its entities as characters.
func (v *visitor) page(path string) string {
	v.t.Helper()
	return html.UnescapeString(v.want(v.get(path), http.StatusOK).body)
}

func (v *visitor) form(path, name, value string) *http.Request {
	r := v.request(http.MethodPost, v.root+path, strings.NewReader(url.Values{name: {value}}.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

type fields = map[string]string

func (v *visitor) compose(path string, values fields, files ...chat.File) answer {
	v.t.Helper()
	var body bytes.Buffer // which takes every write
	form := multipart.NewWriter(&body)
	for name, value := range values {
		_ = form.WriteField(name, value)
	}
	for _, file := range files {
		part, _ := form.CreateFormFile("files", file.Name)
		_, _ = part.Write(file.Data)
	}
	_ = form.Close()
	r := v.request(http.MethodPost, v.root+path, &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return v.send(r)
}

func (v *visitor) say(thread, text string, files ...chat.File) {
	v.t.Helper()
	v.want(v.compose(thread+"/messages", fields{"text": text}, files...), http.StatusNoContent)
}

func (v *visitor) want(a answer, status int) answer {
	v.t.Helper()
	if a.status != status {
		v.t.Fatalf("%s answered %d, not %d: %s", a.url, a.status, status, a.body)
	}
	return a
}

// holds requires a text to have the parts, in this order.
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

func servicesOf(a *assistant.Assistant) page.Services {
	return page.Services{Journal: a.Journal, Secrets: a.Secrets, Tracker: a.Tracker, Scheduler: a.Scheduler, Accounts: a.Accounts,
		Settings: a.Settings, Workload: a.Workload}
}
