package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/workspaces/history"
)

func formatCommits(commits []history.Commit) string {
	var text strings.Builder
	for _, c := range commits {
		fmt.Fprintf(&text, "%.8s  %s  %s: %s\n%s\n\n", c.ID, c.Time.Format("2006-01-02 15:04"), c.Author, c.Subject, strings.TrimSpace(c.Diff))
	}
	return cmp.Or(text.String(), "Nothing has been recorded yet.")
}

func (c *cli) historyCommand() *cobra.Command {
	var limit int
	cmd := command("history [MINDSET]", "Show what was learned or changed, newest first", c.inHome(func(a *daemon.App, cmd *cobra.Command, _ []string) error {
		if limit < 1 {
			return fmt.Errorf("--limit must be at least 1, not %d", limit)
		}
		commits, err := a.Workspaces.History(cmd.Context(), cmd.Flags().Arg(0), limit)
		for i := range commits {
			commits[i].Time = commits[i].Time.In(a.Config().Zone)
		}
		return present(cmd, append([]history.Commit{}, commits...), err, formatCommits)
	}))
	cmd.Flags().IntVarP(&limit, "limit", "n", 10, "how many commits")
	return withJSON(cmd)
}

func (c *cli) undoCommand() *cobra.Command {
	return command("undo COMMIT", "Take back one commit from the history, and keep the later ones", c.inHome(func(a *daemon.App, cmd *cobra.Command, args []string) error {
		files, err := a.Workspaces.Undo(cmd.Context(), args[0])
		return confirm(cmd, err, "Undone in "+strings.Join(files, ", ")+". It applies from the next turn.")
	}))
}
