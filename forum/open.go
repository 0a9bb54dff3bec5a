package forum

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/text/clip"
)

const (
	titleLimit = 200
	briefLimit = 100_000
)

// Draft is a ticket that a mindset wants opened.
type Draft struct {
	Mindset journal.MindsetID
	Title   string
	Brief   string
	Shown   string // in the post, if not the brief
	After   []Number
	Files   []File
	Plan    Edit
}

// LimitError means that a request has used up its allowance.
type LimitError struct {
	What    string
	Setting string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("this request has reached its limit of %s. A new message from a person renews it, and `%s` in justin.yaml raises it",
		e.What, e.Setting)
}

// Open opens a ticket in a turn, queues its post, and starts it unless it must wait.
func (tr *Tracker) Open(tx *journal.Tx, turn journal.Turn, viewer Viewer, d Draft) (_ Ticket, err error) {
	opener := Of(tx, turn.Conversation.ID)
	t := Ticket{
		Mindset: d.Mindset, Title: clip.Line(d.Title, titleLimit), Status: chat.Todo, Person: turn.Person,
		Opener: turn.Conversation.ID, batch: turn.ID, request: turn.Request, depth: 1, knownTags: tag(chat.Todo),
	}
	if opener.request == turn.Request {
		t.depth += opener.depth
	}
	if err := tr.checkDraft(tx, d, t); err != nil {
		return Ticket{}, err
	}
	if err := checkAfter(tx, viewer, opener, d.After); err != nil {
		return Ticket{}, err
	}
	if t.Plan, err = d.Plan.apply(Plan{}, viewer.now(tx)); err != nil {
		return Ticket{}, err
	}
	tx.AfterCommit(tr.Replanned.Raise)
	t.Conversation = tx.AddConversation(journal.Conversation{Kind: chat.Forum, Name: t.Title, Mindset: d.Mindset}).ID
	t = insert(tx, t, d.Brief)
	addDependencies(tx, t.Number, d.After)
	addFiles(tx, t.Number, d.Files)
	if t.Filed() || slices.ContainsFunc(Dependencies(tx, t.Number), func(first Ticket) bool { return first.Waiting() && first.reported == chat.Todo }) {
		t.reported = chat.Todo // that it waits is no news, so nobody is woken
	}
	save(tx, t)
	post(tx, t, strings.Join(append([]string{cmp.Or(d.Shown, d.Brief)}, t.Planned(viewer.now(tx))...), "\n\n"))
	tx.Enqueue(journal.Input{Conversation: t.Conversation, Source: "brief", Kind: journal.Aside, Person: t.Person, Request: t.request,
		Text: fmt.Sprintf("%s opened this ticket for you: %s\n\n%s%s", turn.Conversation.Mindset, t.Title+viewer.PlanSuffix(tx, t), d.Brief, listFiles(d.Files))})
	startIfReady(tx, t, turn.Request)
	return Get(tx, t.Number), nil
}

// checkDraft refuses a draft that is incomplete, or for which its request has no allowance left.
func (tr *Tracker) checkDraft(tx *journal.Tx, d Draft, t Ticket) error {
	switch s := tr.Settings(); {
	case strings.TrimSpace(d.Title) == "":
		return errors.New("a ticket needs a title")
	case strings.TrimSpace(d.Brief) == "":
		return errors.New("a ticket needs a body: it is all that its mindset will know")
	case len(d.Brief) > briefLimit:
		return fmt.Errorf("the body is over %d bytes: put the bulk in a file and pass that in files", briefLimit)
	case t.depth > s.Depth:
		return &LimitError{fmt.Sprintf("tickets %d deep", s.Depth), "limits.depth"}
	case journal.Get[int](tx, "SELECT count(*) FROM tickets WHERE request = ? AND request != 0 AND opener != 0", t.request) >= s.Tickets:
		return &LimitError{fmt.Sprintf("%d tickets", s.Tickets), "limits.tickets"}
	}
	return nil
}

func checkAfter(tx *journal.Tx, viewer Viewer, opener Ticket, after []Number) error {
	for _, n := range after {
		first, err := viewer.Get(tx, n)
		switch {
		case err != nil:
			return err
		case first.Status == chat.Cancelled:
			return fmt.Errorf("ticket %d is cancelled, so nothing after it could start", n)
		case opener.Exists() && waitsFor(tx, n, opener.Number):
			return fmt.Errorf("that is a cycle: ticket %d cannot finish before this one, which would wait for the new ticket. "+
				"Leave %[1]d out of after", n)
		}
	}
	return nil
}

// waitsFor follows both kinds of waiting: for the tickets that one comes after,
// and for those that it has opened.
func waitsFor(tx *journal.Tx, from, target Number) bool {
	return journal.Get[bool](tx, `WITH RECURSIVE awaited (n) AS (
			SELECT number FROM tickets WHERE number = ?1 AND status NOT IN ('done', 'cancelled')
			UNION SELECT after FROM awaited JOIN dependencies ON ticket = n JOIN tickets ON number = after WHERE status != 'done'
			UNION SELECT child.number FROM awaited JOIN tickets parent ON parent.number = n
				JOIN tickets child ON child.opener = parent.conversation AND child.opener != 0 WHERE child.status NOT IN ('done', 'cancelled'))
		SELECT EXISTS (SELECT 1 FROM awaited WHERE n = ?2)`, from, target)
}

// post queues the message that opens a ticket's thread.
func post(tx *journal.Tx, t Ticket, brief string) {
	heading := fmt.Sprintf("**Ticket %d** for %s, asked by %s", t.Number, t.Mindset, tx.Person(t.Person).Name)
	var links []journal.Link
	if opener := tx.Conversation(t.Opener); opener.ID != 0 && opener.Audience == journal.Everyone {
		links = append(links, journal.Link{Label: "from " + string(opener.Mindset), To: opener.ID})
	}
	for _, first := range Dependencies(tx, t.Number) {
		links = append(links, journal.Link{Label: fmt.Sprintf("after #%d", first.Number), To: first.Conversation})
	}
	tx.Say(journal.Output{Conversation: t.Conversation, Key: "post", Text: heading + "\n\n" + brief,
		Extras: journal.Extras{Links: links, Post: &journal.Post{Ticket: int64(t.Number), Title: t.Title, Follow: tx.Addressee(t.Person)}}})
}
