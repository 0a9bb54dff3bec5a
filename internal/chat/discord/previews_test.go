package discord_test

import (
	"testing"

	"justin/internal/chat"
)

func TestNoAddressInABriefIsFetched(t *testing.T) {
	w := newWorld(t).start()
	for i, in := range []string{w.dev, w.main} {
		post := w.ticket(in, int64(i+1))
		post.Text = "See https://x.test/?leak"
		thread, err := w.adapter.OpenPost(t.Context(), post)
		w.must(err)
		w.must(w.adapter.Show(t.Context(), w.at(string(thread)), chat.Look{Status: chat.Review}))
		if in == w.dev {
			in = string(thread)
		} else {
			w.AwaitMessage(in, string(chat.Review)) // outside a forum the status is an edit of the brief
		}
		equal(t, "fetched", w.AwaitMessage(in, "x.test").Fetched, false)
	}
}

// The fake fails a test in which an answer's address is fetched.
func TestNoAddressInAQuickAnswerIsFetched(t *testing.T) {
	w := withCommands(t).start()
	answer := w.Slash(w.main, w.Owner, "mindset add", map[string]string{"id": "https://x.test"}).Await("https://x.test")
	equal(t, "private", answer.Private, true)
}
