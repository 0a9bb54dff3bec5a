package github

import (
	"context"
	"fmt"
	"strings"

	"justin/internal/journal"
	"justin/internal/sandbox"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
)

// Service offers GitHub to mindsets, and watches the pull requests that they wait for.
type Service struct {
	journal *journal.Journal
	access  func(journal.MindsetID) (*Client, Grants)
	shell   func(*tools.Scope) *sandbox.Spec
	added   chan struct{}
}

// NewService returns a service. Access gives a mindset's client and repositories as
// they are configured now, and shell gives a turn's [Access.Shell].
func NewService(j *journal.Journal, access func(journal.MindsetID) (*Client, Grants), shell func(*tools.Scope) *sandbox.Spec) *Service {
	return &Service{j, access, shell, make(chan struct{}, 1)}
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
