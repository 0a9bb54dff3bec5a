package turn

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"justin/internal/journal"
	"justin/internal/model"
)

const (
	// cacheLife is the longest that a provider keeps an unused prompt.
	cacheLife = time.Hour
	// worthCaching is the size of a transcript, in bytes, below which little is lost with its cache.
	worthCaching = 4000
)

// A memoryLayout is how a conversation is shown its mindset's memory. Memory stands
// before the transcript, so any change to it would spoil a provider's cache of
// all that follows. Lines that were only added are therefore shown where the
// transcript then ended. Every request still holds all of the current memory and
// no older one, and nothing is stored: a layout that is lost costs one cache miss.
type memoryLayout struct {
	at        time.Time
	memory    unique.Handle[string] // as it was last shown; conversations share one copy
	additions []addition
}

// An addition is the memory from one offset to the next addition's, shown after an entry.
type addition struct {
	from  int
	after journal.EntryID
}

// memoryLayouts are those of the conversations that a cache may still hold.
type memoryLayouts struct {
	mu sync.Mutex
	of map[journal.ConversationID]memoryLayout
}

// next returns the layout for a conversation's new turn.
func (ls *memoryLayouts) next(id journal.ConversationID, memory string, entries []journal.Entry) memoryLayout {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	now := memoryLayout{at: time.Now(), memory: unique.Make(memory)}
	last, known := ls.of[id]
	switch {
	case !known:
		maps.DeleteFunc(ls.of, func(_ journal.ConversationID, r memoryLayout) bool { return time.Since(r.at) > cacheLife })
	case time.Since(last.at) > cacheLife || short(entries):
	case now.memory == last.memory:
		now.additions = last.additions
	case last.memory.Value() == "" || strings.HasPrefix(memory, last.memory.Value()+"\n"):
		now.additions = slices.Concat(last.additions, []addition{{len(last.memory.Value()), entries[len(entries)-1].ID}})
	}
	ls.of[id] = now
	return now
}

func short(entries []journal.Entry) bool {
	total := 0
	for _, entry := range entries {
		total += size(entry.Message)
		if total >= worthCaching {
			return false
		}
	}
	return true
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
