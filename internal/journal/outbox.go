package journal

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"justin/internal/chat"
)

// OutputID identifies an outbox row.
type OutputID int64

// Output is what people should see in a conversation. It is a desired state:
// saying its key again edits it, and a revision that is superseded before its
// turn comes is never sent. It keeps its place in the queue until it is delivered or dead,
// and a later revision joins the end.
type Output struct {
	ID           OutputID
	Conversation ConversationID
	Key          string
	At           time.Time
	Text         string // markdown
	Extras
	Revision int
	Sent     []SentMessage
	// Attempt is the next part as it was last tried, if its text may have changed since.
	Attempt *chat.Outgoing
	// Deletions counts how often parts of it have been deleted.
	Deletions int
	Failure   string // why it could never be delivered
}

// Extras are whatever an output has besides text.
type Extras struct {
	Mention PersonID      `json:"mention,omitempty"`
	Buttons []chat.Button `json:"buttons,omitempty"`
	File    *chat.File    `json:"file,omitempty"`
	// Links are added to the text once the conversations have addresses.
	Links []Link `json:"links,omitempty"`
	// Transient marks drafts and progress, which are only shown where they can
	// be taken back.
	Transient bool       `json:"fleeting,omitempty"`
	Post      *Post      `json:"post,omitempty"` // it opens the conversation's thread
	Look      *chat.Look `json:"look,omitempty"` // it is the thread's status, not a message
}

// split takes out the file's bytes, which are stored apart from what every reader needs.
func (e Extras) split() (rest Extras, file []byte) {
	if e.File != nil {
		file, e.File = e.File.Data, &chat.File{Name: e.File.Name}
	}
	return e, file
}

// Link leads to another conversation.
type Link struct {
	Label string         `json:"label"`
	To    ConversationID `json:"to"`
}

// Markdown writes the link for a URL, or only its label if there is none.
func (l Link) Markdown(url string) string {
	if url == "" {
		return l.Label
	}
	// Discord does not honour escapes inside a link's text.
	return "[" + strings.NewReplacer("[", "(", "]", ")", `\`, "/").Replace(l.Label) + "](" + url + ")"
}

// Post describes a ticket's thread.
type Post struct {
	Ticket int64    `json:"ticket"`
	Title  string   `json:"title"`
	Follow PersonID `json:"follow"`
	// In is set before the first attempt, so that a later one knows where to look.
	In chat.Address `json:"in,omitzero"`
}

// SentMessage is a message that the service has.
type SentMessage struct {
	ID     chat.MessageID `json:"id"`
	Digest uint32         `json:"digest"` // of its content, or 0 if that is not known
	// Deleting means that it may have been deleted, and so must be.
	Deleting bool `json:"doomed,omitempty"`
}

// lookKey is the key of a conversation's status, which is sent after its messages.
const lookKey = "look"

// Empty reports whether there is nothing to show.
func (o Output) Empty() bool { return o.Text == "" && o.File == nil && len(o.Links) == 0 }

// Say queues an output, or revises the one that has its key.
func (tx *Tx) Say(o Output) { tx.queue(insertOutput+reviseOutput, o) }

// SayOnce queues an output unless its key has been used, and reports whether it did.
func (tx *Tx) SayOnce(o Output) bool { return tx.queue(insertOutput+"DO NOTHING", o) }

// SayUnstored queues a text that is held in memory and never stored. If the process
// ends before it is delivered, the conversation is told to ask again.
func (tx *Tx) SayUnstored(id ConversationID, text string) {
	key := "whisper/" + rand.Text()
	tx.journal.unstored[key] = text
	tx.Say(Output{Conversation: id, Key: key, Text: "(A secret, which I do not keep. If you did not get it, ask again.)"})
}

const (
	lastPlace    = "(SELECT coalesce(max(place), 0) + 1 FROM outbox INDEXED BY outbox_pending WHERE conversation = ?1 AND pending)"
	insertOutput = `INSERT INTO outbox (conversation, key, at, text, extra, file, place)
		VALUES (?1, coalesce(nullif(?2, ''), hex(randomblob(8))), ?3, ?4, ?5, ?6, ` + lastPlace + `) ON CONFLICT `
	requeue       = "revision = revision + 1, pending = 1, place = iif(pending, place, " + lastPlace + ")"
	reviseOutput  = "DO UPDATE SET text = excluded.text, extra = excluded.extra, file = excluded.file, " + requeue
	retractOutput = "UPDATE outbox SET text = '', extra = '', file = NULL, " + requeue + " WHERE conversation = ?1 AND "
)

func (tx *Tx) queue(query string, o Output) bool {
	o.Mention = tx.Addressee(o.Mention)
	extras, file := o.split()
	queued := tx.Exec(query, o.Conversation, o.Key, Time(&tx.now), o.Text, JSON(&extras), file)
	if queued {
		tx.Announce(Queued, o.Conversation)
	}
	return queued
}

// Retract takes back the output that has a key, if there is one.
func (tx *Tx) Retract(id ConversationID, key string) {
	if tx.Exec(retractOutput+"key = ?2 AND text != ''", id, key) {
		tx.Announce(Queued, id)
	}
}

// SayOrRetract is Say for an output that may be empty, which takes back its draft.
func (tx *Tx) SayOrRetract(o Output) {
	if o.Empty() {
		tx.Retract(o.Conversation, o.Key)
	} else {
		tx.Say(o)
	}
}

// Resolve takes the buttons off the output that has a key, if it has any, and adds a last paragraph to it.
func (tx *Tx) Resolve(id ConversationID, key, outcome string) {
	if tx.Exec(`UPDATE outbox SET text = text || ?, extra = json_remove(extra, '$.buttons'), revision = revision + 1, pending = 1
		WHERE conversation = ? AND key = ? AND nullif(extra, '') ->> 'buttons' NOT NULL`, "\n\n"+outcome, id, key) {
		tx.Announce(Queued, id)
	}
}

// Show sets how a conversation's thread should look once its messages are out.
func (tx *Tx) Show(id ConversationID, look chat.Look) {
	tx.Say(Output{Conversation: id, Key: lookKey, Extras: Extras{Look: &look}})
}

// Notify queues a notice for a person, wherever they can be reached in private.
// Like SayOnce, it does nothing for a key that has been used.
func (tx *Tx) Notify(person PersonID, o Output) bool {
	o.Conversation = tx.Notices(person)
	return tx.SayOnce(o)
}

// FindNotices returns the conversation that carries a person's notices, or 0 if they have had none.
func (tx *Tx) FindNotices(person PersonID) ConversationID {
	return Get[ConversationID](tx, "SELECT id FROM conversations WHERE recipient = ? AND recipient != 0", person)
}

// Notices is FindNotices, but makes the conversation if there is none.
func (tx *Tx) Notices(person PersonID) ConversationID {
	person = tx.Addressee(person)
	if id := tx.FindNotices(person); id != 0 {
		return id
	}
	return tx.AddConversation(Conversation{Kind: chat.Direct, Name: "notices", Audience: person, Recipient: person}).ID
}

// Warn tells a person of a problem, unless they have been told in these very words.
func (tx *Tx) Warn(person PersonID, text string) bool {
	return tx.Notify(person, Output{Key: fmt.Sprintf("warning/%x", sha256.Sum256([]byte(text))), Text: text})
}
