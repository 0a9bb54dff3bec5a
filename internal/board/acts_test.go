package board

import (
	"fmt"
	"net/http"
	"testing"

	"justin/forum"
	"justin/internal/board/page"
	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model/modeltest"
)

func (w world) wantStatus(want chat.Status) {
	w.t.Helper()
	w.Do(func(tx *journal.Tx) {
		if got := forum.Get(tx, 1).Status; got != want {
			w.t.Errorf("the ticket is %s, not %s", got, want)
		}
	})
}

func TestAMoveThatWaitsIsTakenBackByUndoAnotherMoveOrAMessage(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Which colour?")))
	post := w.Chat.Forum("dev").Post("Paint it", "Please.")
	post.Tagged(chat.Review)
	move := func(status string) {
		w.want(w.send(w.form("/tickets/1/status", "status", status)), http.StatusNoContent)
	}
	now := func(status int) { w.want(w.send(w.form("/acts/ticket-1", "now", "yes")), status) }

	move("cancelled")
	holds(t, w.page("/board"), "column-cancelled", "Paint it", "About to set #1 to cancelled")
	w.wantStatus(chat.Review)
	w.want(w.send(w.form("/acts/ticket-1", "", "")), http.StatusNoContent)
	now(http.StatusUnprocessableEntity)

	move("done")
	move("review")
	now(http.StatusUnprocessableEntity)

	move("done")
	w.say(w.threadOf(1), "Wait, blue")
	w.WaitIdle()
	now(http.StatusNoContent)
	post.Hear("Not set to `done` after all")
	w.wantStatus(chat.Review)
}

func TestAnotherPersonsUploadIsNotServed(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Seen.")))
	w.say(w.home(), "Look", chat.File{Name: "page.html", Data: []byte("<h1>Hi</h1>")})
	var mine, theirs journal.InputID
	w.Do(func(tx *journal.Tx) {
		in := tx.FirstInputBy(page.Home(tx, w.Settings().Roster), journal.Owner)
		in.Conversation = tx.AddConversation(journal.Conversation{Kind: chat.Direct, Audience: tx.SavePerson(journal.Person{Name: "Mia"})}).ID
		mine, theirs = in.ID, tx.Record(in)
	})
	file := w.want(w.get(fmt.Sprint("/uploads/", mine, "/0")), http.StatusOK)
	holds(t, fmt.Sprint(file.header, file.body), "attachment", "<h1>Hi</h1>")
	w.want(w.get(fmt.Sprint("/uploads/", mine, "/1")), http.StatusNotFound)
	w.want(w.get(fmt.Sprint("/uploads/", theirs, "/0")), http.StatusNotFound)
}

func TestTokensWithoutAPriceAreNotShownAsFree(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Hello.")))
	w.say(w.home(), "Hi")
	w.WaitIdle()
	w.Do(func(tx *journal.Tx) { tx.Exec("UPDATE usage SET priced = 0") })
	holds(t, w.page("/spending"), "Today", "No price", "Everything", "No price", " tokens", "By model", "No price")
}
