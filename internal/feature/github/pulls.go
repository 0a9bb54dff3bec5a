package github

import (
	"context"
	"fmt"
	"slices"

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
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Opened pull request #%d: %s", pull.GetNumber(), pull.GetHTMLURL()), nil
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
