package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/internal/wake"
)

// Service offers GitHub to mindsets, and watches the pull requests that they wait for.
type Service struct {
	journal *journal.Journal
	access  func(journal.MindsetID) (*Client, Grants)
	shell   func(*tools.Scope) *sandbox.Spec
	added   wake.Signal
}

// NewService returns a service. Access gives a mindset's client and repositories as
// they are configured now, and shell gives a turn's [Access.Shell].
func NewService(j *journal.Journal, access func(journal.MindsetID) (*Client, Grants), shell func(*tools.Scope) *sandbox.Spec) *Service {
	return &Service{j, access, shell, wake.NewSignal()}
}

// Tools returns the github tool, if the mindset has repositories.
func (s *Service) Tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	client, repos := s.access(scope.Mindset.ID)
	if len(repos) == 0 {
		return nil
	}
	description := "GitHub, for " + strings.Join(repos, ", ") + ". Your shell has no token: commit there, then push here."
	return []turn.Tool{tools.External(catalog.GitHub, description, func(ctx context.Context, call turn.Call, request Request) (turn.Result, error) {
		access := Access{Repos: repos}
		switch request.Action {
		case Wait:
			return s.wait(ctx, call.Turn, client, repos, request)
		case Clone, Fetch, Push:
			access.Shell = s.shell(scope)
		}
		return tools.Text(client.Do(ctx, access, request))
	})}
}

// wait says how a pull request stands and, while it is open, has the turn's
// conversation woken by the next news.
func (s *Service) wait(ctx context.Context, t journal.Turn, client *Client, repos Grants, request Request) (turn.Result, error) {
	repo, err := request.check(repos)
	if err != nil {
		return turn.Result{}, err
	}
	w := watch{conversation: t.Conversation.ID, repo: repo.String(), number: request.Number, person: t.Person, request: t.Request}
	if w.state, err = client.PullState(ctx, repo, w.number); err != nil {
		return turn.Result{}, err
	}
	news := w.state.Since(PullState{})
	if w.state.Closed {
		return turn.Result{Text: fmt.Sprintf("There is nothing to wait for: %s is %s.", w, news)}, nil
	}
	text := fmt.Sprintf("End your turn without setting a status. You will be woken when %s is merged, closed or reviewed, or a check fails.", w)
	if news != "" {
		text += " This has happened already, and will not wake you: " + news
	}
	return turn.Result{Text: text, Record: func(tx *journal.Tx) { s.add(tx, w) }}, nil
}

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

// Request is the arguments of the github tool.
type Request struct {
	Action Action `json:"action" enum:"issues pulls read diff checks comment open_issue open_pull clone fetch push wait" jsonschema:"wait wakes you on a merge, close, review or failed check"`
	Repo   string `json:"repo" jsonschema:"owner/name"`
	Number int    `json:"number,omitempty" jsonschema:"For read, diff, checks, comment and wait"`
	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`
	Branch string `json:"branch,omitempty" jsonschema:"For push and open_pull. Never the default branch"`
	Base   string `json:"base,omitempty" jsonschema:"For open_pull, if not the default branch"`
	Dir    string `json:"dir,omitempty" jsonschema:"The clone's folder, if not the repo's name"`
	State  string `json:"state,omitempty" enum:"open closed all" jsonschema:"For issues and pulls"`
	Page   int    `json:"page,omitempty"`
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
		text, err = c.list(ctx, repo, request)
	case Comment:
		text, err = c.comment(ctx, repo, request)
	case OpenIssue:
		text, err = c.openIssue(ctx, repo, request)
	case OpenPull:
		text, err = c.openPull(ctx, repo, request)
	case Clone, Fetch, Push:
		text, err = c.transfer(ctx, repo, access.Shell, request)
	case Read:
		text, err = request.excerpt(c.read(ctx, repo, request.Number))
	case Diff:
		text, err = request.excerpt(c.diff(ctx, repo, request.Number))
	case Checks:
		text, err = request.excerpt(c.describeChecks(ctx, repo, request.Number))
	default:
		err = fmt.Errorf("there is no action %q", request.Action)
	}
	if err != nil {
		return "", err // the text tells of what has not happened
	}
	return text, nil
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

// excerpt returns the requested page of a long text.
func (r Request) excerpt(text string, err error) (string, error) {
	const pageSize = 20_000 // characters
	runes, page := []rune(text), r.Page
	pages := max(1, (len(runes)+pageSize-1)/pageSize)
	if page > pages {
		return "", cmp.Or(err, fmt.Errorf("the last page is %d", pages))
	}
	text = string(runes[(page-1)*pageSize : min(len(runes), page*pageSize)])
	if pages > 1 {
		text += fmt.Sprintf("\n[page %d of %d]", page, pages)
	}
	return text, err
}
