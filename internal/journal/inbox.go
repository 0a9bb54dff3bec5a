package journal

import (
	"cmp"
	"time"

	"justin/internal/chat"
)

// InputID identifies an inbox row.
type InputID int64

// RequestID is the inbox row that work stems from: a person's message, or a
// repeating job's slot. It is what limits are counted against.
type RequestID int64

// InputKind says what an input is, and so how it is given a turn.
type InputKind string

// The kinds of input. A message or a note may join a running turn; an aside
// starts none and is read with the next; each other kind gets its own.
const (
	Message InputKind = "message" // from a person
	Note    InputKind = "note"    // from another mindset
	Aside   InputKind = "aside"
	Start   InputKind = "start"  // a ticket may begin
	Report  InputKind = "report" // the tickets opened here can go no further
	Wake    InputKind = "wake"   // something that was waited for has happened
	Job     InputKind = "job"    // a repeating job's slot
)

// Joins reports whether an input of this kind can share a turn with others.
func (k InputKind) Joins() bool { return k == Message || k == Note }

// Input is something for a mindset to read.
type Input struct {
	ID           InputID
	Conversation ConversationID
	Source       string // unique within the conversation
	Kind         InputKind
	Person       PersonID  // whose authority it carries
	Request      RequestID // zero to begin a new request
	At           time.Time
	Text         string
	Details      Details
	Turn         TurnID // which took it; zero while it is pending
}

// Details are the rest of a person's message.
type Details struct {
	Quote string            `json:"quote,omitempty"`
	Files []chat.Attachment `json:"files,omitempty"`
	Via   chat.Account      `json:"via,omitzero"` // from which the files can be had
	// Written is set if the message reached justin late.
	Written time.Time `json:"written,omitzero"`
	Opens   bool      `json:"opens,omitempty"`
	// Before is set if the thread has earlier messages that justin has not seen.
	Before chat.MessageID `json:"before,omitempty"`
	Space  chat.SpaceID   `json:"space,omitempty"` // that holds them
}

// noTurn marks an input that no turn will take.
const noTurn TurnID = -1

const selectInput = "SELECT id, conversation, source, kind, person, iif(request, request, id), at, text, extra, turn FROM inbox "

func inputFields(in *Input) []any {
	return []any{&in.ID, &in.Conversation, &in.Source, &in.Kind, &in.Person, &in.Request, Time(&in.At), &in.Text, JSON(&in.Details), &in.Turn}
}

// Enqueue stores an input and returns its ID, or 0 if its source is known.
// Without a source it is always new.
func (tx *Tx) Enqueue(in Input) InputID {
	id := Insert[InputID](tx, `INSERT OR IGNORE INTO inbox (conversation, source, kind, person, request, at, text, extra, turn)
		VALUES (?, coalesce(nullif(?, ''), hex(randomblob(8))), ?, ?, ?, ?, ?, ?, ?)`,
		in.Conversation, in.Source, in.Kind, in.Person, in.Request, Time(&tx.now), in.Text, JSON(&in.Details), in.Turn)
	if id != 0 && in.Turn == 0 && in.Kind != Aside {
		tx.Announce(Arrived, in.Conversation)
	}
	return id
}

// Record is Enqueue for a message that is dealt with in this transaction.
func (tx *Tx) Record(in Input) InputID {
	in.Turn = noTurn
	return tx.Enqueue(in)
}

// Input returns an input, or the zero value.
func (tx *Tx) Input(id InputID) Input { return One(tx, inputFields, selectInput+"WHERE id = ?", id) }

// InputFrom returns the input with a source, or the zero value.
func (tx *Tx) InputFrom(id ConversationID, source string) Input {
	return One(tx, inputFields, selectInput+"WHERE conversation = ? AND source = ?", id, source)
}

// Fresh reports whether a conversation has never had an input that was for a model.
func (tx *Tx) Fresh(id ConversationID) bool {
	return Get[bool](tx, "SELECT NOT EXISTS (SELECT 1 FROM inbox WHERE conversation = ? AND turn != ?)", id, noTurn)
}

// Pending lists the inputs that no turn has taken, oldest first.
func (tx *Tx) Pending(id ConversationID) []Input {
	return All(tx, inputFields, selectInput+"INDEXED BY inbox_pending WHERE conversation = ? AND turn = 0 ORDER BY id", id)
}

// HasPending reports whether a pending input is going to start a turn.
func (tx *Tx) HasPending(id ConversationID) bool {
	return Get[bool](tx,
		"SELECT EXISTS (SELECT 1 FROM inbox INDEXED BY inbox_pending WHERE conversation = ? AND turn = 0 AND kind != 'aside')", id)
}

// Unanswered reports whether an input is pending, or its turn is still open.
func (tx *Tx) Unanswered(in Input) bool {
	return in.ID != 0 && (in.Turn == 0 || in.Turn == tx.Conversation(in.Conversation).Progress.Turn)
}

// Take assigns a pending input to a turn, or marks it as needing none if turn is 0.
// It reports false if the input was edited or withdrawn since it was read.
func (tx *Tx) Take(in Input, turn TurnID) bool {
	return tx.Exec("UPDATE inbox SET turn = ? WHERE id = ? AND turn = 0 AND text = ?", cmp.Or(turn, noTurn), in.ID, in.Text)
}

// EditInput replaces an input's text.
func (tx *Tx) EditInput(in Input, text string) {
	tx.Exec("UPDATE inbox SET text = ? WHERE id = ?", text, in.ID)
	tx.Announce(Arrived, in.Conversation)
}

// Withdraw empties a pending input, and keeps its source known.
func (tx *Tx) Withdraw(in Input) {
	tx.Exec("UPDATE inbox SET text = '', extra = '', turn = ? WHERE id = ? AND turn = 0", noTurn, in.ID)
	tx.Announce(Arrived, in.Conversation)
}

// LastRequest returns the newest message that a turn has taken, or 0.
func (tx *Tx) LastRequest(turn Turn) RequestID {
	return Get[RequestID](tx, "SELECT coalesce(max(id), 0) FROM inbox WHERE conversation = ? AND turn = ? AND kind = 'message'",
		turn.Conversation.ID, turn.ID)
}

// TurnsFor counts the turns that a request has led to, its own included.
func (tx *Tx) TurnsFor(request RequestID) int {
	return 1 + Get[int](tx, "SELECT count(*) FROM inbox WHERE request = ? AND request != 0 AND turn = id", request)
}

// Expect notes that something is due to wake a conversation, so that its
// ticket stays in progress. The label says what, for people.
func (tx *Tx) Expect(id ConversationID, key, label string) {
	tx.Exec("REPLACE INTO waits VALUES (?, ?, ?)", id, key, label)
}

// Unexpect takes back an Expect.
func (tx *Tx) Unexpect(id ConversationID, key string) {
	tx.Exec("DELETE FROM waits WHERE conversation = ? AND key = ?", id, key)
}

// Expected lists the labels of what is due to wake a conversation.
func (tx *Tx) Expected(id ConversationID) []string {
	return Column[string](tx, "SELECT label FROM waits WHERE conversation = ?", id)
}
