package turn

import (
	"slices"
	"strings"
	"unique"

	"justin/internal/journal"
	"justin/internal/model"
)

// worthCaching is the size of a transcript, in bytes, below which little is lost with its cache.
const worthCaching = 4000

// A memoryLayout is how a conversation is shown its mindset's memory. Memory stands
// before the transcript, so any change to it would spoil a provider's cache of
// all that follows. Lines that were only added are therefore shown where the
// transcript then ended. Every request still holds all of the current memory and
// no older one.
type memoryLayout struct {
	memory    unique.Handle[string] // as it was last shown; conversations share one copy
	additions []addition
}

// An addition is the memory from one offset to the next addition's, shown after an entry.
type addition struct {
	from  int
	after journal.EntryID
}

// next returns the layout for a conversation's new turn.
func (r memoryLayout) next(memory string, entries []journal.Entry) memoryLayout {
	now := memoryLayout{memory: unique.Make(memory)}
	switch {
	case r.memory == unique.Handle[string]{} || totalSize(entries) < worthCaching:
	case now.memory == r.memory:
		now.additions = r.additions
	case r.memory.Value() == "" || strings.HasPrefix(memory, r.memory.Value()+"\n"):
		now.additions = slices.Concat(r.additions, []addition{{len(r.memory.Value()), entries[len(entries)-1].ID}})
	}
	return now
}

// system returns the system text, with the memory that is no addition.
func (r memoryLayout) system(plan Plan) []string {
	memory := plan.Memory
	if len(r.additions) > 0 {
		memory = memory[:r.additions[0].from]
	}
	if memory == "" {
		return plan.System
	}
	return slices.Concat(plan.System, []string{memory})
}

// interleave appends the entries to messages with the additions among them, though
// never between a call and its result.
func (r memoryLayout) interleave(messages []model.Message, memory string, entries []journal.Entry) []model.Message {
	for i, a := range r.additions {
		for len(entries) > 0 && (entries[0].ID <= a.after || entries[0].Role == model.Result) {
			messages, entries = append(messages, entries[0].Message), entries[1:]
		}
		to := len(memory)
		if i+1 < len(r.additions) {
			to = r.additions[i+1].from
		}
		added := strings.TrimSpace(memory[a.from:to])
		messages = append(messages, model.Message{Role: model.User, Text: "[Your memory now also holds]\n" + added})
	}
	for _, entry := range entries {
		messages = append(messages, entry.Message)
	}
	return messages
}
