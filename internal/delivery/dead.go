package delivery

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

var errUnreachable = errors.New("there is nowhere to reach this person")

// giveUp frees the queue of a row that can never be delivered, and passes it to
// the person that it was for, or to the owner. A question that was refused with
// a file is first tried without one.
func (w *worker) giveUp(tx *journal.Tx, outcome chat.Outcome, reason error) {
	c, out := tx.Conversation(tx.OutputConversation(w.out.ID)), w.out
	reached := !errors.Is(reason, errUnreachable)
	if reached && outcome == chat.Permanent && out.File != nil && len(out.Buttons) > 0 {
		tx.RewriteOutput(inlineFile(out))
		return
	}
	if reached && c.Recipient != 0 {
		w.tried++
		return
	}
	if !tx.FinishOutput(out, reason.Error()) {
		return
	}
	w.unconfirmed.Delete(out.ID)
	slog.Warn("undeliverable", "conversation", c.ID, "reason", reason)
	switch {
	case c.Recipient == journal.Owner:
		w.directory.Missed(tx)
		return
	case c.Recipient != 0:
		tx.Warn(journal.Owner, fmt.Sprintf("I have notices for %s, and no DM in which to give them.", tx.Person(c.Recipient).Name))
		return
	case out.Post != nil && len(out.Sent) == 0:
		tx.SetGone(c.ID) // the work goes on, and what it says is passed along
	case outcome == chat.Gone && !c.Gone:
		w.tracker.ThreadDeleted(tx, c.ID)
	}
	w.forwardDead(tx, c, outcome, reason)
}

// inlineFile moves a row's file into its text. Lines are folded here, with a
// mark, since one that was cut between two messages would read as two.
func inlineFile(out journal.Output) journal.Output {
	const longestLine = 300 // fits any message, however it is escaped
	var text strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(string(out.File.Data), "\n"), "\n") {
		for len(line) > longestLine {
			cut := clip.Boundary(line, longestLine)
			text.WriteString(line[:cut] + "⟨line goes on⟩\n")
			line = line[cut:]
		}
		text.WriteString(line + "\n")
	}
	out.Text += fmt.Sprintf("\n\nI cannot attach it here, so it follows.\n\n```\n%s```\n\nThat is the end of `%s`, which may fill several messages.",
		&text, out.File.Name)
	out.File = nil
	return out
}

// forwardDead tells someone of a dead row, with as much of it as they may see.
func (w *worker) forwardDead(tx *journal.Tx, c journal.Conversation, outcome chat.Outcome, reason error) {
	out := w.out
	notice, person := journal.Output{Key: fmt.Sprint("dead/", out.ID)}, journal.Owner
	where := journal.Link{Label: cmp.Or(c.Name, "a conversation")}.Markdown(w.directory.Link(c.Address))
	switch {
	case out.Look != nil && outcome != chat.Gone:
		notice.Text = fmt.Sprintf("I could not tag %s as `%s`: %v", where, out.Look.Status, reason)
	case out.Look != nil || out.Transient || out.Empty():
		return
	case c.Audience != journal.Everyone:
		// A notice to the owner can end up in a shared channel, so the text stays out of it.
		notice.Text = fmt.Sprintf("I could not deliver a direct message to %s: %v", tx.Person(c.Audience).Name, reason)
	default:
		notice.Text = fmt.Sprintf("I could not post this in %s: %v\n\n%s", where, reason, out.Text)
		person, notice.Buttons = cmp.Or(out.Mention, person), out.Buttons
		if outcome == chat.Gone {
			notice.File = out.File
		}
	}
	tx.Notify(person, notice)
}
