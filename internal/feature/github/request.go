package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"justin/internal/model"
	"justin/internal/sandbox"
)

// Action is something that a mindset can do.
type Action string

// The actions.
const (
	ListIssues Action = "issues"
	ListPulls  Action = "pulls"
	Read       Action = "read"
	Diff       Action = "diff"
	Checks     Action = "checks"
	Comment    Action = "comment"
	OpenIssue  Action = "open_issue"
	OpenPull   Action = "open_pull"
	Clone      Action = "clone"
	Fetch      Action = "fetch"
	Push       Action = "push"
	// Wait is carried out by a [Service], and not by [Client.Do].
	Wait Action = "wait"
)

// Request is the arguments of the tool that [Grants.Tool] describes.
type Request struct {
	Action Action `json:"action"`
	Repo   string `json:"repo"`
	Number int    `json:"number,omitempty"`
	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`
	Branch string `json:"branch,omitempty"`
	Base   string `json:"base,omitempty"`
	Dir    string `json:"dir,omitempty"`
	State  string `json:"state,omitempty"`
	Page   int    `json:"page,omitempty"`
}

// Tool describes a [Request] to a model.
func (g Grants) Tool() model.Tool {
	return model.Tool{
		Name: "github",
		Description: "GitHub, for " + strings.Join(g, ", ") + ". Actions: issues, pulls (state); read, diff, checks, comment (number); " +
			"wait (number: wakes you on merge, close, review or failed check); " +
			"open_issue (title, body); open_pull (title, body, branch, base); clone, fetch, push (branch; dir defaults to the repo's name). " +
			"Your shell has no token: commit there, then push here. Never the default branch.",
		Schema: json.RawMessage(`{"type":"object","properties":{"action":{"type":"string"},"repo":{"type":"string"},"number":{"type":"integer"},` +
			`"title":{"type":"string"},"body":{"type":"string"},"branch":{"type":"string"},"base":{"type":"string"},"dir":{"type":"string"},` +
			`"state":{"type":"string","enum":["open","closed","all"]},"page":{"type":"integer"}},"required":["action","repo"]}`),
	}
}

// Access is what one mindset may use.
type Access struct {
	Repos Grants
	// Shell is how git is run in the workspace, Shell.Dir. A repository there can
	// make git run anything, so it must be confined unless the mindset may run
	// anything unasked. Without it, clone, fetch and push are refused.
	Shell *sandbox.Spec
}

// Do carries out a request. Its text and its errors are for the model.
func (c *Client) Do(ctx context.Context, access Access, request Request) (string, error) {
	repo, err := request.check(access.Repos)
	if err != nil {
		return "", err
	}
	request.Page = max(request.Page, 1)
	var text string
	switch request.Action {
	case ListIssues, ListPulls:
		return c.list(ctx, repo, request)
	case Comment:
		return c.comment(ctx, repo, request)
	case OpenIssue:
		return c.openIssue(ctx, repo, request)
	case OpenPull:
		return c.openPull(ctx, repo, request)
	case Clone, Fetch, Push:
		return c.transfer(ctx, repo, access.Shell, request)
	case Read:
		text, err = c.read(ctx, repo, request.Number)
	case Diff:
		text, err = c.diff(ctx, repo, request.Number)
	case Checks:
		text, err = c.describeChecks(ctx, repo, request.Number)
	default:
		err = fmt.Errorf("there is no action %q", request.Action)
	}
	if err != nil {
		return "", err
	}
	return excerpt(text, request.Page)
}

// check returns the request's repository, if that is granted and nothing is missing.
func (r Request) check(granted Grants) (Repo, error) {
	repo, err := granted.Find(r.Repo)
	var missing string
	switch action := r.Action; {
	case err != nil:
		return repo, err
	case r.Number <= 0 && (action == Read || action == Diff || action == Checks || action == Comment || action == Wait):
		missing = "number"
	case r.Body == "" && action == Comment:
		missing = "body"
	case r.Title == "" && (action == OpenIssue || action == OpenPull):
		missing = "title"
	case r.Branch == "" && (action == OpenPull || action == Push):
		missing = "branch"
	case strings.Contains(r.Branch, ":"):
		return repo, errors.New("the branch must be a plain name in this repository")
	default:
		return repo, nil
	}
	return repo, fmt.Errorf("%s needs a %s", r.Action, missing)
}

// excerpt returns one page of a long text.
func excerpt(text string, page int) (string, error) {
	const pageSize = 20_000 // characters
	runes := []rune(text)
	pages := max(1, (len(runes)+pageSize-1)/pageSize)
	if page > pages {
		return "", fmt.Errorf("the last page is %d", pages)
	}
	text = string(runes[(page-1)*pageSize : min(len(runes), page*pageSize)])
	if pages > 1 {
		text += fmt.Sprintf("\n[page %d of %d]", page, pages)
	}
	return text, nil
}
