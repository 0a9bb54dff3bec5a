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
	// watchWindow is how long a person is taken to watch a thread after writing in it.
	watchWindow = 5 * time.Minute
	// replyLimit bounds how much of a reply is passed on in reports.
	replyLimit = 6000
)

// ErrHalted means that a ticket gets no turn until a person asks for one.
var ErrHalted = errors.New("the ticket has been halted")

// Admit says whether a turn may start. Its errors are [ErrHalted] and [*LimitError].
func (tr *Tracker) Admit(tx *journal.Tx, turn journal.Turn) error {
	if turn.Cause == journal.Message {
		return nil
	}
	if t := Of(tx, turn.Conversation.ID); t.Status == chat.Cancelled || t.blockedByPerson && turn.Cause != journal.Note {
		return ErrHalted
	}
	if limit := tr.Settings().Turns; turn.Request != journal.RequestID(turn.ID) && tx.TurnsFor(turn.Request) >= limit {
		return &LimitError{fmt.Sprintf("%d turns", limit), "limits.turns"}
	}
	return nil
}

// Begin puts a turn's ticket in progress, which reopens a closed one.
func (tr *Tracker) Begin(tx *journal.Tx, turn journal.Turn) {
	if t := Of(tx, turn.Conversation.ID); t.Exists() && !t.Waiting() && !t.overridden.After(turn.At) {
		t.started, t.lastRequest = true, max(t.lastRequest, turn.Request)
		if turn.Cause.Joins() { // a reminder or a report answers nothing
			t = t.answered()
		}
		tr.storeStatus(tx, t, chat.InProgress)
	}
}

// InputTaken notes that a turn has taken in a message or a note, which overrides
// the status that the mindset asked for and any that was set before.
func (tr *Tracker) InputTaken(tx *journal.Tx, turn journal.Turn, in journal.Input) {
	t := Of(tx, turn.Conversation.ID)
	if !t.Exists() {
		return
	}
	if t.started && turn.Request > t.lastRequest {
		t.lastRequest = turn.Request
		save(tx, t)
	}
	nothingToOverride := t.nextStatus == "" && !t.mentioned && t.overridden.IsZero()
	if nothingToOverride || t.overridden.After(in.At) {
		return
	}
	t.nextStatus, t.mentioned, t.overridden = "", false, time.Time{}
	save(tx, t)
	if t.Status == chat.Review {
		tr.storeStatus(tx, t.answered(), chat.InProgress)
	}
}

// Pause leaves a ticket with its person while its turn waits for an approval,
// or puts it back in progress. Its opener is not woken for that.
func (tr *Tracker) Pause(tx *journal.Tx, id journal.ConversationID, paused bool) {
	switch t := Of(tx, id); {
	case paused && t.Status == chat.InProgress:
		intent := t.nextStatus
		t = tr.storeStatus(tx, t, chat.Review)
		t.nextStatus = intent
		save(tx, t)
	case !paused && t.Status == chat.Review:
		tr.storeStatus(tx, t, chat.InProgress)
	}
}

// End posts a turn's reply, gives its ticket a status, and reports on the tickets that
// it opened if they have finished already.
func (tr *Tracker) End(tx *journal.Tx, turn journal.Turn, end journal.Ending) {
	id := turn.Conversation.ID
	t, opened := Of(tx, id), batchOf(tx, id, turn.ID)
	reply := end.Reply
	if reply.Text == "" && t.nextStatus != "" && end.Said == "" {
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
		tr.setStatusAfterTurn(tx, turn, t, end)
	}
	if t.Opener != 0 {
		tr.deliverDeferredNotes(tx, turn)
	}
}

// isFinalReport reports whether a turn tells a person how their request ended.
func isFinalReport(tx *journal.Tx, turn journal.Turn, t Ticket, opened []Ticket) bool {
	if turn.Cause != journal.Report || t.Opener != 0 || len(opened) > 0 {
		return false
	}
	// Few tickets are under way, while a channel may have opened thousands.
	underWay := tickets(tx, "WHERE status IN ('todo', 'in progress') AND +opener = ? AND latest = ?", turn.Conversation.ID, turn.Request)
	return !CanProgress(tx, underWay...)
}

// setStatusAfterTurn applies the status that the mindset asked for, or else the one
// that follows from how the turn ended.
func (tr *Tracker) setStatusAfterTurn(tx *journal.Tx, turn journal.Turn, t Ticket, end journal.Ending) {
	var status chat.Status
	switch {
	case t.overridden.After(turn.At), t.Waiting() && !t.nextStatus.Closed(), end.Outcome == journal.Halted:
		t.nextStatus = ""
		save(tx, t)
		tr.ReviewIfIdle(tx, t.Conversation)
		return
	case end.Outcome != journal.Answered:
		status, t.Note = chat.Blocked, end.Reason
	case tx.HasPending(t.Conversation):
		return
	default:
		status = cmp.Or(t.nextStatus, idleStatus(tx, t))
	}
	watching := turn.Cause == journal.Message && turn.Person == t.Person && tx.Now().Sub(turn.At) < watchWindow
	needsPerson := status == chat.Review || status == chat.Blocked
	silent := end.Reply.Text == "" && t.nextStatus == ""
	if needsPerson && !watching && !silent {
		why := t.Note
		if t.nextStatus == "" || end.Outcome != journal.Answered {
			why = "" // the note is stale, or stands in the reply already
		}
		t = askPerson(tx, t, status, why)
	}
	if t.nextStatus != status || status != chat.Review {
		tx.SetMark(offered, fmt.Sprint(t.Number), "")
	}
	if end.Outcome == journal.Limited && !end.TimedOut {
		tr.markReported(tx, tr.storeStatus(tx, t, status))
		announceStall(tx, t)
		return
	}
	tr.transition(tx, t, status)
	showAnswers(tx, Get(tx, t.Number))
}

// Instigators lists the people whose words have led to a turn. One that carries a
// person's authority may still have been set off by someone else, as when they
// write in that person's ticket and its report wakes the opener.
func Instigators(tx *journal.Tx, turn journal.Turn) []journal.PersonID {
	behind := []journal.PersonID{turn.Person, tx.Input(journal.InputID(turn.Request)).Person}
	// A message that joins the turn renews its allowance, but does not undo who set it off.
	if first := tx.Input(journal.InputID(turn.ID)).Request; first != 0 && first != turn.Request {
		behind = append(behind, tx.Input(journal.InputID(first)).Person)
	}
	if id := turn.Conversation.ID; turn.Cause != journal.Message && Of(tx, id).Exists() {
		behind = append(behind, peopleSince(tx, id, turn.Person)...)
	}
	return behind
}

// peopleSince lists whose inputs a conversation has taken in since a person last wrote there.
func peopleSince(tx *journal.Tx, id journal.ConversationID, person journal.PersonID) []journal.PersonID {
	return journal.Column[journal.PersonID](tx, `SELECT DISTINCT person FROM inbox WHERE conversation = ?1 AND person != 0 AND turn > 0
		AND turn >= (SELECT coalesce(max(turn), 0) FROM inbox WHERE conversation = ?1 AND kind = 'message' AND person = ?2)`, id, person)
}
