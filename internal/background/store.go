package background

import (
	"cmp"
	"fmt"
	"strings"

	"justin/forum"
	"justin/internal/journal"
)

// The most jobs that may run at once.
const (
	maxPerConversation = 5
	maxInAll           = 50
)

// kinds is the scope of the marks that hold each job's kind.
const kinds = "background/kinds"

// Number is what a model calls a job.
type Number int64

// Key names a job's wait and the input that tells of its end.
func (n Number) Key() string { return fmt.Sprint("command/", int64(n)) }

// job is a job as the journal holds it while it runs.
type job struct {
	id           Number
	kind         string
	conversation journal.ConversationID
	turn         journal.TurnID
	person       journal.PersonID
	request      journal.RequestID
	summary      string
}

func jobs(tx *journal.Tx, where string, args ...any) []job {
	return journal.All(tx, func(j *job) []any {
		return []any{&j.id, &j.conversation, &j.turn, &j.person, &j.request, &j.summary}
	},
		"SELECT id, conversation, turn, person, request, summary FROM commands "+where, args...)
}

// insert stores a job and gives it its number, if there is room for it.
func (j *job) insert(tx *journal.Tx) error {
	if own := jobs(tx, "WHERE conversation = ?", j.conversation); len(own) >= maxPerConversation {
		var list strings.Builder
		for _, other := range own {
			fmt.Fprintf(&list, "\n%d: %s", other.id, other.summary)
		}
		return fmt.Errorf("not started: %d background jobs run here already. Stop one, or wait for it:%s", len(own), &list)
	}
	if len(jobs(tx, "")) >= maxInAll {
		return fmt.Errorf("not started: justin runs %d background jobs already. Run it in the foreground, or later", maxInAll)
	}
	j.id = journal.Insert[Number](tx, "INSERT INTO commands (conversation, turn, person, request, summary) VALUES (?, ?, ?, ?, ?)",
		j.conversation, j.turn, j.person, j.request, j.summary)
	tx.SetMark(kinds, j.id.Key(), j.kind)
	tx.Expect(j.conversation, j.id.Key(), fmt.Sprint("background ", j.kind, " ", j.id))
	return nil
}

// remove removes a job, and reports whether it was still there.
func (j *job) remove(tx *journal.Tx) bool {
	tx.SetMark(kinds, j.id.Key(), "")
	tx.Unexpect(j.conversation, j.id.Key())
	return tx.Exec("DELETE FROM commands WHERE id = ?", j.id)
}

// wake tells a job's conversation of its end, unless it was stopped on purpose.
// Only a person reopens a closed ticket, so there the news waits for the next turn.
func (j *job) wake(tx *journal.Tx, news string) {
	j.kind = cmp.Or(tx.Mark(kinds, j.id.Key()), "command") // 0.1 had no other, and stored none
	if !j.remove(tx) {
		return
	}
	in := journal.Input{Conversation: j.conversation, Source: j.id.Key(), Kind: journal.Wake, Person: j.person, Request: j.request,
		Text: fmt.Sprintf("Background %s %d (%s) %s", j.kind, j.id, j.summary, news)}
	if forum.Of(tx, j.conversation).Status.Closed() {
		in.Kind = journal.Aside
		note := fmt.Sprintf("Background %s %d is no longer running. Write here to have me look at it.", j.kind, j.id)
		tx.Say(journal.Output{Conversation: j.conversation, Text: note})
	}
	tx.Enqueue(in)
}
