package journal

import "justin/internal/model"

// turnsInSegment matches an open turn, and the turns that its segment holds any of.
const turnsInSegment = `WHERE conversation = ?1 AND (turn = ?2 OR turn IN
	(SELECT turn FROM entries WHERE conversation = ?1 AND id >= (SELECT segment FROM conversations WHERE id = ?1)))`

// InputsInSegment lists the inputs of an open turn, and of the others that its model is sent.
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
