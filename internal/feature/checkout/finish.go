package checkout

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/feature/github"
	"justin/internal/journal"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/internal/turn"
)

const (
	gitTimeout = 15 * time.Minute
	shownLimit = 700 // bytes of a proof's command, and of its output
	diffLimit  = 1 << 20
)

// updateTool is ticket_update for a mindset that runs commands. A call with nothing to prove or land only touches the journal.
func (c *checkout) updateTool() turn.Tool {
	tool, exec := tools.TicketUpdate(c.scope), c.Exec(c.scope)
	tool.Trusted, tool.Prepare = false, exec.Prepare
	tool.NeedsRun = func(args json.RawMessage) bool {
		a, err := tools.Decode[tools.UpdateArgs](turn.Call{Args: args})
		own := cmp.Or(err, c.Journal.Read(c.load)) == nil && c.ticket.Exists() && (a.Ticket == 0 || a.Ticket == c.ticket.Number)
		return own && (strings.EqualFold(a.Status, "done") || strings.EqualFold(a.Status, "review")) && (a.Proof != "" || c.Work != forum.Work{})
	}
	tool.Gate = tools.WithArgs(func(tx *journal.Tx, call turn.Call, a tools.UpdateArgs) (bool, error) {
		if a.Proof == "" {
			return false, nil
		}
		return exec.Gate(tx, withArgs(call, map[string]string{"command": a.Proof}))
	})
	tool.Run = tools.WithArgs(func(ctx context.Context, call turn.Call, a tools.UpdateArgs) (result turn.Result, _ error) {
		failure := c.finish(ctx, exec, call, a)
		err := c.Journal.Update(func(tx *journal.Tx) {
			c.ticket.SetWork(tx, c.Work)
			if a.Proof = ""; failure != nil {
				a = tools.UpdateArgs{Status: string(chat.InProgress)} // which takes back an earlier done
				failure = fmt.Errorf("the status is not set: %w", failure)
			} else if evidence := c.Evidence(); evidence != "" {
				tx.Say(journal.Output{Conversation: c.ticket.Conversation, Key: call.Key, Text: "```\n" + markdown.Reveal(evidence) + "\n```"})
			}
			text, err := tool.Apply(tx, withArgs(call, a))
			result.Text, failure = text+"\n"+c.Evidence(), cmp.Or(failure, err)
		})
		return result, cmp.Or(err, failure)
	})
	return tool
}

func withArgs[A any](call turn.Call, args A) turn.Call {
	call.Args, _ = json.Marshal(args) // strings and numbers always encode
	return call
}

// finish proves the work, and lands it. It must be committed, or the proof would be of something else.
func (c *checkout) finish(ctx context.Context, exec turn.Tool, call turn.Call, a tools.UpdateArgs) error {
	start, err := c.scope.StartDir()
	if start == c.Dir {
		_, err = c.sh(ctx, `cd "$dir"; left=$(git status --short -unormal)
			[ "$(git branch --show-current)" = "$branch" ] || fail "the copy has left branch $branch: bring your work there, and switch to it"
			[ -z "$left" ] || fail "first commit these, delete them or list them in .git/info/exclude: $left"`)
	}
	switch {
	case err != nil:
	case a.Proof != "":
		var result turn.Result
		result, err = exec.Run(ctx, withArgs(call, map[string]string{"command": a.Proof}))
		output, verdict := c.Secrets.Redact(result.Text), "passed"
		if c.Failed = err != nil; c.Failed {
			verdict, err = "failed", fmt.Errorf("the proof failed: %w", err)
		}
		c.Proof = fmt.Sprintf("\nProof, run by justin, %s:\n$ %s\n%s", verdict, clip.Middle(c.Secrets.Redact(a.Proof), shownLimit),
			output[clip.Boundary(output, max(0, len(output)-shownLimit)):])
	case !c.Failed:
		c.Proof = "" // it was of earlier work
	case strings.EqualFold(a.Status, "done"):
		err = errors.New("the last proof failed: give one that passes, or set review or blocked and say why")
	}
	if err != nil || start != c.Dir {
		return err
	}
	return c.land(ctx)
}

// land gives the repository the branch, if it has changes and the grant allows. An amended
// commit replaces the ticket's own, but nobody else's, and never a branch that is checked out.
func (c *checkout) land(ctx context.Context) error {
	stat, err := c.sh(ctx, `cd "$dir"; base=$(git merge-base HEAD refs/justin/base $(git rev-parse -q --verify origin/HEAD || :))
		git diff --no-color --no-ext-diff --output=.git/ticket.diff "$base" HEAD
		git diff --no-color --stat=72 --stat-count=20 "$base" HEAD`)
	lands := c.writable() && (stat != "" || c.Landed)
	if err == nil && lands {
		err = c.transfer(ctx, github.Push, c.Branch, c.Branch, `git -C "$dir" push -q --no-verify --force-with-lease --force-if-includes \
			--receive-pack='git -c receive.denyCurrentBranch=refuse -c receive.autoGC=false -c core.hooksPath=/dev/null receive-pack' origin "$branch"`)
	}
	if err != nil {
		return fmt.Errorf("the branch has not landed: %w", err)
	}
	c.Diffstat, c.Landed = c.Secrets.Redact(stat), lands
	diff, _ := c.scope.Mindset.Workspace.Reach().Bytes(filepath.Join(c.Dir, ".git/ticket.diff"), diffLimit) // a longer one is not kept
	return c.Journal.Update(func(tx *journal.Tx) { tx.SetMark(forum.Diffs, fmt.Sprint(c.ticket.Number), string(diff)) })
}
