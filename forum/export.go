package forum

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"justin/internal/chat"
	"justin/internal/journal"
)

// Snapshot is as much of the tickets as another journal needs to carry on.
type Snapshot struct {
	// Highest is the highest number that any ticket has had.
	Highest Number        `json:"highest"`
	Tickets []savedTicket `json:"tickets"`
}

type savedTicket struct {
	Number  Number                        `json:"number"`
	Title   string                        `json:"title"`
	Status  chat.Status                   `json:"status"`
	Post    journal.PortableConversation  `json:"post"`
	For     *journal.PortablePerson       `json:"for,omitempty"`
	Opener  *journal.PortableConversation `json:"opener,omitempty"`
	After   []Number                      `json:"after,omitempty"`
	Brief   string                        `json:"brief"`
	Note    string                        `json:"note,omitempty"`
	Reply   string                        `json:"reply,omitempty"`
	Created time.Time                     `json:"created"`
	Changed time.Time                     `json:"changed"`

	Batch    journal.TurnID `json:"batch,omitempty"`
	Started  bool           `json:"started,omitempty"`
	Held     bool           `json:"held,omitempty"`
	Reported chat.Status    `json:"reported,omitempty"`
	Tags     tagSet         `json:"tags"`
	Raised   *time.Time     `json:"raised"` // the first release has none
	Answers  string         `json:"answers,omitempty"`
	Plan
}

// Export returns the open tickets that everyone may see, and the closed ones
// that still matter: those that they come after, were opened by or are reported
// with, and those of the conversations to keep.
func Export(tx *journal.Tx, keep []journal.ConversationID) Snapshot {
	s := Snapshot{Highest: journal.Get[Number](tx, "SELECT seq FROM sqlite_sequence WHERE name = 'tickets'")}
	for _, t := range tickets(tx, exported, journal.JSON(&keep)) {
		s.Tickets = append(s.Tickets, t.saved(tx))
	}
	return s
}

const exported = `WHERE audience = 0 AND number IN (
	WITH open AS (SELECT number, opener, batch FROM tickets WHERE ` + isOpen + `)
	SELECT number FROM open
	UNION SELECT after FROM open JOIN dependencies ON ticket = number
	UNION SELECT t.number FROM open JOIN tickets t ON t.conversation = open.opener
	UNION SELECT t.number FROM open JOIN tickets t ON t.opener = open.opener AND t.batch = open.batch AND t.opener != 0
	UNION SELECT number FROM json_each(?) JOIN tickets ON conversation = value) ORDER BY number`

func (t Ticket) saved(tx *journal.Tx) savedTicket {
	saved := savedTicket{
		Number: t.Number, Title: t.Title, Status: t.Status,
		Post: tx.Conversation(t.Conversation).Portable(), For: tx.PortablePerson(t.Person),
		After: journal.Column[Number](tx, "SELECT after FROM dependencies WHERE ticket = ?", t.Number),
		Brief: Brief(tx, t.Number), Note: t.Note, Reply: LastReply(tx, t.Number),
		Created: t.Created.UTC(), Changed: t.Changed.UTC(),
		Batch: t.batch, Started: t.started, Held: t.blockedByPerson, Reported: t.reported, Tags: t.knownTags,
		Answers: tx.Mark(offered, fmt.Sprint(t.Number)), Raised: new(t.raised.UTC()), Plan: Plan{t.Start.UTC(), t.Due.UTC(), t.Priority},
	}
	if opener := tx.Conversation(t.Opener); opener.Address.Chat != "" && opener.VisibleTo(journal.Owner) {
		saved.Opener = new(opener.Portable())
	}
	return saved
}

// Import puts a snapshot in a journal that has no tickets. Each mindset is
// handed its ticket's brief and last reply with its next turn, since the transcripts stay behind.
// Call [Tracker.Resume] once all else that may wake a ticket is back.
func Import(tx *journal.Tx, s Snapshot) error {
	if Any(tx) {
		return errors.New("this home has tickets already")
	}
	batches := map[journal.TurnID]journal.TurnID{}
	for _, saved := range s.Tickets {
		if saved.Number <= 0 || !slices.Contains(chat.Statuses, saved.Status) || saved.Priority < -1 || saved.Priority > 1 {
			return fmt.Errorf("ticket %d has no proper number, status or priority", saved.Number)
		}
		// Below zero, a batch cannot be taken for one that a later turn opens.
		if batches[saved.Batch] == 0 {
			batches[saved.Batch] = -journal.TurnID(saved.Number)
		}
		saved.restore(tx, batches[saved.Batch])
		s.Highest = max(s.Highest, saved.Number)
	}
	tx.Exec("DELETE FROM sqlite_sequence WHERE name = 'tickets'")
	tx.Exec("INSERT INTO sqlite_sequence VALUES ('tickets', ?)", s.Highest)
	return nil
}

func (saved savedTicket) restore(tx *journal.Tx, batch journal.TurnID) {
	t := Ticket{
		Number: saved.Number, Title: saved.Title, Status: saved.Status, Note: saved.Note, Plan: saved.Plan, raised: *cmp.Or(saved.Raised, &saved.Changed),
		Conversation: saved.Post.Conversation(tx), Mindset: saved.Post.Mindset, Person: saved.For.Person(tx),
		batch: batch, started: saved.Started, blockedByPerson: saved.Held, reported: saved.Reported, knownTags: saved.Tags,
	}
	if saved.Opener != nil {
		t.Opener = saved.Opener.Conversation(tx)
	}
	save(tx, insert(tx, t, saved.Brief))
	tx.Exec("UPDATE tickets SET reply = ?, created_at = ?, changed_at = ? WHERE number = ?",
		saved.Reply, journal.Time(&saved.Created), journal.Time(&saved.Changed), t.Number)
	tx.SetMark(offered, fmt.Sprint(t.Number), saved.Answers)
	addDependencies(tx, t.Number, saved.After)
	if saved.Post.Chat == "" && !t.Status.Closed() {
		post(tx, t, saved.Brief)
	}
	text := Goal(tx, t.Conversation)
	if t.started {
		text += "\n\nIt was restored from a backup, without the talk so far. Notes and small text files are back; checkouts, build output and attachments are not. This is how it stood:\n" + outcome(tx, t)
	}
	tx.Enqueue(journal.Input{Conversation: t.Conversation, Source: "brief", Kind: journal.Aside, Person: t.Person, Text: text})
}

// Resume hands each imported ticket whose work was cut off to its person. It is
// not started again unasked, since what it had done already is not known.
func (tr *Tracker) Resume(tx *journal.Tx) {
	tr.ReviewAllIdle(tx)
	for _, t := range tickets(tx, "WHERE status = 'review' AND changed_at = ?", journal.Time(new(tx.Now()))) {
		sayWithMention(tx, t, "I was restored from a backup in the middle of this. Write here, or tag it `todo`, and I'll go on.")
	}
}
