package journal

import (
	"fmt"
	"time"

	"justin/internal/model"
)

// TurnID identifies a turn. It equals the ID of the input that started it, so
// it is the same after a crash even if the turn had stored nothing.
type TurnID int64

// Turn is a mindset's response to one input and those that join it.
type Turn struct {
	ID           TurnID
	Conversation Conversation
	Cause        InputKind
	Source       string
	Person       PersonID
	Request      RequestID
	At           time.Time // when its first input arrived
}

// NewTurn returns the turn that an input starts.
func NewTurn(c Conversation, first Input) Turn {
	return Turn{TurnID(first.ID), c, first.Kind, first.Source, first.Person, first.Request, first.At}
}

// Key names one of the turn's messages in the outbox.
func (t Turn) Key(name string) string { return fmt.Sprintf("turn/%d/%s", t.ID, name) }

// Progress is how far a conversation's open turn has come.
type Progress struct {
	Turn    TurnID
	Steps   int          // answers that the model has given
	Started model.CallID // a call whose effects may have begun
	Paused  bool         // it waits for a person, and holds no worker
	Stop    InputID      // if set, the turn ends, and inputs up to this get none
	Crashes int          // how often the process has died at this step
}

// Advance stores a turn's progress, unless the turn has been stopped.
func (tx *Tx) Advance(id ConversationID, p Progress) bool {
	return tx.Exec("UPDATE conversations SET turn = ?, steps = ?, started = ?, paused = ?, crashes = ? WHERE id = ? AND stop = 0",
		p.Turn, p.Steps, p.Started, p.Paused, p.Crashes, id)
}

// Stop ends a conversation's turn and gives none to what is pending. It reports
// whether there was anything to stop.
func (tx *Tx) Stop(id ConversationID) bool {
	if !tx.Busy(id) {
		return false
	}
	tx.Exec("UPDATE conversations SET stop = (SELECT max(id) FROM inbox), paused = 0 WHERE id = ?", id)
	tx.Announce(Stopped, id)
	return true
}

// StopFor ends the turns that act for a person and withdraws what they have
// pending. What other people are waiting for in the same places goes on.
func (tx *Tx) StopFor(person PersonID) {
	for _, id := range tx.Unfinished() {
		if turn := tx.Conversation(id).Progress.Turn; turn != 0 && tx.Input(InputID(turn)).Person == person {
			tx.Exec("UPDATE conversations SET stop = max(stop, turn), paused = 0 WHERE id = ?", id)
		}
		for _, in := range tx.Pending(id) {
			if in.Person == person && in.Kind != Aside {
				tx.Withdraw(in)
			}
		}
		tx.Announce(Arrived, id)
	}
}

// Stopping reports whether a stop has yet to be carried out.
func (tx *Tx) Stopping(id ConversationID) bool {
	return Get[bool](tx, "SELECT stop != 0 FROM conversations WHERE id = ?", id)
}

// ClearStop notes that a stop has been carried out.
func (tx *Tx) ClearStop(id ConversationID) {
	tx.Exec("UPDATE conversations SET stop = 0 WHERE id = ?", id)
}

// Resume lets a paused turn go on.
func (tx *Tx) Resume(id ConversationID) {
	tx.Exec("UPDATE conversations SET paused = 0 WHERE id = ?", id)
	tx.Announce(Arrived, id)
}

// Busy reports whether a conversation is in a turn, or about to start one.
func (tx *Tx) Busy(id ConversationID) bool {
	return Get[bool](tx, "SELECT turn != 0 FROM conversations WHERE id = ?", id) || tx.HasPending(id)
}

// Unfinished lists the conversations that are busy.
func (tx *Tx) Unfinished() []ConversationID {
	return Column[ConversationID](tx, `SELECT id FROM conversations WHERE turn != 0
		UNION SELECT conversation FROM inbox INDEXED BY inbox_pending WHERE turn = 0 AND kind != 'aside'`)
}

// Outcome is how a turn ended.
type Outcome int

// The outcomes.
const (
	Answered Outcome = iota
	Halted           // by a person, or for lack of anything to answer
	Failed
	Limited
)

// Ending is how a turn ended, and what it leaves to post.
type Ending struct {
	Outcome Outcome
	Reason  string // why it failed or was limited, in words for people
	Said    string // the last thing that the model said in it
	Reply   Output // what is left to post, which may be nothing
	// TimedOut means that the limit was the turn's own time, which is no sign of a loop.
	TimedOut bool
}

// Spend records what a turn's model calls consumed.
func (tx *Tx) Spend(turn Turn, used ...model.Usage) {
	for _, u := range used {
		tx.Exec(`INSERT INTO usage (at, conversation, turn, mindset, person, model, input, cache_read, cache_write, output, cost, priced)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, Time(&tx.now), turn.Conversation.ID, turn.ID, turn.Conversation.Mindset,
			turn.Person, u.Model, u.Input, u.CacheRead, u.CacheWrite, u.Output, u.Cost, u.Priced)
	}
}

// UsageID identifies the usage of one model call. A later call has a higher one.
type UsageID int64

// Spending is the usage of one model by one mindset for one person.
type Spending struct {
	Mindset MindsetID
	Person  PersonID
	Calls   int
	Last    UsageID
	model.Usage
}

func spendingFields(s *Spending) []any {
	return []any{&s.Mindset, &s.Person, &s.Model, &s.Priced, &s.Calls, &s.Last, &s.Input, &s.CacheRead, &s.CacheWrite, &s.Output, &s.Cost}
}

// Spent sums the usage from one time until another.
func (tx *Tx) Spent(from, until time.Time) []Spending {
	return All(tx, spendingFields, `SELECT mindset, person, model, priced, count(*), max(id), sum(input), sum(cache_read), sum(cache_write), sum(output), sum(cost)
		FROM usage WHERE at >= ? AND at < ? GROUP BY 1, 2, 3, 4`, Time(&from), Time(&until))
}

// SpentAfter returns what has been added to [Tx.Spent] since a call was its last.
func (tx *Tx) SpentAfter(last UsageID, from, until time.Time) []Spending {
	if last == 0 {
		return tx.Spent(from, until)
	}
	return All(tx, spendingFields, `SELECT mindset, person, model, priced, 1, id, input, cache_read, cache_write, output, cost
		FROM usage WHERE id > ? AND +at >= ? AND +at < ?`, last, Time(&from), Time(&until))
}
