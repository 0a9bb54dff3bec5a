package assistant

import (
	"justin/internal/journal"
	"justin/internal/workers"
)

// Load says how many turns run and wait, and whether a conversation's is among those that wait.
func (a *Assistant) Load(id journal.ConversationID) workers.Load { return a.runner.Load(id) }
