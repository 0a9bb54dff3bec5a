package github

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestAFailedCheckBringsItsAnnotationsAndLog(t *testing.T) {
	f := newFake(t)
	f.answer("GET ~/pulls/7", `{"head":{"sha":"abc"}}`)
	f.answer("GET ~/commits/abc/status", `{}`)
	f.answer("GET ~/commits/abc/check-runs", `{"check_runs":[{"id":5,"name":"test","conclusion":"failure","app":{"slug":"github-actions"}}]}`)
	f.answer("GET ~/check-runs/5/annotations", `[{"path":"feed.go","start_line":12,"message":"undefined: rss"}]`)
	f.says(Request{Action: Checks, Number: 7}, "test: failure", "feed.go:12: undefined: rss", "could not be read")

	f.mux.HandleFunc("/repos/acme/blog/actions/jobs/5/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.Host+"/storage", http.StatusFound)
	})
	f.mux.HandleFunc("/storage", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the log's host was sent the token")
		}
		const at = "2026-05-01T10:00:00.1234567Z "
		fmt.Fprint(w, at+"setting up\n", strings.Repeat(at+"ok\n", 500), at+"\x1b[31mFAIL TestFeed\x1b[0m\n", at+"##[error]exit code 1\n", strings.Repeat(at+"cleaning up\n", 100))
	})
	const end = "\nFAIL TestFeed\n##[error]exit code 1"
	if text := f.says(Request{Action: Checks, Number: 7}, "feed.go:12", end); strings.Contains(text, "ing up") {
		t.Errorf("more than the end of the failed step: %s", text)
	}

	f.mux.HandleFunc("/repos/acme/blog/commits/abc/check-runs", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	f.answer("GET ~/actions/runs", `{"workflow_runs":[{"id":9,"name":"CI","conclusion":"failure"}]}`)
	f.answer("GET ~/actions/runs/9/jobs", `{"jobs":[{"id":4,"name":"lint","conclusion":"success"},{"id":5,"name":"test","conclusion":"failure"}]}`)
	f.says(Request{Action: Checks, Number: 7}, "CI: failure", "Job test", end)
}
