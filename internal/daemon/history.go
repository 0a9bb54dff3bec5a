package daemon

import (
	"cmp"
	"context"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
)

// The journal holds the reason why commits have stopped, once the owner has been told it.
const commitMarks, stoppedMark = "commits", "stopped"

// tellOfCommits tells the owner once that commits have stopped, however often justin restarts.
func (a *App) tellOfCommits(failure error) {
	told, err := journal.View(a.Journal, func(tx *journal.Tx) bool { return tx.Mark(commitMarks, stoppedMark) != "" })
	if err != nil || told == (failure != nil) {
		return
	}
	// A fault of the journal ends the run.
	_ = a.Journal.Update(func(tx *journal.Tx) {
		var reason string
		if failure != nil {
			reason = a.Secrets.Redact(failure.Error())
			tx.Notify(journal.Owner, journal.Output{Text: "Changes to my notes are saved, but are not getting into the history or the backup: " +
				reason + ".\nOnce that is mended I catch up by myself. `justin doctor` checks it."})
		}
		tx.SetMark(commitMarks, stoppedMark, reason)
	})
}

func (a *App) commitStatus(r *StatusReport) {
	var reason string
	if err := a.Workspaces.Ready(context.Background()); err != nil {
		reason = err.Error()
	} else if a.running {
		// The rest of the report meets the same fault.
		reason, _ = journal.View(a.Journal, func(tx *journal.Tx) string { return tx.Mark(commitMarks, stoppedMark) })
	}
	if reason != "" {
		problem, fix, _ := strings.Cut(reason, "; ")
		r.Problems = append(r.Problems, chat.Finding{Subject: "commits have stopped", Problem: problem, Fix: cmp.Or(fix, "run `justin doctor`")})
	}
}
