package approvals

import (
	"fmt"

	"justin/internal/journal"
)

// number is what people call a question.
type number int64

// verdict is what became of a question. It is empty while the question is open.
type verdict string

const (
	once      verdict = "once"
	forTicket verdict = "ticket"
	always    verdict = "always"
	denied    verdict = "denied"
	withdrawn verdict = "lapsed"
)

// alwaysOffers holds a mark for each open question that offers "Always allow".
const alwaysOffers = "approvals/always"

// approval is a question as the journal holds it.
type approval struct {
	id           number
	conversation journal.ConversationID
	call         string
	digest       string
	covers       string
	ownerOnly    bool
	shownIn      journal.ConversationID
	verdict      verdict
	reason       string
}

const selectApprovals = "SELECT id, conversation, call, digest, covers, owner_only, shown_in, verdict, reason FROM approvals "

func (a *approval) fields() []any {
	return []any{&a.id, &a.conversation, &a.call, &a.digest, &a.covers, &a.ownerOnly, &a.shownIn, &a.verdict, &a.reason}
}

func find(tx *journal.Tx, where string, args ...any) []approval {
	return journal.All(tx, (*approval).fields, selectApprovals+where, args...)
}

func get(tx *journal.Tx, id number) approval {
	return journal.One(tx, (*approval).fields, selectApprovals+"WHERE id = ?", id)
}

// earlier returns the same question as it was last put for the same call, or the zero value.
func (a *approval) earlier(tx *journal.Tx) approval {
	return journal.One(tx, (*approval).fields, selectApprovals+"WHERE conversation = ? AND call = ? AND digest = ? ORDER BY id DESC",
		a.conversation, a.call, a.digest)
}

// covered reports whether an approval for the ticket answers the question.
func (a *approval) covered(tx *journal.Tx) bool {
	return a.covers != "" && len(find(tx, "WHERE conversation = ? AND verdict = ? AND covers = ?", a.conversation, forTicket, a.covers)) > 0
}

func (a *approval) insert(tx *journal.Tx) {
	a.id = journal.Insert[number](tx,
		"INSERT INTO approvals (conversation, call, digest, covers, owner_only, shown_in) VALUES (?, ?, ?, ?, ?, ?)",
		a.conversation, a.call, a.digest, a.covers, a.ownerOnly, a.shownIn)
}

// key names the question's message in the outbox.
func (a *approval) key() string { return fmt.Sprint("approval/", a.id) }

// decide closes the question. The reason is for the model, and the outcome for people.
func (a *approval) decide(tx *journal.Tx, v verdict, reason, outcome string) {
	tx.Exec("UPDATE approvals SET verdict = ?, reason = ? WHERE id = ?", v, reason, a.id)
	tx.SetMark(alwaysOffers, a.key(), "")
	tx.SetMark(awaiting, a.key(), "")
	tx.Resolve(a.shownIn, a.key(), outcome)
}
