package forum

import "justin/internal/journal"

// Instigators lists the people whose words have led to a turn. One that carries a
// person's authority may still have been set off by someone else, as when they
// write in that person's ticket and its report wakes the opener.
func Instigators(tx *journal.Tx, turn journal.Turn) []journal.PersonID {
	behind := []journal.PersonID{turn.Person, tx.Input(journal.InputID(turn.Request)).Person}
	// A message that joins the turn renews its allowance, but does not undo who set it off.
	if first := tx.Input(journal.InputID(turn.ID)).Request; first != 0 && first != turn.Request {
		behind = append(behind, tx.Input(journal.InputID(first)).Person)
	}
	if id := turn.Conversation.ID; turn.Cause != journal.Message && Of(tx, id).Exists() {
		behind = append(behind, heardSince(tx, id, turn.Person)...)
	}
	return behind
}

// heardSince lists whose inputs a conversation has taken in since a person last wrote there.
func heardSince(tx *journal.Tx, id journal.ConversationID, person journal.PersonID) []journal.PersonID {
	return journal.Column[journal.PersonID](tx, `SELECT DISTINCT person FROM inbox WHERE conversation = ?1 AND person != 0 AND turn > 0
		AND turn >= (SELECT coalesce(max(turn), 0) FROM inbox WHERE conversation = ?1 AND kind = 'message' AND person = ?2)`, id, person)
}
