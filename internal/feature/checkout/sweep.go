package checkout

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"justin/forum"
	"justin/internal/feature/github"
	"justin/internal/journal"
	"justin/internal/retry"
	"justin/internal/stamp"
	"justin/internal/tools"
)

// run sweeps an hour after the start, and then daily.
func (s *Service) run(ctx context.Context) (err error) {
	for pause := time.Hour; err == nil && retry.Sleep(ctx, pause) == nil; pause = 24 * time.Hour {
		err = s.sweep(ctx, time.Now().Add(-forum.Recent))
	}
	return err
}

// sweep deletes the copies of tickets that were closed before a time, but for those with
// a change, commit or stash that the repository does not have now. Its error is the journal's.
func (s *Service) sweep(ctx context.Context, before time.Time) error {
	tickets, err := journal.View(s.Journal, forum.CheckedOut)
	for _, t := range tickets {
		settings := s.Settings()
		m, known := settings.Roster.Get(t.Mindset)
		c := checkout{Service: s, scope: &tools.Scope{Journal: s.Journal, Roster: settings.Roster, Mindset: m, Folders: settings.Folders[m.ID]}}
		c.scope.Turn.Conversation.ID = t.Conversation
		if err = cmp.Or(err, s.Journal.Read(c.load)); err != nil || !known || !c.ticket.Status.Closed() || c.ticket.Changed.After(before) {
			continue
		}
		kept := c.transfer(ctx, github.Fetch, "", c.Branch, `git -C "$dir" fetch -q --prune origin`)
		if kept == nil {
			_, kept = c.sh(ctx, `cd "$dir"; only=$(git status --short -unormal && git rev-list -1 --all --not --remotes=origin --glob=refs/justin/tags)
				[ -z "$only" ] || fail "it holds work that is nowhere else"
				cd ..; rm -rf "$dir.old"; mv "$dir" "$dir.old"; rm -rf "$dir.old"`)
		}
		if kept != nil && stamp.Of(c.Dir).Exists() {
			slog.Info("a checkout is kept", "folder", c.Dir, "reason", kept)
			continue
		}
		c.Dir = ""
		err = s.Journal.Update(func(tx *journal.Tx) {
			t.SetWork(tx, c.Work)
			tx.Enqueue(journal.Input{Conversation: t.Conversation, Kind: journal.Aside, Text: "This ticket's copy was cleared away. To go on, use checkout again."})
		})
	}
	return err
}
