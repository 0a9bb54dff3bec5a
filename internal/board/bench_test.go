package board

import (
	"fmt"
	"net/http"
	"testing"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model/modeltest"
	"justin/internal/test/cputime"
)

func onBoard(t journaltest.Ticket) chat.Address {
	return chat.Address{Account: Account, Chat: chat.ChatID(t.Mindset), Thread: chat.ThreadID(digest(t.Title))}
}

// BenchmarkPages fetches each page over loopback, at a usual size and at ten times that.
func BenchmarkPages(b *testing.B) {
	for _, size := range []struct{ tickets, messages int }{{1000, 200}, {10_000, 2000}} {
		w := start(b, modeltest.Sequence(modeltest.Say("unused")))
		w.Do(func(tx *journal.Tx) {
			journaltest.AddTickets(tx, size.tickets, 0, onBoard)
			journaltest.AddMessages(tx, tx.Conversation(journal.Get[journal.ConversationID](tx, "SELECT conversation FROM tickets WHERE number = 1")), size.messages)
		})
		w.page("/search?q=first") // which builds the index
		for _, page := range [][2]string{{"board", "/board"}, {"filtered", "/board?mindset=sysadmin"}, {"thread", "/tickets/1"}, {"spending", "/spending"}, {"health", "/health"},
			{"needs", "/needs"}, {"work", "/tickets/1/work"}, {"mindset", "/mindsets/sysadmin"}, {"setup", "/setup"}, {"memory", "/memory"},
			{"search-rare", "/search?q=host777"}, {"search-common", "/search?q=usual+title"}} {
			b.Run(fmt.Sprintf("%s/tickets=%d/messages=%d", page[0], size.tickets, size.messages), func(b *testing.B) {
				defer cputime.Measure(b)()
				for b.Loop() {
					b.ReportMetric(float64(len(w.want(w.get(page[1]), http.StatusOK).body))/1000, "kB/page")
				}
			})
		}
	}
}
