package forum

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const noteLimit = 8000

// Change is what a mindset wants done to a ticket.
type Change struct {
	Ticket  Number // zero for the turn's own
	Status  chat.Status
	Note    string
	Tell    string // words for the person who asked
	Files   []File
	Answers []string // that a person can give with a button
}

// Update applies a mindset's change, and says what it has done.
func (tr *Tracker) Update(tx *journal.Tx, turn journal.Turn, viewer Viewer, c Change) (string, error) {
	switch {
	case c.Status != "" && !slices.Contains(chat.Statuses, c.Status):
		return "", fmt.Errorf("%q is not a status: use done, review, blocked or cancelled", c.Status)
	case len(c.Answers) > 5 || slices.ContainsFunc(c.Answers, unfitAnswer):
		return "", errors.New("give at most 5 answers, each a plain line of up to 48 bytes")
	case c.Status == "" && c.Note == "" && c.Tell == "" && len(c.Files) == 0:
		return "", errors.New("give a status, a note or files")
	}
	c.Note = clip.Middle(c.Note, noteLimit)
	own := Of(tx, turn.Conversation.ID)
	switch {
	case c.Tell != "" && (!own.Exists() || cmp.Or(c.Ticket, own.Number) != own.Number):
		return "", errors.New("tell is for your own ticket: leave out ticket, or send a note")
	case c.Ticket != 0 && c.Ticket != own.Number:
		t, err := viewer.Get(tx, c.Ticket)
		if err != nil {
			return "", err
		}
		return tr.updateOther(tx, turn, viewer, t, c)
	case !own.Exists():
		return "", errors.New("this conversation is not a ticket: give the ticket's number")
	}
	if c.Tell != "" {
		tell(tx, turn, own, c.Tell)
	}
	return updateOwn(tx, own, c), nil
}

// updateOwn only notes a status, which the ticket takes when its turn ends.
func updateOwn(tx *journal.Tx, own Ticket, c Change) string {
	addFiles(tx, own.Number, c.Files)
	if c.Note != "" || c.Status != "" {
		own.Note = c.Note
	}
	switch c.Status {
	case "":
	case chat.Todo, chat.InProgress:
		own.nextStatus = ""
	default:
		own.nextStatus = c.Status
		tx.SetMark(offered, fmt.Sprint(own.Number), strings.Join(c.Answers, "\n"))
	}
	save(tx, own)
	if own.nextStatus == "" {
		return "noted"
	}
	return fmt.Sprintf("ticket %d will be %s after your reply", own.Number, own.nextStatus)
}

// updateOther passes a note to another ticket, and either stops it or sets it going.
func (tr *Tracker) updateOther(tx *journal.Tx, turn journal.Turn, viewer Viewer, t Ticket, c Change) (string, error) {
	from := turn.Conversation.Mindset
	resumes := c.Status == "" || c.Status == chat.Todo || c.Status == chat.InProgress
	switch {
	case t.Status.Closed():
		return "", fmt.Errorf("ticket %d is %s, and only a person can reopen it: open a new ticket", t.Number, t.Status)
	case t.Person != turn.Person && tx.IsTrigger(turn.Person): // what followed there would have that person's authority
		return "", fmt.Errorf("this work comes from a trigger, and ticket %d is someone else's: open a new ticket", t.Number)
	case !resumes && !viewer.Oversees && from != t.Mindset && from != tx.Conversation(t.Opener).Mindset:
		return "", fmt.Errorf("only its own mindset or its opener can set the status of ticket %d: send a note instead", t.Number)
	}
	addFiles(tx, t.Number, c.Files)
	said := cmp.Or(c.Note, "Go on.") + listFiles(c.Files)
	if !resumes {
		said = fmt.Sprintf("Set to %s. %s", c.Status, c.Note)
	}
	note := journal.Input{Conversation: t.Conversation, Kind: journal.Aside, Person: turn.Person, Request: turn.Request,
		Text: fmt.Sprintf("Note from %s: %s", from, said), Details: firstInputDetails(tx, t)}
	tx.Say(journal.Output{Conversation: t.Conversation, Text: fmt.Sprintf("**Note from %s:** %s", from, said)})

	switch {
	case !resumes:
		tx.Enqueue(note)
		result := fmt.Sprintf("ticket %d is %s", t.Number, c.Status)
		t.Note = cmp.Or(c.Note, t.Note)
		if t.Opener == turn.Conversation.ID {
			t.reported = c.Status
			result += tr.stopDependents(tx, t, c.Status)
		}
		tr.override(tx, t, c.Status)
		return result, nil
	case t.Waiting():
		tx.Enqueue(note)
		return fmt.Sprintf("ticket %d will read the note when it starts", t.Number), nil
	case awaitsReport(t, Of(tx, turn.Conversation.ID)):
		note.Source = deferredNotePrefix(turn) + rand.Text()
		tx.Enqueue(note)
		return fmt.Sprintf("ticket %d will read the note after this turn. If you need an answer, set `blocked` and end your turn", t.Number), nil
	}
	tr.wake(tx, t.answered(), note)
	if t.Opener != turn.Conversation.ID {
		return fmt.Sprintf("%s has the note on ticket %d. It was not opened here, so no report will come here", t.Mindset, t.Number), nil
	}
	return fmt.Sprintf("%s has the note on ticket %d", t.Mindset, t.Number), nil
}

