package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/daemon"
	"justin/workspaces/history"
)

type commitLog []history.Commit

func (commits commitLog) String() string {
	var text strings.Builder
	for _, c := range commits {
		fmt.Fprintf(&text, "%.8s  %s  %s: %s\n%s\n\n", c.ID, c.Time.Format("2006-01-02 15:04"), c.Author, c.Subject, strings.TrimSpace(c.Diff))
	}
	return cmp.Or(text.String(), "Nothing has been recorded yet.")
}

func (c *cli) historyCommand() *cobra.Command {
	var count int
	cmd := &cobra.Command{
		Use:   "history [MINDSET]",
		Short: "Show what was learned or changed, newest first",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if count < 1 {
				return fmt.Errorf("--limit must be at least 1, not %d", count)
			}
			return c.WithExisting(func(a *daemon.App) error {
				commits, err := a.Workspaces.History(cmd.Context(), cmd.Flags().Arg(0), count)
				for i := range commits {
					commits[i].Time = commits[i].Time.In(a.Config().Zone)
				}
				return present(cmd, append(commitLog{}, commits...), err, commitLog.String)
			})
		},
	}
	cmd.Flags().IntVarP(&count, "limit", "n", 10, "how many commits")
	return withJSON(cmd)
}

func (c *cli) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo COMMIT",
		Short: "Take back one commit from the history, and keep the later ones",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.WithExisting(func(a *daemon.App) error {
				files, err := a.Workspaces.Undo(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				return printText(cmd.OutOrStdout(), "Undone in "+strings.Join(files, ", ")+". It applies from the next turn.")
			})
		},
	}
}
