package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/workspaces"
)

// The journal holds the reason why commits have stopped, once the owner has been told it.
const commitMarks, stoppedMark = "commits", "stopped"

// tellOfCommits tells the owner once that commits have stopped, however often justin restarts.
func (a *app) tellOfCommits(failure error) {
	told, err := journal.View(a.Journal, func(tx *journal.Tx) bool { return tx.Mark(commitMarks, stoppedMark) != "" })
	if err != nil || told == (failure != nil) {
		return
	}
	// A fault of the journal ends the run.
	_ = a.Journal.Update(func(tx *journal.Tx) {
		var reason string
		if failure != nil {
			reason = a.secrets.Redact(failure.Error())
			tx.Notify(journal.Owner, journal.Output{Text: "Changes to my notes are saved, but are not getting into the history or the backup: " +
				reason + ".\nOnce that is mended I catch up by myself. `justin doctor` checks it."})
		}
		tx.SetMark(commitMarks, stoppedMark, reason)
	})
}

func (a *app) commitStatus(r *statusReport) {
	var reason string
	if err := a.home.Ready(context.Background()); err != nil {
		reason = err.Error()
	} else if a.daemon {
		// The rest of the report meets the same fault.
		reason, _ = journal.View(a.Journal, func(tx *journal.Tx) string { return tx.Mark(commitMarks, stoppedMark) })
	}
	if reason != "" {
		problem, fix, _ := strings.Cut(reason, "; ")
		r.Problems = append(r.Problems, chat.Finding{Subject: "commits have stopped", Problem: problem, Fix: cmp.Or(fix, "run `justin doctor`")})
	}
}

type commitLog []workspaces.Commit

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
			return c.withHome(func(a *app) error {
				commits, err := a.home.History(cmd.Context(), cmd.Flags().Arg(0), count)
				for i := range commits {
					commits[i].Time = commits[i].Time.In(a.config.Load().Zone)
				}
				return present(cmd, append(commitLog{}, commits...), err)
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
			return c.withHome(func(a *app) error {
				files, err := a.home.Undo(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				return printText(cmd.OutOrStdout(), "Undone in "+strings.Join(files, ", ")+". It applies from the next turn.")
			})
		},
	}
}
