package github

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"justin/internal/sandbox"
	"justin/internal/test/loopback"
)

const token = "SECRET-token"

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fake is a GitHub whose API answers from a table.
type fake struct {
	*testing.T
	mux    *http.ServeMux
	client *Client
	access Access

	mu      sync.Mutex
	answers map[string]string // by method and path, and page after the first
	posted  []string
}

func newFake(t *testing.T) *fake {
	f := &fake{T: t, mux: http.NewServeMux(), access: Access{Repos: Grants{"acme/blog", "Tools/*"}}, answers: map[string]string{
		"GET /repos/acme/blog": `{"default_branch":"main","private":true}`,
	}}
	server := httptest.NewServer(f.mux)
	t.Cleanup(server.Close)
	f.mux.Handle("/", f)
	f.client = must(New(Options{Token: token, HTTP: loopback.Client(), Mirrors: t.TempDir(), APIURL: server.URL, GitURL: server.URL + "/git"}))
	return f
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := r.Method + " " + r.URL.Path
	if r.FormValue("page") == "2" {
		key += " 2"
	}
	answer, ok := f.answers[key]
	if !ok || r.Header.Get("Authorization") != "Bearer "+token {
		http.NotFound(w, r)
		return
	}
	if _, more := f.answers[key+" 2"]; more {
		w.Header().Set("Link", `<`+r.URL.Path+`?page=2>; rel="next"`)
	}
	if r.Method == http.MethodPost {
		f.posted = append(f.posted, string(must(io.ReadAll(r.Body))))
	}
	fmt.Fprint(w, answer)
}

func (f *fake) answer(key, body string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answers[strings.Replace(key, "~", "/repos/acme/blog", 1)] = body
}

func (f *fake) do(request Request) (string, error) {
	request.Repo = cmp.Or(request.Repo, "acme/blog")
	return f.client.Do(f.Context(), f.access, request)
}

// says checks that a request succeeds with each of the parts, in order.
func (f *fake) says(request Request, parts ...string) string {
	f.Helper()
	text, err := f.do(request)
	rest, found := text, err == nil
	for i := 0; found && i < len(parts); i++ {
		_, rest, found = strings.Cut(rest, parts[i])
	}
	if !found {
		f.Fatalf("%+v: want %q, got %q, %v", request, parts, text, err)
	}
	return text
}

func (f *fake) refuses(request Request, reason string) {
	f.Helper()
	if text, err := f.do(request); err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), token) {
		f.Errorf("%+v: want an error with %q, got %q, %v", request, reason, text, err)
	}
}

func TestOnlyGrantedRepositories(t *testing.T) {
	f := newFake(t)
	f.answer("GET /repos/tools/cli/issues", `[]`)
	f.says(Request{Action: ListIssues, Repo: "https://github.com/tools/cli.git"}, "None")
	for _, repo := range []string{"acme/payroll", "acme/blog2", "toolsmith/cli"} {
		f.refuses(Request{Action: ListIssues, Repo: repo}, "not granted")
	}
	for _, repo := range []string{"tools/..", "tools/../acme/payroll", "tools/%2e%2e", "tools/cli?x", "tools/*", "https://" + token + "@elsewhere/tools/cli"} {
		f.refuses(Request{Action: ListIssues, Repo: repo}, "owner/name")
	}
	f.answer("GET /repos/acme/payroll/issues/1", `{}`)
	f.mux.Handle("/repos/acme/blog/issues/1", http.RedirectHandler("/repos/acme/payroll/issues/1", http.StatusMovedPermanently))
	f.refuses(Request{Action: Read, Number: 1}, "moved")
	if f.access.Repos.Validate() != nil || (Grants{"*/*"}).Validate() == nil || (Grants{"acme"}).Validate() == nil {
		t.Error("grants are validated wrongly")
	}
}

func TestGitGoesToTheTokensOwnSite(t *testing.T) {
	for apiURL, site := range map[string]string{"": "https://github.com", "https://git.example/api/v3": "https://git.example"} {
		client := must(New(Options{HTTP: loopback.Client(), APIURL: apiURL}))
		if got := client.RemoteURL(Repo{"acme", "blog"}); got != site+"/acme/blog.git" {
			t.Errorf("%q gave %s", apiURL, got)
		}
	}
}

