package journal

import (
	"cmp"
	"time"

	"justin/internal/chat"
)

const selectOutput = "SELECT id, conversation, key, at, text, extra, revision, sent, attempt, deletions, failure FROM outbox "

func outputFields(o *Output) []any {
	return []any{&o.ID, &o.Conversation, &o.Key, Time(&o.At), &o.Text, JSON(&o.Extras),
		&o.Revision, JSON(&o.Sent), JSON(&o.Attempt), &o.Deletions, &o.Failure}
}

func outputIDs(o *Output) []any { return []any{&o.ID, &o.Conversation} }

// Output returns an output with the bytes of its file, or the zero value.
func (tx *Tx) Output(id OutputID) Output { return tx.outputWithFile("WHERE id = ?", id) }

func (tx *Tx) outputWithFile(where string, args ...any) Output {
	o := One(tx, outputFields, selectOutput+where, args...)
	if o.File != nil {
		o.File.Data = Get[[]byte](tx, "SELECT file FROM outbox WHERE id = ?", o.ID)
	}
	return o
}

// NextOutput returns what a conversation should be sent next, or the zero value.
func (tx *Tx) NextOutput(id ConversationID) Output {
	o := tx.outputWithFile(`WHERE id = coalesce(
			(SELECT id FROM outbox INDEXED BY outbox_pending WHERE conversation = ?1 AND pending AND key != ?2 ORDER BY place),
			(SELECT id FROM outbox WHERE conversation = ?1 AND key = ?2 AND pending))`, id, lookKey)
	o.Text = cmp.Or(tx.journal.unstored[o.Key], o.Text)
	return o
}

// Undelivered lists the pending outputs, by ID and conversation only.
func (tx *Tx) Undelivered() []Output {
	return All(tx, outputIDs, "SELECT id, conversation FROM outbox INDEXED BY outbox_pending WHERE pending")
}

// OutputConversation returns the conversation that an output belongs to now, which [Tx.Vacate] changes.
func (tx *Tx) OutputConversation(id OutputID) ConversationID {
	return Get[ConversationID](tx, "SELECT conversation FROM outbox WHERE id = ?", id)
}

// RewriteOutput changes how an output is put, unless it was revised since it was read.
func (tx *Tx) RewriteOutput(o Output) {
	extras, _ := o.split()
	tx.Exec("UPDATE outbox SET text = ?, extra = ? WHERE id = ? AND revision = ?", o.Text, JSON(&extras), o.ID, o.Revision)
}

// SetSent records the parts of an output that the service has, or may have.
func (tx *Tx) SetSent(o Output) {
	tx.Exec("UPDATE outbox SET sent = ?, attempt = ?, deletions = ? WHERE id = ?", JSON(&o.Sent), JSON(&o.Attempt), o.Deletions, o.ID)
}

// SetLastSent records the newest message that reached a conversation.
func (tx *Tx) SetLastSent(id ConversationID, message chat.MessageID) {
	tx.Exec("UPDATE conversations SET last_sent = ? WHERE id = ?", message, id)
}

// FinishOutput takes an output off the queue, as delivered or as dead with a reason.
// It reports false, and does nothing, if it was revised since it was read.
func (tx *Tx) FinishOutput(o Output, failure string) bool {
	delete(tx.journal.unstored, o.Key)
	tx.Announce(Dequeued, o.Conversation)
	return tx.Exec("UPDATE outbox SET pending = 0, failure = ? WHERE id = ? AND revision = ?", failure, o.ID, o.Revision)
}

// DeadOutputs lists the outputs since a time that could never be delivered, newest first.
func (tx *Tx) DeadOutputs(since time.Time) []Output {
	return All(tx, outputFields, selectOutput+"WHERE failure != '' AND at >= ? ORDER BY at DESC", Time(&since))
}

// OutputsSinceInput counts the messages that were queued after a conversation's last input, and not before a time.
func (tx *Tx) OutputsSinceInput(id ConversationID, since time.Time) int {
	return Get[int](tx, `SELECT count(*) FROM outbox WHERE conversation = ?1 AND (text != '' OR extra != '')
		AND at > (SELECT max(at) FROM inbox WHERE conversation = ?1) AND at >= ?2`, id, Time(&since))
}
