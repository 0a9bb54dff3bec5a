// Package history commits the home's markdown while justin runs, and says when it cannot.
package history

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"sync/atomic"

	"justin/internal/assistant"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/secret"
	"justin/workspaces"
)

// The journal holds the reason why commits have stopped, once the owner has been told it.
const commitMarks, stoppedMark = "commits", "stopped"

type history struct {
	home    *workspaces.Home
	journal *journal.Journal
	secrets *secret.Redactor
	running atomic.Bool
}

// Feature keeps the history of a home.
func Feature(home *workspaces.Home, j *journal.Journal, secrets *secret.Redactor) assistant.Feature {
	h := &history{home: home, journal: j, secrets: secrets}
	home.OnCommit = h.notify
	return assistant.Feature{Run: h.run, Check: h.check, Problems: h.problems}
}

func (h *history) run(ctx context.Context) error {
	h.running.Store(true)
	h.home.Run(ctx)
	return nil
}

func (h *history) check(ctx context.Context) []chat.Finding {
	if _, err := exec.LookPath("git"); err != nil {
		return []chat.Finding{{Subject: "git", Problem: "it is not installed, so memory has no history and no backup", Fix: "install git"}}
	}
	return []chat.Finding{chat.NewFinding("git", h.home.Flush(ctx), "see what is wrong with: git -C "+h.home.Dir()+" status")}
}

// notify tells the owner once that commits have stopped, however often justin restarts.
func (h *history) notify(failure error) {
	told, err := journal.View(h.journal, func(tx *journal.Tx) bool { return tx.Mark(commitMarks, stoppedMark) != "" })
	if err != nil || told == (failure != nil) {
		return
	}
	// A fault of the journal ends the run.
	_ = h.journal.Update(func(tx *journal.Tx) {
		var reason string
		if failure != nil {
			reason = h.secrets.Redact(failure.Error())
			tx.Notify(journal.Owner, journal.Output{Text: "Changes to my notes are saved, but are not getting into the history or the backup: " +
				reason + ".\nOnce that is mended I catch up by myself. `justin doctor` checks it."})
		}
		tx.SetMark(commitMarks, stoppedMark, reason)
	})
}

func (h *history) problems() []chat.Finding {
	var reason string
	if err := h.home.Ready(context.Background()); err != nil {
		reason = err.Error()
	} else if h.running.Load() {
		// The rest of the report meets the same fault.
		reason, _ = journal.View(h.journal, func(tx *journal.Tx) string { return tx.Mark(commitMarks, stoppedMark) })
	}
	if reason == "" {
		return nil
	}
	problem, fix, _ := strings.Cut(reason, "; ")
	return []chat.Finding{{Subject: "commits have stopped", Problem: problem, Fix: cmp.Or(fix, "run `justin doctor`")}}
}
