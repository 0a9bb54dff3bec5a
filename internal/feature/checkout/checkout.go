// Package checkout gives a ticket a working copy and a branch of its own, and has its result proved.
// A mindset can make git run anything in either the copy or the repository, so git runs only in its sandbox.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"justin/forum"
	"justin/internal/assistant"
	"justin/internal/feature/github"
	"justin/internal/journal"
	"justin/internal/lazy"
	"justin/internal/paths"
	"justin/internal/sandbox"
	"justin/internal/secret"
	"justin/internal/stamp"
	"justin/internal/tools"
	"justin/internal/tools/catalog"
	"justin/internal/turn"
	"justin/workspaces"
)

// Service makes, lands and clears away checkouts.
type Service struct {
	Journal  *journal.Journal
	Secrets  *secret.Redactor
	Settings func() *assistant.Settings
	Exec     func(*tools.Scope) turn.Tool     // exec, with a command's failure as an error
	Sandbox  func(*tools.Scope) *sandbox.Spec // nil if the machine has none
	GitHub   func(journal.MindsetID) (*github.Client, github.Grants)
	Remote   func(journal.MindsetID) bool // whether its commands run on another machine
}

// Feature plugs the service in.
func (s *Service) Feature() assistant.Feature { return assistant.Feature{Tools: s.tools, Run: s.run} }

func (s *Service) tools(_ context.Context, scope *tools.Scope) []turn.Tool {
	if !scope.Mindset.Tools.Allows(catalog.Exec) {
		return nil
	}
	c := &checkout{Service: s, scope: scope}
	if _, repos := s.GitHub(scope.Mindset.ID); len(repos)+len(scope.Folders) == 0 || s.Remote(scope.Mindset.ID) {
		return []turn.Tool{c.updateTool()}
	}
	open := tools.Repeatable(catalog.Checkout, "Give this ticket its own copy and branch of a git repository. Use it before you change one.", c.open)
	return []turn.Tool{c.updateTool(), scope.WithRemedy(open, "write")}
}

// checkout is the work of a turn's ticket. Each call loads it anew.
type checkout struct {
	*Service
	forum.Work
	scope  *tools.Scope
	ticket forum.Ticket
}

func (c *checkout) load(tx *journal.Tx) {
	c.ticket = forum.Of(tx, c.scope.Turn.Conversation.ID)
	c.Work = c.ticket.Work(tx)
}

type request struct {
	Repo string `json:"repo" jsonschema:"A folder, or owner/name"`
	From string `json:"from,omitempty" jsonschema:"Branch to start from, such as an earlier ticket's"`
}

var word = lazy.Regexp(`[a-z0-9]+`)

// open makes the copy unless it is there, and tells the model how to work in it.
func (c *checkout) open(ctx context.Context, _ turn.Call, r request) (result turn.Result, err error) {
	repo, err := c.find(r.Repo)
	switch err = cmp.Or(err, c.Journal.Read(c.load)); {
	case err != nil:
		return result, err
	case !c.ticket.Exists():
		return result, errors.New("only a ticket can have a checkout: open one for this work")
	case c.Repo == "":
		words := word().FindAllString(fmt.Sprintf("ticket %d %.40s", c.ticket.Number, strings.ToLower(c.ticket.Title)), -1)
		c.Repo, c.Branch = repo, strings.Join(words, "-")
	case c.Repo != repo:
		return result, fmt.Errorf("this ticket works on %s: open another ticket for another repository", c.Repo)
	}
	c.Dir = filepath.Join(c.scope.Mindset.Workspace.Dir(), tools.CheckoutsDir, c.Branch)
	if result.Text = "It was there already, and is as you left it."; !stamp.Of(c.Dir).Exists() {
		if result.Text, err = c.clone(ctx, r.From); err != nil {
			return result, err
		}
	}
	result.Text = c.Location()[1:] + "\n" + result.Text + "\nCommit your work there. Setting done or review lands the branch in the repository"
	if c.onGitHub() {
		result.Text += ". To push or fetch before that, give github the dir " + filepath.Join(tools.CheckoutsDir, c.Branch)
	} else if !c.writable() {
		result.Text += " only if you may write there, and this one is read-only for you"
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		if text, err := c.scope.Mindset.Workspace.Reach().Read(filepath.Join(c.Dir, name), 0, 0); err == nil {
			result.Text += "\n\nIts " + name + ":\n" + text
			break
		}
	}
	result.Record = func(tx *journal.Tx) { c.ticket.SetWork(tx, c.Work) }
	return result, nil
}

