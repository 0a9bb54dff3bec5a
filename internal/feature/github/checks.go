package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	api "github.com/google/go-github/v62/github"

	"justin/internal/lazy"
)

// check is a check run, a workflow run or a commit status.
type check struct {
	name, outcome, detail, link string
	job, workflow               int64 // a check run of Actions is a job
}

func (c check) failed() bool {
	return slices.Contains([]string{"failure", "error", "timed_out", "startup_failure", "action_required"}, c.outcome)
}

func (c *Client) checks(ctx context.Context, repo Repo, commit string) ([]check, error) {
	runs, err := all(ctx, func(page api.ListOptions) (checks []check, _ *api.Response, _ error) {
		list, response, err := c.api.Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, commit, &api.ListCheckRunsOptions{ListOptions: page})
		for _, run := range cmp.Or(list, &api.ListCheckRunsResults{}).CheckRuns {
			detail := run.GetOutput().GetTitle() + " " + run.GetOutput().GetSummary()
			checks = append(checks, check{run.GetName(), cmp.Or(run.GetConclusion(), run.GetStatus()), detail, run.GetHTMLURL(), run.GetID(), 0})
		}
		return checks, response, err
	})
	if errors.Is(err, errForbidden) { // a token that cannot read checks may still read Actions
		runs, err = all(ctx, func(page api.ListOptions) (checks []check, _ *api.Response, _ error) {
			options := &api.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page}
			list, response, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, repo.Owner, repo.Name, options)
			for _, run := range cmp.Or(list, &api.WorkflowRuns{}).WorkflowRuns {
				checks = append(checks, check{run.GetName(), cmp.Or(run.GetConclusion(), run.GetStatus()), "", run.GetHTMLURL(), 0, run.GetID()})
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
			checks = append(checks, check{status.GetContext(), status.GetState(), status.GetDescription(), status.GetTargetURL(), 0, 0})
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
	explained := 0
	for _, check := range checks {
		line := check.name + ": " + check.outcome
		if check.failed() {
			line = fmt.Sprintf("%s %s\n  %.2000s", line, check.link, check.detail)
			if explained++; explained <= 3 {
				line += c.failure(ctx, repo, check)
			}
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No checks have reported."), err
}

// logNoise is a log's times and colours.
var logNoise = lazy.Regexp(`(?m)^\S+Z |\x1b\[[\d;]*m`)

// failure returns a failed check's annotations and the end of its log, as far as the token can read them.
func (c *Client) failure(ctx context.Context, repo Repo, failed check) (text string) {
	if failed.workflow != 0 {
		list, _, _ := c.api.Actions.ListWorkflowJobs(ctx, repo.Owner, repo.Name, failed.workflow, nil)
		jobs := cmp.Or(list, &api.Jobs{}).Jobs
		if i := slices.IndexFunc(jobs, func(j *api.WorkflowJob) bool { return check{outcome: j.GetConclusion()}.failed() }); i >= 0 {
			failed.job, text = jobs[i].GetID(), "\n  Job "+jobs[i].GetName()
		}
	}
	if failed.job == 0 {
		return ""
	}
	notes, _, _ := c.api.Checks.ListCheckRunAnnotations(ctx, repo.Owner, repo.Name, failed.job, &api.ListOptions{PerPage: 10})
	for _, note := range notes {
		text += fmt.Sprintf("\n  %s:%d: %.300s", note.GetPath(), note.GetStartLine(), note.GetMessage())
	}
	var response *http.Response
	address, _, err := c.api.Actions.GetWorkflowJobLogs(ctx, repo.Owner, repo.Name, failed.job, 0)
	if err == nil {
		response, err = c.anonymous.Do((&http.Request{URL: address}).WithContext(ctx))
	}
	if err == nil {
		defer response.Body.Close()
	}
	if err != nil || response.StatusCode != http.StatusOK {
		return text + "\n  Its log could not be read."
	}
	data, _ := io.ReadAll(io.LimitReader(response.Body, 32<<20))
	if last := bytes.LastIndex(data, []byte("##[error]")); last >= 0 { // after it there is only cleaning up
		line, _, _ := bytes.Cut(data[last:], []byte("\n"))
		data = data[:last+len(line)]
	}
	return text + "\n  The end of its log:\n" + logNoise().ReplaceAllString(strings.ToValidUTF8(string(data[max(0, len(data)-5000):]), ""), "")
}
