package forum

import (
	"fmt"
	"strings"

	"justin/internal/journal"
)

// The scopes of marks, by ticket number: its [Work], and its diff, which is read far less often.
const (
	Works = "works"
	Diffs = "diffs"
)

// Work is a ticket's checkout, and the evidence for its result. It may have either alone.
type Work struct {
	Repo     string `json:"repo"` // a folder's real path, or owner/name on GitHub
	Branch   string `json:"branch"`
	Dir      string `json:"dir"`    // the working copy, until it is cleared away
	Landed   bool   `json:"landed"` // Repo has been given the branch
	Diffstat string `json:"diffstat"`
	Proof    string `json:"proof"` // its verdict, its command and the end of its output
	Failed   bool   `json:"failed"`
}

// Work returns the ticket's work, or the zero value.
func (t Ticket) Work(tx *journal.Tx) Work {
	return journal.GetRecord[Work](tx, Works, fmt.Sprint(t.Number))
}

// SetWork stores the ticket's work. A copy that alone has the branch is handed over.
func (t Ticket) SetWork(tx *journal.Tx, w Work) {
	journal.SetRecord(tx, Works, fmt.Sprint(t.Number), w)
	if w.Diffstat != "" && w.Dir != "" && !w.Landed {
		t.Hand(tx, File(w.Dir))
	}
}

// Hand adds a file to those in the ticket's report.
func (t Ticket) Hand(tx *journal.Tx, f File) { addFiles(tx, t.Number, []File{f}) }

// CheckedOut lists the tickets that have a working copy.
func CheckedOut(tx *journal.Tx) []Ticket {
	return tickets(tx, "WHERE number IN (SELECT CAST(key AS INTEGER) FROM marks WHERE scope = ? AND value ->> 'dir' != '')", Works)
}

// Evidence returns the branch, its diffstat and the proof as plain text, or "".
func (w Work) Evidence() (text string) {
	if w.Landed {
		text = fmt.Sprintf("Branch %s is in %s", w.Branch, w.Repo)
	} else if w.Dir != "" {
		text = fmt.Sprintf("Branch %s is only in the ticket's copy, %s", w.Branch, w.Dir)
	}
	return strings.TrimSpace(text + "\n" + w.Diffstat + w.Proof)
}

// Location tells a model where its commands start, if that is in a checkout.
func (w Work) Location() string {
	if w.Dir == "" {
		return ""
	}
	return fmt.Sprintf("\nCommands and paths start in %s, this ticket's copy of %s, on branch %s. "+
		"Your workspace, with your notes and attached files, is ../.. from there.", w.Dir, w.Repo, w.Branch)
}

// Alongside returns the numbers of the other running tickets of a ticket's mindset, or "".
func (v Viewer) Alongside(tx *journal.Tx, own Ticket) string {
	inView, args := v.inView([]any{own.Mindset, own.Number})
	return journal.Get[string](tx, `SELECT coalesce(group_concat('#' || number, ' '), '') FROM tickets JOIN conversations ON id = conversation
		WHERE status IN ('todo', 'in progress') AND tickets.started AND mindset = ?1 AND number != ?2 AND `+inView, args...)
}