func TestBadRequestsSayWhatToChange(t *testing.T) {
	f := newFake(t)
	f.refuses(Request{Action: "merge"}, "no action")
	f.refuses(Request{Action: Read}, "needs a number")
	f.refuses(Request{Action: OpenPull, Title: "x"}, "needs a branch")
	f.refuses(Request{Action: Clone}, "needs a shell")
	f.refuses(Request{Action: Read, Number: 9}, "no such thing")
	f.mux.HandleFunc("POST /repos/acme/blog/pulls", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message":"Validation Failed","errors":[{"message":"A pull request already exists"}]}`, http.StatusUnprocessableEntity)
	})
	f.refuses(Request{Action: OpenPull, Title: "x", Branch: "y"}, "already exists")
}

func TestListsArePaged(t *testing.T) {
	f := newFake(t)
	f.answer("GET ~/issues", `[{"number":3,"title":"Typo","state":"open","labels":[{"name":"bug"}]},{"number":2,"title":"A pull","pull_request":{}}]`)
	f.answer("GET ~/issues 2", `[{"number":1,"title":"Oldest"}]`)
	f.answer("GET ~/pulls", `[{"number":2,"title":"A pull","merged_at":"2026-01-01T00:00:00Z"}]`)
	if text := f.says(Request{Action: ListIssues}, "#3 Typo (open", "[bug]", "more on page 2"); strings.Contains(text, "A pull") {
		t.Errorf("a pull request is among the issues: %s", text)
	}
	f.says(Request{Action: ListIssues, Page: 2}, "#1 Oldest")
	f.says(Request{Action: ListPulls}, "#2 A pull (merged")
}

func (f *fake) openPullRequest() {
	f.answer("GET ~/issues/7", `{"number":7,"body":"Adds RSS","pull_request":{}}`)
	f.answer("GET ~/pulls/7", `{"number":7,"title":"Feed","state":"open","head":{"ref":"feed","sha":"abc"},"base":{"ref":"main"}}`)
	f.answer("GET ~/pulls/7/reviews", `[{"state":"PENDING"}]`)
	f.answer("GET ~/commits/abc/check-runs", `{"check_runs":[{"name":"test","status":"in_progress"}]}`)
	f.answer("GET ~/commits/abc/status", `{"statuses":[{"context":"deploy","state":"success"}]}`)
}

func TestReadsAWholeDiscussion(t *testing.T) {
	f := newFake(t)
	f.openPullRequest()
	f.answer("GET ~/issues/7/comments", `[{"body":"first\nline","created_at":"2026-01-01T00:00:00Z"}]`)
	f.answer("GET ~/issues/7/comments 2", `[{"body":"`+strings.Repeat("長", 25_000)+`last","created_at":"2026-01-04T00:00:00Z"}]`)
	f.answer("GET ~/pulls/7/reviews", `[{"state":"CHANGES_REQUESTED","user":{"login":"owner"},"author_association":"OWNER","submitted_at":"2026-01-02T00:00:00Z"}]`)
	f.answer("GET ~/pulls/7/comments", `[{"body":"escape this","path":"feed.go","line":12,"created_at":"2026-01-03T00:00:00Z"}]`)
	f.says(Request{Action: Read, Number: 7}, "feed into main", "Adds RSS", "> first\n> line", "owner (owner) requested changes", "feed.go:12", "page 1 of 2")
	f.says(Request{Action: Read, Number: 7, Page: 2}, "長last")
	f.refuses(Request{Action: Read, Number: 7, Page: 3}, "last page is 2")
	f.answer("GET ~/pulls/8", "diff --git a/feed.go b/feed.go")
	f.says(Request{Action: Diff, Number: 8}, "diff --git")
}

func TestWrites(t *testing.T) {
	f := newFake(t)
	f.answer("POST ~/issues", `{"number":4}`)
	f.answer("POST ~/issues/4/comments", `{"html_url":"link"}`)
	f.answer("POST ~/pulls", `{"number":5}`)
	f.says(Request{Action: OpenIssue, Title: "T", Body: "B"}, "#4")
	f.says(Request{Action: Comment, Number: 4, Body: "C"}, "link")
	f.says(Request{Action: OpenPull, Title: "P", Branch: "feed"}, "#5")
	want := `{"title":"T","body":"B"}` + "\n" + `{"body":"C"}` + "\n" + `{"title":"P","head":"feed","base":"main","body":""}` + "\n"
	if got := strings.Join(f.posted, ""); got != want {
		t.Errorf("posted %s", got)
	}
}

