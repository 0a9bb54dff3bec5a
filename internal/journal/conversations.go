package journal

import (
	"slices"

	"justin/internal/chat"
	"justin/internal/model"
)

// ConversationID identifies a conversation.
type ConversationID int64

// MindsetID names a mindset, as in the configuration.
type MindsetID string

// Conversation is one thread, channel or DM, with its own transcript.
type Conversation struct {
	ID      ConversationID
	Address chat.Address // zero until a ticket has its post
	Kind    chat.Kind
	Name    string
	Mindset MindsetID
	// Audience is the one person who may read it, or [Everyone].
	Audience PersonID
	// Recipient is set if it only carries notices to that person.
	Recipient PersonID
	// Job is set if it belongs to a configured job, which posts at the address but hears nobody there.
	Job      string
	Model    model.Ref    // chosen by a person in place of the mindset's
	Effort   model.Effort // likewise
	Gone     bool         // nothing can be delivered to it
	LastSent chat.MessageID
	Progress Progress
}

// VisibleTo reports whether the conversation may be shown to an audience.
func (c Conversation) VisibleTo(audience PersonID) bool {
	return c.Audience == Everyone || c.Audience == audience
}

const selectConversation = `SELECT id, service, account, chat, thread, kind, name, mindset, audience, recipient, job,
	model, effort, gone, last_sent, turn, steps, started, paused, stop, crashes FROM conversations `

func conversationFields(c *Conversation) []any {
	a, p := &c.Address, &c.Progress
	return []any{
		&c.ID, &a.Account.Service, &a.Account.ID, &a.Chat, &a.Thread,
		&c.Kind, &c.Name, &c.Mindset, &c.Audience, &c.Recipient, &c.Job, &c.Model, &c.Effort, &c.Gone, &c.LastSent,
		&p.Turn, &p.Steps, &p.Started, &p.Paused, &p.Stop, &p.Crashes,
	}
}

// Conversation returns a conversation, or the zero value.
func (tx *Tx) Conversation(id ConversationID) Conversation {
	return One(tx, conversationFields, selectConversation+"WHERE id = ?", id)
}

// ConversationsAt lists the conversations that any account holds with people at an address.
func (tx *Tx) ConversationsAt(at chat.Address) []Conversation {
	return slices.DeleteFunc(tx.AllAt(at), func(c Conversation) bool { return c.Job != "" })
}

// ConversationAt returns the first of [Tx.ConversationsAt], or the zero value.
func (tx *Tx) ConversationAt(at chat.Address) (c Conversation) {
	if found := tx.ConversationsAt(at); len(found) > 0 {
		c = found[0]
	}
	return c
}

// Chats lists the conversations outside forums that an audience may see: channels, then threads, newest first.
func (tx *Tx) Chats(audience PersonID, limit int) []Conversation {
	return All(tx, conversationFields, selectConversation+`WHERE kind != 'forum' AND chat != '' AND NOT gone AND job = ''
		AND audience IN (0, ?) ORDER BY thread != '', id DESC LIMIT ?`, audience, limit)
}

// AllAt is ConversationsAt with those of configured jobs.
func (tx *Tx) AllAt(at chat.Address) []Conversation {
	return All(tx, conversationFields, selectConversation+"WHERE chat = ? AND thread = ? AND service = ? AND recipient = 0",
		at.Chat, at.Thread, at.Account.Service)
}

// ConversationsIn lists the conversations of a chat and of all its threads.
func (tx *Tx) ConversationsIn(at chat.Address) []Conversation {
	return All(tx, conversationFields, selectConversation+"WHERE chat = ? AND service = ? AND recipient = 0", at.Chat, at.Account.Service)
}

// AddConversation stores a new conversation and returns it with its ID.
func (tx *Tx) AddConversation(c Conversation) Conversation {
	a := c.Address
	c.ID = Insert[ConversationID](tx, `INSERT INTO conversations (service, account, chat, thread, kind, name, mindset, audience, recipient, job)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		a.Account.Service, a.Account.ID, a.Chat, a.Thread, c.Kind, c.Name, c.Mindset, c.Audience, c.Recipient, c.Job)
	return c
}

// SetAddress says where a conversation takes place from now on.
func (tx *Tx) SetAddress(id ConversationID, at chat.Address) {
	tx.Exec("UPDATE conversations SET service = ?, account = ?, chat = ?, thread = ?, gone = 0 WHERE id = ?",
		at.Account.Service, at.Account.ID, at.Chat, at.Thread, id)
	tx.Announce(Queued, id)
}

// Assign hands a conversation to a mindset and an audience, from its next turn.
func (tx *Tx) Assign(id ConversationID, mindset MindsetID, audience PersonID) {
	tx.Exec("UPDATE conversations SET mindset = ?, audience = ? WHERE id = ?", mindset, audience, id)
	tx.Announce(Changed, id)
}

// SetModel chooses a conversation's model and effort; "" gives either back to the mindset.
func (tx *Tx) SetModel(id ConversationID, ref model.Ref, effort model.Effort) {
	tx.Exec("UPDATE conversations SET model = ?, effort = ? WHERE id = ?", ref, effort, id)
}

// SetGone notes that nothing can be delivered to a conversation any more.
func (tx *Tx) SetGone(id ConversationID) {
	tx.Exec("UPDATE conversations SET gone = 1 WHERE id = ?", id)
}

// Vacate takes a conversation away from its address. It returns a new one that
// is left there, with all that was still to be sent, and takes back its drafts.
func (tx *Tx) Vacate(id ConversationID) ConversationID {
	c := tx.Conversation(id)
	left := tx.AddConversation(c).ID
	tx.Exec("UPDATE conversations SET gone = ?, last_sent = ? WHERE id = ?", c.Gone, c.LastSent, left)
	tx.Exec(retractOutput+"nullif(extra, '') ->> 'fleeting'", id)
	tx.Exec("UPDATE outbox SET conversation = ? WHERE conversation = ? AND (pending OR key IN ('post', ?))", left, id, lookKey)
	tx.SetAddress(id, chat.Address{})
	tx.SetLastSent(id, "")
	tx.Announce(Queued, left)
	return left
}

// ThreadAddress returns the address of a thread that holds a conversation, or
// the zero value. It reads them all, so it is no part of any reply.
func (tx *Tx) ThreadAddress(service chat.Service, thread chat.ThreadID) chat.Address {
	return One(tx, conversationFields, selectConversation+"WHERE service = ? AND thread = ? AND thread != '' LIMIT 1", service, thread).Address
}
