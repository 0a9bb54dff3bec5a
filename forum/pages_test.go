package forum_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"justin/forum"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/journal/journaltest"
	"justin/internal/model/modeltest"
)

func TestAModelCanPageThroughEveryOpenTicket(t *testing.T) {
	const open = 60
	reading := func(r modeltest.Request) modeltest.Reply {
		var page int
		if _, asked, ok := strings.Cut(r.Input(), "Page "); ok && len(r.Results()) == 0 {
			_, _ = fmt.Sscan(asked, &page)
			return modeltest.Use("ticket_read", modeltest.Args{"page": page})
		}
		return modeltest.Say("Noted.")
	}
	scenario(t, reading, func(t *testing.T, w *world) {
		read := func(page int) string {
			w.Main.Say(fmt.Sprint("Page ", page))
			w.WaitIdle()
			return lastResult(w)
		}
		w.Has(read(0), "The board is empty.")
		for range open {
			w.Chat.Forum("dev").Post("Job", "Do it")
		}
		w.WaitIdle()

		first, second, last := read(0), read(2), read(3)
		w.Has(first, "and 35 older", "Page 1 of 3", "call ticket_read with page 2")
		w.Has(second, "and 10 older", "call ticket_read with page 3")
		w.Lacks(last, "older")
		for n := 1; n <= open; n++ {
			want(t, fmt.Sprint("times that ticket ", n, " is listed"), strings.Count(first+second+last, fmt.Sprintf("#%d Job", n)), 1)
		}
		w.Has(read(4), "the board ends at page 3")
	})
}

func TestSummariesAgreeWithTheListAndLeaveOutWhatIsPrivate(t *testing.T) {
	t.Parallel()
	journaltest.Do(t, journaltest.Open(t), func(tx *journal.Tx) {
		journaltest.AddTickets(tx, 100, 0, func(t journaltest.Ticket) chat.Address {
			return chat.Address{Account: chat.Account{Service: "discord", ID: "bot"}, Chat: "dev", Thread: chat.ThreadID(t.Title)}
		})
		const private = 3
		tx.Assign(forum.Get(tx, private).Conversation, "sysadmin", tx.SavePerson(journal.Person{Name: "Mia"}))
		for _, status := range chat.Statuses {
			for _, filter := range []forum.Filter{{}, {Mindset: "sysadmin"}} {
				var listed []forum.Summary
				for _, k := range forum.List(tx, status, filter, 0, 100) {
					if k.Number != private {
						listed = append(listed, forum.Summary{Number: k.Number, Title: k.Title, Note: k.Note, Mindset: k.Mindset,
							Created: k.Created, Changed: k.Changed, Address: tx.Conversation(k.Conversation).Address})
					}
				}
				if got := forum.Summaries(tx, status, filter); !slices.Equal(got, listed) {
					t.Errorf("%s: got %v, want %v", status, got, listed)
				}
			}
		}
		want(t, "those that are done", len(forum.Summaries(tx, chat.Done, forum.Filter{})), 89)
		want(t, "open tickets", fmt.Sprint(forum.Workloads(tx)), "map[design-engineer:8]")
	})
}