func TestRateLimits(t *testing.T) {
	f := newFake(t)
	replies := make(chan func(http.ResponseWriter), 5)
	reply := func(status int, headers ...string) {
		replies <- func(w http.ResponseWriter) {
			for i := 0; i < len(headers); i += 2 {
				w.Header().Set(headers[i], headers[i+1])
			}
			w.WriteHeader(status)
			fmt.Fprint(w, `{"number":4}`)
		}
	}
	f.mux.HandleFunc("POST /repos/acme/blog/issues", func(w http.ResponseWriter, _ *http.Request) { (<-replies)(w) })
	open := Request{Action: OpenIssue, Title: "T"}

	reply(http.StatusTooManyRequests, "Retry-After", "0")
	reply(http.StatusForbidden, "Retry-After", "0")
	reply(http.StatusCreated)
	f.says(open, "#4")

	reply(http.StatusBadGateway)
	f.refuses(open, "look before repeating")

	reply(http.StatusForbidden, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "4102444800")
	for range 2 { // the second asks nothing of GitHub
		_, err := f.do(open)
		if _, ok := errors.AsType[*RateLimitError](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func TestWaitingOnAPullRequest(t *testing.T) {
	f := newFake(t)
	f.openPullRequest()
	var before PullState
	expect := func(want string) {
		t.Helper()
		now := must(f.client.PullState(t.Context(), Repo{"acme", "blog"}, 7))
		if got := now.Since(before); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		before = now
	}
	expect("")
	f.answer("GET ~/commits/abc/check-runs 2", `{"check_runs":[{"name":"lint","conclusion":"failure","output":{"summary":"unused x"}}]}`)
	expect("checks failed: lint")
	expect("")
	f.says(Request{Action: Checks, Number: 7}, "test: in_progress", "lint: failure", "unused x", "deploy: success")

	f.answer("GET ~/pulls/7/reviews", `[{"state":"APPROVED","user":{"login":"owner"}}]`)
	expect("owner approved")

	// A new commit fails the same check, which the token can now see only through Actions.
	f.answer("GET ~/pulls/7", `{"state":"open","head":{"sha":"def"}}`)
	f.mux.HandleFunc("/repos/acme/blog/commits/def/check-runs", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	f.answer("GET ~/actions/runs", `{"workflow_runs":[{"name":"lint","conclusion":"failure"}]}`)
	f.answer("GET ~/commits/def/status", `{}`)
	expect("checks failed: lint")

	f.answer("GET ~/pulls/7", `{"state":"closed"}`)
	expect("closed without merging")
	f.answer("GET ~/pulls/7", `{"state":"closed","merged_at":"2026-01-01T00:00:00Z"}`)
	expect("merged")
}

func TestBackupRepositories(t *testing.T) {
	f := newFake(t)
	f.answer("GET /user", `{"login":"Me"}`)
	f.answer("POST /user/repos", `{"full_name":"Me/home","private":true}`)
	f.answer("POST /orgs/acme/repos", `{"full_name":"acme/home","private":true}`)
	for owner, want := range map[string]string{"": "Me/home", "me": "Me/home", "acme": "acme/home"} {
		if got := must(f.client.CreatePrivateRepo(t.Context(), Repo{owner, "home"})); got.String() != want || !strings.Contains(f.posted[len(f.posted)-1], `"private":true`) {
			t.Errorf("made %s with %s", got, f.posted)
		}
	}
	for answer, want := range map[string]bool{`{"private":true}`: true, `{"private":false}`: false, `{"private":true,"visibility":"internal"}`: false} {
		f.answer("GET ~", answer)
		if must(f.client.IsPrivate(t.Context(), must(ParseRepo("git@github.com:acme/blog.git")))) != want {
			t.Errorf("%s is not %t", answer, want)
		}
	}
}
