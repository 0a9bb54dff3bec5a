package github

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

// waiting is a ticket that waits for pull request 7, on a GitHub with no network.
type waiting struct {
	*assistanttest.World
	hub      *fake
	post     assistanttest.Room
	requests atomic.Int64
	status   atomic.Int64 // of every answer, unless zero
	revoked  atomic.Bool
}

func (w *waiting) RoundTrip(r *http.Request) (*http.Response, error) {
	w.requests.Add(1)
	answer := httptest.NewRecorder()
	switch status := int(w.status.Load()); status {
	case 0:
		w.hub.ServeHTTP(answer, r)
	case http.StatusTooManyRequests:
		answer.Header().Set("Retry-After", "3600")
		fallthrough
	default:
		answer.WriteHeader(status)
	}
	response := answer.Result()
	response.Request = r
	return response, nil
}

func whileWaiting(t *testing.T, scenario func(*testing.T, *waiting)) {
	synctest.Test(t, func(t *testing.T) {
		w := &waiting{hub: &fake{T: t, answers: map[string]string{}}}
		w.hub.answer("GET ~/pulls/7", `{"state":"open","head":{"sha":"abc"}}`)
		w.hub.answer("GET ~/pulls/7/reviews", `[]`)
		w.hub.answer("GET ~/commits/abc/check-runs", `{}`)
		w.hub.answer("GET ~/commits/abc/status", `{}`)
		w.World = assistanttest.New(t, func(r modeltest.Request) modeltest.Reply {
			if r.Asked("Ship it") && len(r.Results()) == 0 {
				return modeltest.Use("github", modeltest.Args{"action": "wait", "repo": "acme/blog", "number": 7})
			}
			return modeltest.Say("Heard: " + r.Input() + strings.Join(r.Results(), ""))
		})
		w.Patience = 2 * time.Hour
		w.Features = func(a *assistant.Assistant) []assistant.Feature {
			client := must(New(Options{Token: token, HTTP: &http.Client{Transport: w}, APIURL: "http://127.0.0.1"}))
			desk := NewService(a.Journal, func(id journal.MindsetID) (*Client, Grants) {
				if id != "design-engineer" || w.revoked.Load() {
					return client, nil
				}
				return client, Grants{"acme/blog"}
			}, nil)
			return []assistant.Feature{desk.Feature()}
		}
		w.Start()
		w.post = w.Chat.Forum("dev").Post("The blog", "Ship it")
		w.post.Hear("You will be woken")
		w.post.Tagged(chat.InProgress)
		scenario(t, w)
	})
}

// asksIn counts the requests that GitHub gets in a while.
func (w *waiting) asksIn(while time.Duration) int64 {
	before := w.requests.Load()
	time.Sleep(while)
	return w.requests.Load() - before
}

func TestNewsWakesTheTicketOnceAfterACrash(t *testing.T) {
	for news, change := range map[string][2]string{
		"merged":                 {"GET ~/pulls/7", `{"state":"closed","merged_at":"2030-01-01T00:00:00Z"}`},
		"closed without merging": {"GET ~/pulls/7", `{"state":"closed"}`},
		"kim requested changes":  {"GET ~/pulls/7/reviews", `[{"state":"CHANGES_REQUESTED","user":{"login":"kim"}}]`},
		"checks failed: lint":    {"GET ~/commits/abc/check-runs", `{"check_runs":[{"name":"lint","conclusion":"failure"}]}`},
	} {
		t.Run(news, func(t *testing.T) {
			whileWaiting(t, func(t *testing.T, w *waiting) {
				time.Sleep(time.Hour)
				w.Kill()
				w.hub.answer(change[0], change[1])
				w.Start()
				w.post.Hear("acme/blog#7: " + news)
				w.post.Tagged(chat.Review)
				if asks := w.asksIn(24 * time.Hour); asks != 0 || w.post.Times("News of") != 1 {
					t.Errorf("%d requests followed, and the news came %d times", asks, w.post.Times("News of"))
				}
				w.Do(func(tx *journal.Tx) {
					wake := tx.Input(journal.Get[journal.InputID](tx, "SELECT id FROM inbox WHERE kind = 'wake'"))
					if wake.Person != journal.Owner || tx.Input(journal.InputID(wake.Request)).Text != "Ship it" {
						t.Errorf("the wake does not stem from the request: %+v", wake)
					}
					if strings.Contains(wake.Text, "\nlint: failure") != strings.HasPrefix(news, "checks") {
						t.Errorf("only a failed check brings the checks' details: %q", wake.Text)
					}
				})
			})
		})
	}
}

func TestLookingBacksOffAndHeedsTheRateLimit(t *testing.T) {
	whileWaiting(t, func(t *testing.T, w *waiting) {
		time.Sleep(24 * time.Hour)
		if asks := w.asksIn(time.Hour); asks != 6*4 {
			t.Errorf("after a day it makes %d requests an hour", asks)
		}
		w.status.Store(http.StatusTooManyRequests)
		if asks := w.asksIn(time.Hour); asks != 1 {
			t.Errorf("it made %d requests in spite of the limit", asks)
		}
		w.status.Store(http.StatusUnauthorized)
		time.Sleep(24 * time.Hour)
		if told := w.Chat.Times("refuses the token"); told != 1 {
			t.Errorf("the owner was told %d times", told)
		}
		w.status.Store(0)
		w.hub.answer("GET ~/pulls/7", `{"state":"closed"}`)
		w.post.Hear("closed without merging")
	})
}

func TestClosingTheTicketEndsTheWait(t *testing.T) {
	for _, status := range []chat.Status{chat.Cancelled, chat.Done} {
		whileWaiting(t, func(t *testing.T, w *waiting) {
			w.post.Retag(status)
			w.hub.answer("GET ~/pulls/7", `{"state":"closed"}`)
			if asks := w.asksIn(24 * time.Hour); asks != 0 || w.post.Times("News of") != 0 {
				t.Errorf("%s: %d requests followed\n%s", status, asks, w.Transcript())
			}
		})
	}
}

func TestALostGrantEndsTheWait(t *testing.T) {
	whileWaiting(t, func(t *testing.T, w *waiting) {
		w.revoked.Store(true)
		w.post.Hear("not granted")
		if w.Asked("not granted").Offers("github") {
			t.Error("the tool is still offered")
		}
	})
}

func TestAClosedPullRequestIsNotWaitedFor(t *testing.T) {
	whileWaiting(t, func(_ *testing.T, w *waiting) {
		w.hub.answer("GET ~/pulls/7", `{"state":"closed"}`)
		late := w.Chat.Forum("dev").Post("Again", "Ship it")
		late.Hear("nothing to wait for")
		late.Tagged(chat.Review)
	})
}