// awaitsReport reports whether a ticket is going to be woken for one that it
// opened, so that waking it for a note as well would bring it one result twice.
func awaitsReport(t, opened Ticket) bool {
	return t.Status == chat.InProgress && opened.Opener == t.Conversation && opened.reported == ""
}

// deferredNotePrefix starts the source of a turn's notes that do not wake the opener,
// which reads them with the coming report.
func deferredNotePrefix(turn journal.Turn) string { return turn.Key("note/") }

// deliverDeferredNotes wakes an opener for the notes of a turn that leaves its ticket in
// progress, since the report that they were held for may be months away.
func (tr *Tracker) deliverDeferredNotes(tx *journal.Tx, turn journal.Turn) {
	t := Of(tx, turn.Conversation.ID)
	if t.Status != chat.InProgress || Of(tx, t.Opener).Status != chat.InProgress {
		return
	}
	for _, note := range tx.Pending(t.Opener) {
		if strings.HasPrefix(note.Source, deferredNotePrefix(turn)) {
			tx.Withdraw(note)
			note.Source = ""
			tr.wake(tx, Of(tx, t.Opener), note)
		}
	}
}

// wake gives a ticket a turn for a note, and has its opener told of what comes of it.
func (tr *Tracker) wake(tx *journal.Tx, t Ticket, note journal.Input) {
	note.Kind, t.reported = journal.Note, ""
	QueueResults(tx, t)
	tx.Enqueue(note)
	if t.Status == chat.Review || t.Status == chat.Blocked {
		t.started = true
		tr.storeStatus(tx, t, chat.InProgress)
	} else {
		save(tx, t)
	}
}

// stopDependents is for an opener that stops one of its tickets while others of its
// own depend on it. It returns what the tool's result should add. No report or
// mention is sent, since the opener may be about to cancel those too.
func (tr *Tracker) stopDependents(tx *journal.Tx, t Ticket, status chat.Status) (told string) {
	for _, next := range dependents(tx, t.Number) {
		if status == chat.Done || next.Opener != t.Opener {
			continue
		}
		if status == chat.Cancelled {
			next.Note = cancelledDependencyNote(t)
			tx.Say(journal.Output{Conversation: next.Conversation, Text: next.Note})
			next = tr.storeStatus(tx, next, chat.Blocked)
			told += fmt.Sprintf(". That blocks ticket %d: cancel it too, or send a note to start it anyway", next.Number)
		}
		tr.markReported(tx, next)
	}
	return told
}

// Inform gives a ticket news from outside, as a new request. One that is closed, or
// that a person has stopped, is not woken, and reads it only if it goes on.
func (tr *Tracker) Inform(tx *journal.Tx, t Ticket, from journal.PersonID, text, shown string) {
	if !tx.Conversation(t.Conversation).Gone {
		tx.Say(journal.Output{Conversation: t.Conversation, Text: shown})
	}
	news := journal.Input{Conversation: t.Conversation, Kind: journal.Aside, Person: from, Text: text}
	if t.Status.Closed() || t.blockedByPerson {
		tx.Enqueue(news)
	} else {
		tr.wake(tx, t, news)
	}
}
