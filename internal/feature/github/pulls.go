package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v62/github"
)

func (c *Client) pull(ctx context.Context, repo Repo, number int) (*api.PullRequest, error) {
	return one(ctx, func() (*api.PullRequest, *api.Response, error) {
		return c.api.PullRequests.Get(ctx, repo.Owner, repo.Name, number)
	})
}

func (c *Client) diff(ctx context.Context, repo Repo, number int) (string, error) {
	return one(ctx, func() (string, *api.Response, error) {
		return c.api.PullRequests.GetRaw(ctx, repo.Owner, repo.Name, number, api.RawOptions{Type: api.Diff})
	})
}

func (c *Client) openPull(ctx context.Context, repo Repo, request Request) (string, error) {
	if request.Base == "" {
		found, err := c.repository(ctx, repo)
		if err != nil {
			return "", err
		}
		request.Base = found.GetDefaultBranch()
	}
	pull, err := one(ctx, func() (*api.PullRequest, *api.Response, error) {
		return c.api.PullRequests.Create(ctx, repo.Owner, repo.Name,
			&api.NewPullRequest{Title: &request.Title, Body: &request.Body, Head: &request.Branch, Base: &request.Base})
	})
	return fmt.Sprintf("Opened pull request #%d: %s", pull.GetNumber(), pull.GetHTMLURL()), err
}

// reviews returns the submitted reviews, oldest first.
func (c *Client) reviews(ctx context.Context, repo Repo, number int) ([]*api.PullRequestReview, error) {
	reviews, err := all(ctx, func(page api.ListOptions) ([]*api.PullRequestReview, *api.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, repo.Owner, repo.Name, number, &page)
	})
	reviews = slices.DeleteFunc(reviews, func(review *api.PullRequestReview) bool { return review.GetState() == "PENDING" })
	slices.SortStableFunc(reviews, func(a, b *api.PullRequestReview) int { return a.GetSubmittedAt().Compare(b.GetSubmittedAt().Time) })
	return reviews, err
}

func verdict(review *api.PullRequestReview) string {
	switch review.GetState() {
	case "APPROVED":
		return "approved"
	case "CHANGES_REQUESTED":
		return "requested changes"
	}
	return "reviewed"
}

// PullState is what a ticket can wait for in a pull request. It is comparable,
// and its JSON form can be stored. The zero value is a pull request just opened.
type PullState struct {
	Merged     bool   `json:"merged,omitempty"`
	Closed     bool   `json:"closed,omitempty"`
	Reviews    int    `json:"reviews,omitempty"`
	LastReview string `json:"lastReview,omitempty"`
	Head       string `json:"head,omitempty"`
	// Failed names the checks that fail on Head, one a line.
	Failed string `json:"failed,omitempty"`
}

// PullState reads a pull request's state, in four requests while it is open.
func (c *Client) PullState(ctx context.Context, repo Repo, number int) (PullState, error) {
	pull, err := c.pull(ctx, repo, number)
	if err != nil {
		return PullState{}, err
	}
	state := PullState{Merged: pull.MergedAt != nil, Closed: pull.GetState() == "closed", Head: pull.GetHead().GetSHA()}
	if state.Closed {
		return state, nil
	}
	reviews, err := c.reviews(ctx, repo, number)
	if err != nil {
		return PullState{}, err
	}
	if state.Reviews = len(reviews); state.Reviews > 0 {
		last := reviews[len(reviews)-1]
		state.LastReview = last.GetUser().GetLogin() + " " + verdict(last)
	}
	checks, err := c.checks(ctx, repo, state.Head)
	if err != nil {
		return PullState{}, err
	}
	var failed []string
	for _, check := range checks {
		if check.failed() {
			failed = append(failed, check.name)
		}
	}
	slices.Sort(failed)
	state.Failed = strings.Join(failed, "\n")
	return state, nil
}

// Since describes what has happened that is worth waking a ticket for: a merge,
// a closing, a review or a newly failed check. It is empty if nothing has.
func (s PullState) Since(before PullState) string {
	switch {
	case s.Merged && !before.Merged:
		return "merged"
	case s.Closed && !before.Closed:
		return "closed without merging"
	}
	var news []string
	if s.Reviews > before.Reviews {
		news = append(news, s.LastReview)
	}
	failed := slices.DeleteFunc(strings.Split(s.Failed, "\n"), func(name string) bool {
		return name == "" || s.Head == before.Head && slices.Contains(strings.Split(before.Failed, "\n"), name)
	})
	if len(failed) > 0 {
		news = append(news, "checks failed: "+strings.Join(failed, ", "))
	}
	return strings.Join(news, "; ")
}
