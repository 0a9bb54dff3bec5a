package shell

import (
	"fmt"
	"strings"

	"justin/forum"
	"justin/internal/journal"
)

// The most background commands that may run at once.
const (
	maxPerConversation = 5
	maxInAll           = 50
)

// number is what a model calls a background command.
type number int64

// key names a command's wait and the input that tells of its end.
func (n number) key() string { return fmt.Sprint("command/", int64(n)) }

// job is a background command as the journal holds it while it runs.
type job struct {
	id           number
	conversation journal.ConversationID
	turn         journal.TurnID
	person       journal.PersonID
	request      journal.RequestID
	summary      string
}

func jobs(tx *journal.Tx, where string, args ...any) []job {
	return journal.All(tx, func(j *job) []any { return []any{&j.id, &j.conversation, &j.turn, &j.person, &j.request, &j.summary} },
		"SELECT id, conversation, turn, person, request, summary FROM commands "+where, args...)
}

// enter stores a job and gives it its number, if there is room for it.
func (j *job) enter(tx *journal.Tx) error {
	if own := jobs(tx, "WHERE conversation = ?", j.conversation); len(own) >= maxPerConversation {
		var list strings.Builder
		for _, other := range own {
			fmt.Fprintf(&list, "\n%d: %s", other.id, other.summary)
		}
		return fmt.Errorf("not started: %d background commands run here already. Stop one, or wait for it:%s", len(own), &list)
	}
	if len(jobs(tx, "")) >= maxInAll {
		return fmt.Errorf("not started: justin runs %d background commands already. Run it in the foreground, or later", maxInAll)
	}
	j.id = journal.Insert[number](tx, "INSERT INTO commands (conversation, turn, person, request, summary) VALUES (?, ?, ?, ?, ?)",
		j.conversation, j.turn, j.person, j.request, j.summary)
	tx.Expect(j.conversation, j.id.key(), fmt.Sprint("background command ", j.id))
	return nil
}

// leave removes a job, and reports whether it was still there.
func (j *job) leave(tx *journal.Tx) bool {
	tx.Unexpect(j.conversation, j.id.key())
	return tx.Exec("DELETE FROM commands WHERE id = ?", j.id)
}

// wake tells a job's conversation of its end, unless it was stopped on purpose.
// Only a person reopens a closed ticket, so there the news waits for the next turn.
func (j *job) wake(tx *journal.Tx, news string) {
	if !j.leave(tx) {
		return
	}
	in := journal.Input{Conversation: j.conversation, Source: j.id.key(), Kind: journal.Wake, Person: j.person, Request: j.request,
		Text: fmt.Sprintf("Background command %d (%s) %s", j.id, j.summary, news)}
	if forum.Of(tx, j.conversation).Status.Closed() {
		in.Kind = journal.Aside
		note := fmt.Sprintf("Background command %d is no longer running. Write here to have me look at it.", j.id)
		tx.Say(journal.Output{Conversation: j.conversation, Text: note})
	}
	tx.Enqueue(in)
}
