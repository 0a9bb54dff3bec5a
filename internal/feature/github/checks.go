package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v62/github"
)

// check is a check run, a workflow run or a commit status.
type check struct{ name, outcome, detail, link string }

func (c check) failed() bool {
	return slices.Contains([]string{"failure", "error", "timed_out", "startup_failure", "action_required"}, c.outcome)
}

func (c *Client) checks(ctx context.Context, repo Repo, commit string) ([]check, error) {
	runs, err := all(ctx, func(page api.ListOptions) (checks []check, _ *api.Response, _ error) {
		list, response, err := c.api.Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, commit, &api.ListCheckRunsOptions{ListOptions: page})
		for _, run := range cmp.Or(list, &api.ListCheckRunsResults{}).CheckRuns {
			detail := run.GetOutput().GetTitle() + " " + run.GetOutput().GetSummary()
			checks = append(checks, check{run.GetName(), cmp.Or(run.GetConclusion(), run.GetStatus()), detail, run.GetHTMLURL()})
		}
		return checks, response, err
	})
	if errors.Is(err, errForbidden) { // a token that cannot read checks may still read Actions
		runs, err = all(ctx, func(page api.ListOptions) (checks []check, _ *api.Response, _ error) {
			options := &api.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page}
			list, response, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, repo.Owner, repo.Name, options)
			for _, run := range cmp.Or(list, &api.WorkflowRuns{}).WorkflowRuns {
				checks = append(checks, check{run.GetName(), cmp.Or(run.GetConclusion(), run.GetStatus()), "", run.GetHTMLURL()})
			}
			return checks, response, err
		})
	}
	if err != nil {
		return nil, err
	}
	statuses, err := all(ctx, func(page api.ListOptions) (checks []check, _ *api.Response, _ error) {
		list, response, err := c.api.Repositories.GetCombinedStatus(ctx, repo.Owner, repo.Name, commit, &page)
		for _, status := range cmp.Or(list, &api.CombinedStatus{}).Statuses {
			checks = append(checks, check{status.GetContext(), status.GetState(), status.GetDescription(), status.GetTargetURL()})
		}
		return checks, response, err
	})
	return append(runs, statuses...), err
}

func (c *Client) describeChecks(ctx context.Context, repo Repo, number int) (string, error) {
	pull, err := c.pull(ctx, repo, number)
	if err != nil {
		return "", err
	}
	checks, err := c.checks(ctx, repo, pull.GetHead().GetSHA())
	var lines []string
	for _, check := range checks {
		line := check.name + ": " + check.outcome
		if check.failed() {
			line = fmt.Sprintf("%s %s\n  %.2000s", line, check.link, check.detail)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No checks have reported."), err
}
