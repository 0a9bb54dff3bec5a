package forum

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	// attention is how long a person is taken to watch a thread after writing in it.
	attention = 5 * time.Minute
	// replyLimit bounds how much of a reply is passed on in reports.
	replyLimit = 6000
)

// ErrHalted means that a ticket gets no turn until a person asks for one.
var ErrHalted = errors.New("the ticket has been halted")

// Admit says whether a turn may start. Its errors are [ErrHalted] and [*LimitError].
func (b *Tracker) Admit(tx *journal.Tx, turn journal.Turn) error {
	if turn.Cause == journal.Message {
		return nil
	}
	if t := Of(tx, turn.Conversation.ID); t.Status == chat.Cancelled || t.held && turn.Cause != journal.Note {
		return ErrHalted
	}
	if limit := b.Settings().Turns; turn.Request != journal.RequestID(turn.ID) && tx.TurnsFor(turn.Request) >= limit {
		return &LimitError{fmt.Sprintf("%d turns", limit), "limits.turns"}
	}
	return nil
}

// Begin puts a turn's ticket in progress, which reopens a closed one.
func (b *Tracker) Begin(tx *journal.Tx, turn journal.Turn) {
	if t := Of(tx, turn.Conversation.ID); t.Exists() && !t.Waiting() && !t.retagged.After(turn.At) {
		t.started, t.latest = true, max(t.latest, turn.Request)
		b.mark(tx, t, chat.InProgress)
	}
}

// InputTaken notes that a turn has taken in a message or a note, which overrides
// the status that it had in mind and any that was set before.
func (b *Tracker) InputTaken(tx *journal.Tx, turn journal.Turn, in journal.Input) {
	t := Of(tx, turn.Conversation.ID)
	if !t.Exists() {
		return
	}
	if t.started && turn.Request > t.latest {
		t.latest = turn.Request
		save(tx, t)
	}
	nothingToOverride := t.intent == "" && !t.mentioned && t.retagged.IsZero()
	if nothingToOverride || t.retagged.After(in.At) {
		return
	}
	t.intent, t.mentioned, t.retagged = "", false, time.Time{}
	save(tx, t)
	if t.Status == chat.Review {
		b.mark(tx, t, chat.InProgress)
	}
}

// Pause leaves a ticket with its person while its turn waits for an approval,
// or puts it back in progress. Its opener is not woken for that.
func (b *Tracker) Pause(tx *journal.Tx, id journal.ConversationID, paused bool) {
	switch t := Of(tx, id); {
	case paused && t.Status == chat.InProgress:
		intent := t.intent
		t = b.mark(tx, t, chat.Review)
		t.intent = intent
		save(tx, t)
	case !paused && t.Status == chat.Review:
		b.mark(tx, t, chat.InProgress)
	}
}

// End posts a turn's reply, gives its ticket a status, and seals its batch.
func (b *Tracker) End(tx *journal.Tx, turn journal.Turn, end journal.Ending) {
	id := turn.Conversation.ID
	t, opened := Of(tx, id), batchOf(tx, id, turn.ID)
	reply := end.Reply
	if reply.Text == "" && t.intent != "" && end.Said == "" {
		reply.Text = t.Note
	}
	for _, child := range opened {
		reply.Links = append(reply.Links, child.link())
	}
	stoppedUnwatched := !t.Exists() && end.Outcome == journal.Limited && turn.Cause != journal.Message
	if stoppedUnwatched || isFinalReport(tx, turn, t, opened) {
		reply.Mention, t.mentioned = turn.Person, true
	}
	tx.SayOrRetract(reply)
	if len(opened) > 0 {
		report(tx, id, turn.ID)
	}
	if t.Exists() {
		if end.Said != "" {
			tx.Exec("UPDATE tickets SET reply = ? WHERE number = ?", clip.Middle(end.Said, replyLimit), t.Number)
		}
		b.conclude(tx, turn, t, end)
		b.releaseNotes(tx, turn)
	}
}

// isFinalReport reports whether a turn tells a person how their request ended.
func isFinalReport(tx *journal.Tx, turn journal.Turn, t Ticket, opened []Ticket) bool {
	if turn.Cause != journal.Report || t.Opener != 0 || len(opened) > 0 {
		return false
	}
	return !anyMoving(tx, tickets(tx, "WHERE opener = ? AND opener != 0 AND latest = ?", turn.Conversation.ID, turn.Request))
}

// conclude gives a ticket the status that its turn has earned.
func (b *Tracker) conclude(tx *journal.Tx, turn journal.Turn, t Ticket, end journal.Ending) {
	var status chat.Status
	switch {
	case t.retagged.After(turn.At), t.Waiting() && !t.intent.Closed(), end.Outcome == journal.Halted:
		t.intent = ""
		save(tx, t)
		b.ReviewIfIdle(tx, t.Conversation)
		return
	case end.Outcome != journal.Answered:
		status, t.Note = chat.Blocked, end.Reason
	case tx.HasPending(t.Conversation):
		return
	default:
		status = cmp.Or(t.intent, idleStatus(tx, t))
	}
	watching := turn.Cause == journal.Message && turn.Person == t.Person && tx.Now().Sub(turn.At) < attention
	needsPerson := status == chat.Review || status == chat.Blocked
	silent := end.Reply.Text == "" && t.intent == ""
	if needsPerson && !watching && !silent {
		why := t.Note
		if t.intent == "" || end.Outcome != journal.Answered {
			why = "" // the note is stale, or stands in the reply already
		}
		t = callPerson(tx, t, status, why)
	}
	if end.Outcome == journal.Limited && !end.TimedOut {
		b.propagateQuietly(tx, b.mark(tx, t, status))
		tellStanding(tx, t)
		return
	}
	b.set(tx, t, status)
}
