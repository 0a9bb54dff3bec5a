package journal

import (
	"time"

	"justin/internal/model"
)

// EntryText is what a person or a model said in an entry. It has no text for a
// tool's result, which is other people's words: see [Tx.ToolResult].
type EntryText struct {
	ID           EntryID
	Conversation ConversationID
	At           time.Time
	Role         model.Role
	Text         string
}

const selectEntryText = "SELECT id, conversation, at, role, iif(role = 'tool', '', text) FROM entries "

func entryTextFields(e *EntryText) []any {
	return []any{&e.ID, &e.Conversation, Time(&e.At), &e.Role, &e.Text}
}

// EntryText returns one, or the zero value.
func (tx *Tx) EntryText(id EntryID) EntryText {
	return One(tx, entryTextFields, selectEntryText+"WHERE id = ?", id)
}

// EntryTextsAfter lists the next entries, in whichever conversation.
func (tx *Tx) EntryTextsAfter(id EntryID, limit int) []EntryText {
	return All(tx, entryTextFields, selectEntryText+"WHERE id > ? ORDER BY id LIMIT ?", id, limit)
}

// NextAnswer returns the first words of the model's that follow an entry, or "".
func (tx *Tx) NextAnswer(e EntryText) string {
	return Get[string](tx, "SELECT text FROM entries WHERE conversation = ? AND id > ? AND role = 'assistant' AND text != '' ORDER BY id LIMIT 1",
		e.Conversation, e.ID)
}

// RestOfTurn lists an entry and those that follow it in its turn.
func (tx *Tx) RestOfTurn(e EntryText) []EntryText {
	return All(tx, entryTextFields, selectEntryText+"WHERE conversation = ?1 AND id >= ?2 AND turn = (SELECT turn FROM entries WHERE id = ?2) ORDER BY id",
		e.Conversation, e.ID)
}
