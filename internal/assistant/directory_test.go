package assistant_test

import (
	"testing"
	"testing/synctest"

	"justin/internal/assistant"
	"justin/internal/assistant/assistanttest"
	"justin/internal/chat"
	"justin/internal/intake"
	"justin/internal/journal"
)

func TestANoticeThatNoDMTakesStaysOutOfAListedGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := assistanttest.New(t, nil)
		group := w.Chat.Channel("family")
		w.Adjust = func(s *assistant.Settings) {
			s.Roster.Bindings = nil
			s.Access[w.Chat.Account()] = intake.Access{Rules: []chat.Rule{{Chat: "family"}}}
		}
		w.Start()
		w.Chat.FailNext(assistanttest.Send, assistanttest.Forbidden("no DMs"))
		w.Do(func(tx *journal.Tx) { tx.Warn(journal.Owner, "The budget is spent.") })
		w.WaitIdle()
		if n := group.Times("budget"); n != 0 {
			t.Errorf("the group was told %d times", n)
		}
	})
}
