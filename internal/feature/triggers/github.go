package triggers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"

	"justin/internal/feature/github"
	"justin/internal/journal"
)

func fromGitHub(kind string, body []byte) Event {
	if form, _ := url.ParseQuery(string(body)); !json.Valid(body) { // a webhook's default is JSON in a form
		body = []byte(form.Get("payload"))
	}
	var p struct {
		api.IssuesEvent
		PullRequest     *api.Issue `json:"pull_request"`
		Comment, Review *api.IssueComment
	}
	_ = json.Unmarshal(body, &p) // it fills what it can
	repo, issue := p.Repo.GetFullName(), cmp.Or(p.Issue, p.PullRequest)
	if issue == nil {
		return Event{Subject: repo + "/" + kind, Title: repo + " " + kind + " " + p.GetAction(), Text: string(body)}
	}
	e := aboutIssue(repo, issue, p.GetAction(), p.Sender)
	if remark := cmp.Or(p.Comment, p.Review); remark != nil {
		e.Text = fmt.Sprintf("%s %s by %s\n%s\n\n%s", kind, p.GetAction(), p.Sender.GetLogin(), remark.GetHTMLURL(), remark.GetBody())
	}
	return e
}

// aboutIssue opens a second ticket only for what asks for new work. Else a mindset's own parting comment would.
func aboutIssue(repo string, issue *api.Issue, action string, by *api.User) Event {
	name := fmt.Sprintf("%s#%d", repo, issue.GetNumber())
	text := fmt.Sprintf("%s by %s\n%s\n\n%s wrote: %s\n%s", action, by.GetLogin(), issue.GetHTMLURL(), issue.GetUser().GetLogin(), issue.GetTitle(), issue.GetBody())
	return Event{Subject: strings.ToLower(name), Title: name + ": " + issue.GetTitle(), Text: text,
		Followup: !slices.Contains([]string{"opened", "reopened", "labeled"}, action), Resolved: action == "closed"}
}

// cursor is how far a repository's events have been read.
type cursor struct {
	Since    time.Time // of the first look; what was labelled before is left alone
	Last     int64
	Failures int // in a row
}

// poll goes by who gave the label, and not by who wrote the issue.
func (s *Service) poll(ctx context.Context, t Trigger, repo github.Repo) error {
	const tellAfter = 5 // failures, which are then more than a hiccup
	c, err := journal.View(s.Journal, func(tx *journal.Tx) cursor { return journal.GetRecord[cursor](tx, t.scope("cursor"), repo.String()) })
	if err != nil {
		return err
	}
	c.Since = cmp.Or(c.Since, time.Now().Truncate(time.Second))
	events, failure := s.GitHub().IssueEvents(ctx, repo, c.Last, c.Since)
	return s.Journal.Update(func(tx *journal.Tx) {
		if c.Failures++; failure == nil {
			c.Failures = 0
		} else if c.Failures == tellAfter {
			s.tell(tx, t, fmt.Sprintf("cannot read the issues of %s, and keeps trying: %v", repo, failure))
		}
		for _, e := range slices.Backward(events) {
			listed := slices.ContainsFunc(t.From, func(login string) bool { return strings.EqualFold(login, e.GetActor().GetLogin()) })
			wanted := e.GetEvent() == "closed" || e.GetEvent() == "labeled" && listed && strings.EqualFold(e.GetLabel().GetName(), t.Label)
			if wanted && !s.Deliver(tx, t.Name, aboutIssue(repo.String(), e.Issue, e.GetEvent(), e.Actor)) {
				break // it is read again at the next look
			}
			c.Last = e.GetID()
		}
		journal.SetRecord(tx, t.scope("cursor"), repo.String(), c)
	})
}
