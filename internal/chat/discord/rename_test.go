package discord_test

import (
	"net/http"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/discord/discordtest"
)

func TestARenameKeepsTheNumberAndItsLimitHoldsUpNoStatus(t *testing.T) {
	w := newWorld(t)
	w.start()
	post := w.Post(w.dev, w.Owner, "#7 Old", "old", "review")
	w.flush()
	w.must(w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.Done, Title: "New"}))
	equal(t, "the title", w.Channel(post).Name, "#7 New")
	equal(t, "archived", w.Channel(post).Archived, true)

	w.Inject(discordtest.Fault{Route: "PATCH /channels/" + post, Times: 1, Status: http.StatusTooManyRequests})
	look := chat.Look{Status: chat.Review, Title: "Newer"}
	equal(t, "the rename is put off", chat.Later.Is(w.adapter.Show(t.Context(), w.at(post), look)), true)
	equal(t, "the tags", w.Tags(post), []string{"review"})
	equal(t, "the title", w.Channel(post).Name, "#7 New")
	w.must(w.adapter.Show(t.Context(), w.at(post), look))
	equal(t, "the title", w.Channel(post).Name, "#7 Newer")
}
