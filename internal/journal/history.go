package journal

import (
	"cmp"
	"math"
	"time"

	"justin/internal/chat"
	"justin/internal/model"
)

// Window is one page of a conversation's history.
type Window struct {
	// Since is where the page begins, in Unix microseconds, or 0 if nothing comes before it.
	Since   int64
	Inputs  []Input
	Outputs []Output
	Steps   []Step
	// Callers are the model calls from the start of the page, as far as it needs them.
	Callers []Caller
}

// Step is one answer of a model.
type Step struct {
	ID         EntryID
	Turn       TurnID
	At, TurnAt time.Time // of the step, and of the input that started its turn
	Calls      []model.Call
	USD        float64
}

// Caller says which mindset made a model call, and when.
type Caller struct {
	At      time.Time
	Mindset MindsetID
}

// Window returns about so many rows of a conversation from before a time in Unix
// microseconds, or its latest for 0. It has the outputs of all of outputsOf.
func (tx *Tx) Window(id ConversationID, outputsOf []ConversationID, before int64, rows int) (w Window) {
	until := cmp.Or(before, math.MaxInt64)
	// A page begins at a time, not at a row, so that the rows of one commit stay together.
	times := Column[int64](tx, `SELECT DISTINCT at FROM (SELECT at FROM inbox WHERE conversation = ?1
			UNION ALL SELECT at FROM outbox WHERE conversation IN (SELECT value FROM json_each(?2))
			UNION ALL SELECT * FROM (SELECT at FROM entries WHERE conversation = ?1 AND role = 'assistant' AND at < ?3 ORDER BY id DESC LIMIT ?4 + 2))
		WHERE at < ?3 ORDER BY at DESC LIMIT 2 OFFSET ?4`, id, JSON(&outputsOf), until, rows)
	if len(times) == 2 {
		w.Since = times[0]
	}
	const within = " AND at >= ? AND at < ? ORDER BY +id"
	w.Inputs = All(tx, inputFields, selectInput+"WHERE conversation = ?"+within, id, w.Since, until)
	w.Outputs = All(tx, outputFields, selectOutput+"WHERE conversation IN (SELECT value FROM json_each(?))"+within, JSON(&outputsOf), w.Since, until)
	w.Steps = All(tx, func(s *Step) []any {
		return []any{&s.ID, &s.Turn, Time(&s.At), Time(&s.TurnAt), JSON(&s.Calls), &s.USD}
	},
		`SELECT id, turn, at, coalesce((SELECT at FROM inbox WHERE id = e.turn), at), coalesce(nullif(extra, '') -> 'calls', ''),
			(SELECT total(cost) FROM usage WHERE at = e.at AND turn = e.turn AND priced)
		FROM entries e WHERE conversation = ?1 AND role = 'assistant' AND at >= ?2 AND at < ?3
			AND id > coalesce((SELECT id FROM entries WHERE conversation = ?1 AND at < ?2 ORDER BY id DESC), 0) ORDER BY id`, id, w.Since, until)
	w.Callers = All(tx, func(c *Caller) []any { return []any{Time(&c.At), &c.Mindset} },
		"SELECT at, mindset FROM usage WHERE conversation = ? AND +at >= ? ORDER BY id LIMIT ?", id, w.Since, 2*rows)
	return w
}

// ToolResult is what a tool call returned.
type ToolResult struct {
	ID           EntryID
	Conversation ConversationID
	At           time.Time
	Text         string
	Cut          bool // Text is only the start of it
	Failed       bool
}

// selectResult cuts the text to ?1 characters, unless that is 0.
const selectResult = `SELECT id, conversation, at, iif(?1, substr(text, 1, ?1), text), ?1 AND length(text) > ?1,
	coalesce(nullif(extra, '') ->> 'failed', 0) FROM entries `

func resultFields(r *ToolResult) []any {
	return []any{&r.ID, &r.Conversation, Time(&r.At), &r.Text, &r.Cut, &r.Failed}
}

// ToolResults returns those that a step's calls have so far, in the calls' order, each cut to a length.
func (tx *Tx) ToolResults(id ConversationID, step Step, length int) []ToolResult {
	return All(tx, resultFields, selectResult+"WHERE conversation = ?2 AND id > ?3 ORDER BY id LIMIT ?4", length, id, step.ID, len(step.Calls))
}

// ToolResult returns the whole of one, or the zero value.
func (tx *Tx) ToolResult(id EntryID) ToolResult {
	return One(tx, resultFields, selectResult+"WHERE id = ?2 AND role = 'tool'", 0, id)
}

// FirstInputBy returns the first of a conversation's inputs that has a person's authority, or the zero value.
func (tx *Tx) FirstInputBy(id ConversationID, person PersonID) Input {
	return tx.Input(Get[InputID](tx, "SELECT coalesce(min(+id), 0) FROM inbox WHERE conversation = ? AND person = ?", id, person))
}

// Stats are the journal's load and size.
type Stats struct {
	Running, Waiting, Undelivered int // turns, inputs and outputs
	Bytes                         int64
}

// Stats counts what is in flight.
func (tx *Tx) Stats() Stats {
	return One(tx, func(s *Stats) []any { return []any{&s.Running, &s.Waiting, &s.Undelivered, &s.Bytes} },
		`SELECT (SELECT count(*) FROM conversations WHERE turn != 0), (SELECT count(*) FROM inbox WHERE turn = 0 AND kind != 'aside'),
			(SELECT count(*) FROM outbox WHERE pending), (SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size())`)
}

// UnseenMentions lists each conversation's last mention of the owner, by ID and conversation only, newest
// first. It looks among so many of the latest, in notices and on one service: the others notify by themselves.
// The records of seenScope hold the last mention that was seen in each conversation.
func (tx *Tx) UnseenMentions(on chat.Service, seenScope string, among, limit int) []Output {
	return All(tx, outputIDs, `SELECT latest, c.id FROM (SELECT max(id) AS latest, conversation FROM (
			SELECT id, conversation FROM outbox INDEXED BY outbox_mentions
			WHERE nullif(extra, '') ->> 'mention' AND extra ->> 'mention' = ?1 ORDER BY id DESC LIMIT ?2) GROUP BY conversation)
		JOIN conversations c ON c.id = conversation
		WHERE (recipient = ?1 OR service = ?3)
			AND latest > coalesce((SELECT CAST(value AS INTEGER) FROM marks WHERE scope = ?4 AND key = CAST(c.id AS TEXT)), 0)
		ORDER BY latest DESC LIMIT ?5`, Owner, among, on, seenScope, limit)
}

// WrittenSince reports whether a person has written anything but a command.
func (tx *Tx) WrittenSince(id ConversationID, since time.Time) bool {
	return Get[bool](tx, "SELECT EXISTS (SELECT 1 FROM inbox WHERE conversation = ? AND kind = 'message' AND turn >= 0 AND at > ?)", id, Time(&since))
}