// find returns a repository as [forum.Work] names it, if the mindset may read it.
func (c *checkout) find(name string) (string, error) {
	_, granted := c.GitHub(c.scope.Mindset.ID)
	if repo, err := granted.Find(name); err == nil {
		return strings.ToLower(repo.String()), nil
	}
	reach, err := c.scope.Reach()
	dir, refusal := reach.Resolve(name)
	for _, grant := range c.scope.Folders {
		granted = append(slices.Clip(granted), grant.Path)
	}
	if refusal != nil {
		err = fmt.Errorf("%w. You have been granted %s", refusal, strings.Join(granted, ", "))
	}
	return dir, err
}

func (c *checkout) onGitHub() bool { return !filepath.IsAbs(c.Repo) }

func (c *checkout) writable() bool {
	return c.onGitHub() || paths.Holds(c.scope.Mindset.Workspace.Dir(), c.Repo) ||
		slices.ContainsFunc(c.scope.Folders, func(g workspaces.Grant) bool { return g.Writable && paths.Holds(g.Path, c.Repo) })
}

// clone makes the copy under another name first, so that half of one is never taken for the whole.
// Under refs/justin it notes the commit and the tags that it started with.
func (c *checkout) clone(ctx context.Context, from string) (string, error) {
	_, err := c.sh(ctx, `rm -rf "$dir.new"`)
	// Without --no-local, git copies files that another ticket's landing may be moving.
	if err = cmp.Or(err, c.transfer(ctx, github.Clone, "", c.Branch+".new", `git clone -q --no-local "$repo" "$dir.new"`)); err != nil {
		return "", err
	}
	return c.sh(ctx, "from="+sandbox.Quote(from)+`; cd "$dir.new"
		start=$(git rev-parse -q --verify "${from:+origin/}${from:-HEAD}") ||
			fail "there is no such branch, or no commit yet. The branches: $(git branch -r --format='%(refname:lstrip=3)')"
		git update-ref refs/justin/base "$start"
		git fetch -q . 'refs/tags/*:refs/justin/tags/*'
		git switch -q "$branch" 2>/dev/null || git switch -q -c "$branch" "$start"
		git log -1 --format='It starts at %h %s, without what is uncommitted in the repository.'
		mv "$dir.new" "$dir"`)
}

// sh runs a script in the sandbox, with $repo, $dir, $branch and fail set, and returns its output.
func (c *checkout) sh(ctx context.Context, script string) (string, error) {
	spec := c.Sandbox(c.scope)
	if spec == nil {
		return "", errors.New("a checkout needs the sandbox, which does not work on this machine: `justin doctor` says why")
	}
	spec.Timeout = gitTimeout
	return sandbox.RunScript(ctx, *spec, `fail() { echo "$*"; exit 1; }; `+script, map[string]string{"repo": c.Repo, "dir": c.Dir, "branch": c.Branch})
}

// transfer moves commits between the repository and a copy: by an action for GitHub, and by a script for a folder.
func (c *checkout) transfer(ctx context.Context, action github.Action, branch, copyName, script string) (err error) {
	if client, repos := c.GitHub(c.scope.Mindset.ID); c.onGitHub() {
		request := github.Request{Action: action, Repo: c.Repo, Branch: branch, Dir: filepath.Join(tools.CheckoutsDir, copyName)}
		_, err = client.Do(ctx, github.Access{Repos: repos, Shell: c.Sandbox(c.scope)}, request)
	} else {
		_, err = c.sh(ctx, script)
	}
	return err
}
