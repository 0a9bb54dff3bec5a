package turn_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"justin/internal/assistant/assistanttest"
	"justin/internal/model/modeltest"
)

func TestAnOpeningPostIsInEachRequestOnceAndIsNotMissedWhenDeleted(t *testing.T) {
	for _, deleted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			const opener = "The login fails one time in ten."
			w := assistanttest.Start(t, modeltest.Sequence(modeltest.Say("Noted.")))
			post := w.Chat.Forum("dev").Post("Flaky login", opener)
			if w.WaitIdle(); deleted {
				post.Messages()[0].Delete()
			}
			for range 4 {
				post.Say("Any news?")
				w.WaitIdle()
			}
			if n := post.Times("Noted."); n != 5 {
				t.Errorf("deleted: %v: five messages got %d answers", deleted, n)
			}
			for i, r := range w.Model.Requests() {
				if n := strings.Count(r.Prompt(), opener); n != 1 {
					t.Errorf("deleted: %v: request %d holds the opener %d times", deleted, i, n)
				}
			}
		})
	}
}
