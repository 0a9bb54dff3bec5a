package journal

import (
	"cmp"
	"time"

	"justin/internal/chat"
)

// NextOutput returns what a conversation should be sent next, or the zero value.
func (tx *Tx) NextOutput(id ConversationID) Output {
	o := One(tx, func(o *Output) []any {
		return []any{&o.ID, &o.Conversation, &o.Key, Time(&o.At), &o.Text, JSON(&o.Extras),
			&o.Revision, JSON(&o.Sent), JSON(&o.Attempt), &o.Deletions}
	}, `SELECT id, conversation, key, at, text, extra, revision, sent, attempt, deletions FROM outbox WHERE id = coalesce(
			(SELECT id FROM outbox INDEXED BY outbox_pending WHERE conversation = ?1 AND pending AND key != ?2 ORDER BY place),
			(SELECT id FROM outbox WHERE conversation = ?1 AND key = ?2 AND pending))`, id, lookKey)
	o.Text = cmp.Or(tx.journal.whispers[o.Key], o.Text)
	if o.File != nil {
		o.File.Data = Get[[]byte](tx, "SELECT file FROM outbox WHERE id = ?", o.ID)
	}
	return o
}

// Undelivered lists the pending outputs, by ID and conversation only.
func (tx *Tx) Undelivered() []Output {
	return All(tx, func(o *Output) []any { return []any{&o.ID, &o.Conversation} },
		"SELECT id, conversation FROM outbox INDEXED BY outbox_pending WHERE pending")
}

// PlacePost gives the thread that a post has opened to the conversation that holds the post.
func (tx *Tx) PlacePost(id OutputID, at chat.Address) {
	tx.SetAddress(tx.OutputConversation(id), at)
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
	delete(tx.journal.whispers, o.Key)
	tx.Announce(Dequeued, o.Conversation)
	return tx.Exec("UPDATE outbox SET pending = 0, failure = ? WHERE id = ? AND revision = ?", failure, o.ID, o.Revision)
}

// DeadOutput is an output that could never be delivered.
type DeadOutput struct {
	Conversation ConversationID
	At           time.Time
	Reason       string
}

// DeadOutputs lists the dead outputs that were queued since a time, newest first.
func (tx *Tx) DeadOutputs(since time.Time) []DeadOutput {
	return All(tx, func(d *DeadOutput) []any { return []any{&d.Conversation, Time(&d.At), &d.Reason} },
		"SELECT conversation, at, failure FROM outbox WHERE failure != '' AND at >= ? ORDER BY at DESC", Time(&since))
}
