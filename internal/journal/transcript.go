package journal

import (
	"time"

	"justin/internal/model"
)

// EntryID identifies a message in a transcript.
type EntryID int64

// Entry is a message in a transcript.
type Entry struct {
	ID   EntryID
	Turn TurnID
	At   time.Time
	model.Message
}

// Segment is the part of a transcript that a model is sent.
type Segment struct {
	Summary string // of what came before
	Entries []Entry
	// Later is set if the transcript does not begin with this segment.
	Later bool
}

// Append adds a message to the end of a turn's transcript.
func (tx *Tx) Append(turn Turn, m model.Message) Entry {
	tx.Announce(Changed, turn.Conversation.ID)
	id := Insert[EntryID](tx, "INSERT INTO entries (conversation, turn, at, role, text, extra) VALUES (?, ?, ?, ?, ?, ?)",
		turn.Conversation.ID, turn.ID, Time(&tx.now), m.Role, m.Text, JSON(&m))
	return Entry{id, turn.ID, tx.now, m}
}

// Replace stores another message in an entry's place.
func (tx *Tx) Replace(e Entry) {
	tx.Exec("UPDATE entries SET text = ?, extra = ? WHERE id = ?", e.Text, JSON(&e.Message), e.ID)
}

// Segment returns a conversation's current segment.
func (tx *Tx) Segment(id ConversationID) Segment { return tx.ExtendSegment(id, nil) }

// ExtendSegment is Segment for a caller that has its first entries, and appends to those.
func (tx *Tx) ExtendSegment(id ConversationID, known []Entry) Segment {
	var first EntryID
	s := One(tx, func(s *Segment) []any { return []any{&first, &s.Summary} }, "SELECT segment, summary FROM conversations WHERE id = ?", id)
	s.Later = first != 0
	if len(known) > 0 && known[0].ID >= first { // or else the segment has been started anew
		s.Entries, first = known, known[len(known)-1].ID+1
	}
	s.Entries = append(s.Entries, All(tx, func(e *Entry) []any { return []any{&e.ID, &e.Turn, Time(&e.At), &e.Role, &e.Text, JSON(&e.Message)} },
		"SELECT id, turn, at, role, text, extra FROM entries WHERE conversation = ? AND id >= ? ORDER BY id", id, first)...)
	return s
}

// StartSegment puts a summary in the place of all entries up to and including last.
func (tx *Tx) StartSegment(id ConversationID, last EntryID, summary string) {
	tx.Exec("UPDATE conversations SET segment = ?, summary = ? WHERE id = ?", last+1, summary, id)
}

// Forget starts a conversation afresh. Its transcript stays on record.
func (tx *Tx) Forget(id ConversationID) {
	tx.StartSegment(id, Get[EntryID](tx, "SELECT coalesce(max(id), 0) FROM entries"), "")
}

// turnsInSegment matches the rows of an open turn, and of each turn with an entry in the current segment.
const turnsInSegment = `WHERE conversation = ?1 AND (turn = ?2 OR turn IN
	(SELECT turn FROM entries WHERE conversation = ?1 AND id >= (SELECT segment FROM conversations WHERE id = ?1)))`

// InputsInSegment lists the inputs of the open turn, and of the earlier turns that the model is still sent.
func (tx *Tx) InputsInSegment(id ConversationID, open TurnID) []Input {
	return All(tx, inputFields, selectInput+turnsInSegment, id, open)
}

// CallsInSegment returns the tool calls of the same turns.
func (tx *Tx) CallsInSegment(id ConversationID, open TurnID) map[TurnID][]model.Call {
	type answer struct {
		turn TurnID
		model.Message
	}
	calls := map[TurnID][]model.Call{}
	for _, a := range All(tx, func(a *answer) []any { return []any{&a.turn, JSON(&a.Message)} },
		"SELECT turn, extra FROM entries "+turnsInSegment+" AND role = ?3", id, open, model.Assistant) {
		calls[a.turn] = append(calls[a.turn], a.Calls...)
	}
	return calls
}
