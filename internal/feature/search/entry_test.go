package search

import (
	"strings"
	"testing"

	"justin/internal/journal"
	"justin/internal/model"
)

func TestAnEntryIsReadOnlyWhereASearchCouldShowIt(t *testing.T) {
	l := newLibrary(t)
	private, public := l.talk("main", ann, "the secret"), l.talk("main", 0, "the news")
	l.do(func(tx *journal.Tx) {
		tx.Append(journal.Turn{Conversation: public}, model.Message{Role: model.Result, Text: "the result"})
	})
	bobs, other := l.talk("main", bob), l.talk("pa", 0)
	for _, c := range []struct {
		from  journal.Conversation
		entry journal.EntryID
		want  string
	}{
		{private, 1, "the secret"}, {public, 1, "no such entry"}, {bobs, 1, "no such entry"},
		{bobs, 2, "the news"}, {other, 2, "no such entry"}, {public, 2, "entry 3"},
		{public, 3, "the result"}, {bobs, 3, "no such entry"}, {public, 99, "no such entry"}, {public, -1, "no such entry"},
	} {
		l.do(func(tx *journal.Tx) {
			if got := (Asker{From: c.from}).read(tx, c.entry); !strings.Contains(got, c.want) {
				t.Errorf("entry %d from conversation %d is %q, want %q", c.entry, c.from.ID, got, c.want)
			}
		})
	}
}
