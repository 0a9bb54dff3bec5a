package board

import (
	"net/http"
	"testing"

	"justin/internal/chat"
	"justin/internal/model/modeltest"
)

func TestANewTicketCanBeFiledForLater(t *testing.T) {
	t.Parallel()
	w := start(t, modeltest.Sequence(modeltest.Say("Noted.")))
	form := fields{"mindset": "sysadmin", "title": "Move the DNS", "text": "Keep the MX records", "prefix": "Later:", "nonce": "1"}
	w.want(w.compose("/tickets", form, chat.File{Name: "zone.txt", Data: []byte("MX")}), http.StatusUnprocessableEntity)
	for range 2 { // as after an answer that was lost
		thread := w.want(w.compose("/tickets", form), http.StatusOK).body
		holds(t, thread, "Keep the MX records", "Filed for later")
		lacks(t, thread, "Later:Move")
	}
	w.WaitIdle()
	w.want(w.get("/tickets/2"), http.StatusNotFound)
	if calls := len(w.Model.Requests()); calls != 0 {
		t.Errorf("filing made %d model calls", calls)
	}
}
