package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/google/go-github/v62/github"
)

func (c *Client) list(ctx context.Context, repo Repo, request Request) (string, error) {
	page := api.ListOptions{Page: request.Page, PerPage: perPage / 2}
	lines, response, err := send(ctx, func() (lines []string, _ *api.Response, _ error) {
		if request.Action == ListPulls {
			pulls, response, err := c.api.PullRequests.List(ctx, repo.Owner, repo.Name, &api.PullRequestListOptions{State: request.State, ListOptions: page})
			for _, pull := range pulls {
				lines = append(lines, pullLine(pull))
			}
			return lines, response, err
		}
		issues, response, err := c.api.Issues.ListByRepo(ctx, repo.Owner, repo.Name, &api.IssueListByRepoOptions{State: request.State, ListOptions: page})
		for _, issue := range slices.DeleteFunc(issues, (*api.Issue).IsPullRequest) {
			lines = append(lines, issueLine(issue))
		}
		return lines, response, err
	})
	if err == nil && response.NextPage != 0 {
		lines = append(lines, fmt.Sprintf("[more on page %d]", response.NextPage))
	}
	return cmp.Or(strings.Join(lines, "\n"), "None."), err
}

func issueLine(issue *api.Issue) string {
	parts := []string{fmt.Sprintf("#%d %s (%s, by %s)", issue.GetNumber(), issue.GetTitle(), issue.GetState(), issue.GetUser().GetLogin())}
	for _, label := range issue.Labels {
		parts = append(parts, "["+label.GetName()+"]")
	}
	return strings.Join(parts, " ")
}

func pullLine(pull *api.PullRequest) string {
	state := pull.GetState()
	if pull.MergedAt != nil {
		state = "merged"
	} else if pull.GetDraft() {
		state += " draft"
	}
	return fmt.Sprintf("#%d %s (%s, by %s, %s into %s)",
		pull.GetNumber(), pull.GetTitle(), state, pull.GetUser().GetLogin(), pull.GetHead().GetRef(), pull.GetBase().GetRef())
}

// remark is a comment or a review.
type remark struct {
	at               time.Time
	who, role, about string
	body             string
}

// authored is what GitHub's comments, reviews and line notes have in common.
type authored interface {
	GetUser() *api.User
	GetAuthorAssociation() string
	GetBody() string
}

func newRemark(from authored, at api.Timestamp, about string) remark {
	return remark{at.Time, from.GetUser().GetLogin(), from.GetAuthorAssociation(), about, from.GetBody()}
}

// read returns an issue or a pull request with its whole discussion, oldest first.
func (c *Client) read(ctx context.Context, repo Repo, number int) (string, error) {
	issue, err := one(ctx, func() (*api.Issue, *api.Response, error) { return c.api.Issues.Get(ctx, repo.Owner, repo.Name, number) })
	if err != nil {
		return "", err
	}
	comments, err := all(ctx, func(page api.ListOptions) ([]*api.IssueComment, *api.Response, error) {
		return c.api.Issues.ListComments(ctx, repo.Owner, repo.Name, number, &api.IssueListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return "", err
	}
	var remarks []remark
	for _, comment := range comments {
		remarks = append(remarks, newRemark(comment, comment.GetCreatedAt(), "commented"))
	}
	heading := issueLine(issue)
	if issue.IsPullRequest() {
		pull, errPull := c.pull(ctx, repo, number)
		reviews, errReviews := c.reviews(ctx, repo, number)
		notes, errNotes := all(ctx, func(page api.ListOptions) ([]*api.PullRequestComment, *api.Response, error) {
			return c.api.PullRequests.ListComments(ctx, repo.Owner, repo.Name, number, &api.PullRequestListCommentsOptions{ListOptions: page})
		})
		if err := cmp.Or(errPull, errReviews, errNotes); err != nil {
			return "", err
		}
		heading = pullLine(pull)
		for _, review := range reviews {
			remarks = append(remarks, newRemark(review, review.GetSubmittedAt(), verdict(review)))
		}
		for _, note := range notes {
			place := fmt.Sprintf("on %s:%d", note.GetPath(), cmp.Or(note.GetLine(), note.GetOriginalLine()))
			remarks = append(remarks, newRemark(note, note.GetCreatedAt(), place))
		}
	}
	slices.SortStableFunc(remarks, func(a, b remark) int { return a.at.Compare(b.at) })
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%s\n\n%s", heading, issue.GetHTMLURL(), issue.GetBody())
	for _, r := range remarks {
		// Quoted, so that a stranger's comment cannot pass for the owner's.
		fmt.Fprintf(&text, "\n\n%s (%s) %s, %s:\n> %s",
			r.who, strings.ToLower(r.role), r.about, r.at.Format(time.DateOnly), strings.ReplaceAll(r.body, "\n", "\n> "))
	}
	return text.String(), nil
}

func (c *Client) comment(ctx context.Context, repo Repo, request Request) (string, error) {
	comment, err := one(ctx, func() (*api.IssueComment, *api.Response, error) {
		return c.api.Issues.CreateComment(ctx, repo.Owner, repo.Name, request.Number, &api.IssueComment{Body: &request.Body})
	})
	return "Commented: " + comment.GetHTMLURL(), err
}

func (c *Client) openIssue(ctx context.Context, repo Repo, request Request) (string, error) {
	issue, err := one(ctx, func() (*api.Issue, *api.Response, error) {
		return c.api.Issues.Create(ctx, repo.Owner, repo.Name, &api.IssueRequest{Title: &request.Title, Body: &request.Body})
	})
	return fmt.Sprintf("Opened issue #%d: %s", issue.GetNumber(), issue.GetHTMLURL()), err
}

// IssueEvents returns what has happened to a repository's issues after an event and since a time, newest first.
func (c *Client) IssueEvents(ctx context.Context, repo Repo, after int64, since time.Time) ([]*api.IssueEvent, error) {
	old := func(e *api.IssueEvent) bool { return e.GetID() <= after || e.GetCreatedAt().Before(since) }
	return all(ctx, func(page api.ListOptions) ([]*api.IssueEvent, *api.Response, error) {
		events, response, err := c.api.Issues.ListRepositoryEvents(ctx, repo.Owner, repo.Name, &page)
		if err == nil && (slices.ContainsFunc(events, old) || page.Page == maxPages) {
			response.NextPage = 0
		}
		return slices.DeleteFunc(events, old), response, err
	})
}
