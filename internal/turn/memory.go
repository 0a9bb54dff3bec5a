package turn

import (
	"iter"
	"slices"
	"strings"
	"unique"

	"justin/internal/journal"
	"justin/internal/model"
)

// worthCaching is the size of a transcript, in bytes, below which little is lost with its cache.
const worthCaching = 4000

// A memoryLayout says where in a request the mindset's memory goes. It is in the system
// text, before the transcript, so changing it would invalidate the provider's cache of the
// whole conversation. Lines appended since the conversation began are therefore inserted
// in the transcript instead, at the point where they were added.
type memoryLayout struct {
	memory    unique.Handle[string] // as it was last shown; conversations share one copy
	inSystem  int                   // how much of it is in the system text
	additions []journal.Entry       // the rest, each with the ID of the entry that it follows
}

// next returns the layout for a conversation's new turn.
func (l memoryLayout) next(memory string, entries []journal.Entry) memoryLayout {
	now := unique.Make(memory)
	switch {
	case l.memory == unique.Handle[string]{} || totalSize(slices.Values(entries)) < worthCaching:
	case l.memory == now:
		return l
	case l.memory.Value() == "" || strings.HasPrefix(memory, l.memory.Value()+"\n"):
		added := model.Message{Role: model.User, Text: "[Your memory now also holds]\n" + strings.TrimSpace(memory[len(l.memory.Value()):])}
		return memoryLayout{now, l.inSystem, append(slices.Clip(l.additions), journal.Entry{ID: entries[len(entries)-1].ID, Message: added})}
	}
	return memoryLayout{memory: now, inSystem: len(memory)}
}

// system returns the system text, with the memory that is no addition.
func (l memoryLayout) system(plan Plan) []string {
	if l.inSystem == 0 {
		return plan.System
	}
	return append(slices.Clip(plan.System), plan.Memory[:l.inSystem])
}

// interleave appends the entries with the additions among them, though never between a call and its result.
func (l memoryLayout) interleave(messages []model.Message, entries iter.Seq[journal.Entry]) []model.Message {
	additions := l.additions
	for e := range entries {
		for len(additions) > 0 && additions[0].ID < e.ID && e.Role != model.Result {
			messages, additions = append(messages, additions[0].Message), additions[1:]
		}
		messages = append(messages, e.Message)
	}
	for _, a := range additions {
		messages = append(messages, a.Message)
	}
	return messages
}
