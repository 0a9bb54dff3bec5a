package discord_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/discord/discordtest"
)

var content = map[string]string{
	"Build failed\nOn main\n[Log](https://x.test/log)": `{"message_snapshots": [{"message": {"content": "", "components": [{"type": 17, "components": [
		{"type": 10, "content": "Build failed"}, {"type": 14},
		{"type": 9, "components": [{"type": 10, "content": "On main"}]},
		{"type": 1, "components": [{"type": 2, "label": "Log", "url": "https://x.test/log"}]}]}]}}]}`,
	"Sentry\nproduction":        `{"message_snapshots": [{"message": {"embeds": [{"type": "rich", "author": {"name": "Sentry"}, "footer": {"text": "production"}}]}}]}`,
	"(sticker Wave)":            `{"sticker_items": [{"id": "1", "name": "Wave", "format_type": 1}]}`,
	"(poll Lunch?, Soup, Rice)": `{"poll": {"question": {"text": "Lunch?"}, "answers": [{"poll_media": {"text": "Soup"}}, {"poll_media": {"text": "Rice"}}]}}`,
	"(poll Tea?, Yes (votes: 3), No)": `{"poll": {"question": {"text": "Tea?"}, "results": {"answer_counts": [{"id": 1, "count": 3}]},
		"answers": [{"answer_id": 1, "poll_media": {"text": "Yes"}}, {"answer_id": 2, "poll_media": {"text": "No"}}]}}`,
	"an ID that is a number": `{"content": "an ID that is a number", "webhook_id": 0}`,
}

// The fake's GUILD_CREATE gives each tag the emoji_id 0, which discordgo's own types cannot hold.
func TestAServerIsKeptWhenATagsEmojiIsTheNumberZero(t *testing.T) {
	w := newWorld(t)
	w.Update(w.dev, func(c *discordtest.Channel) { c.Tags[0].Emoji = "🐛" })
	w.start()
	w.Post(w.dev, w.Owner, "Tagged", "hello", "done")
	equal(t, "forum", w.sink.AwaitMessage(t, "hello").Place.Name, "dev")
	equal(t, "channels", w.names(), []string{"justin with 0 tags", "dev with 7 tags"})
	equal(t, "warnings", w.sink.Record().Warnings, nil)
}

func TestAHiddenChannelIsNotMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.Deny(w.main, w.Bot, discordgo.PermissionViewChannel)
	w.Deny(w.dev, w.Bot, discordgo.PermissionViewChannel)
	w.start().awaitWarning("in #dev, open Edit Channel, Permissions, add the bot and allow it View Channels")
	equal(t, "channels", w.names(), []string{"justin with 0 tags", "dev with 7 tags"})
	equal(t, "problems", strings.Count(fmt.Sprint(w.sink.Record().Arranged[0].Problems), "cannot view"), 2)

	w.Deny(w.main, w.Bot, 0)
	w.Deny(w.dev, w.Bot, 0)
	w.await("both channels, and no problem", func(r chattest.Record) bool {
		last := r.Arranged[len(r.Arranged)-1]
		return len(last.Channels) == 2 && last.Problems == nil
	})
	equal(t, "channels", len(w.names()), 2)
}

func TestAHiddenChannelOfAnotherKindOrNameStopsNothing(t *testing.T) {
	w := newWorld(t).start()
	w.restart(func() {
		w.Deny(w.AddChannel("moderators"), w.Bot, discordgo.PermissionViewChannel)
		w.Deny(w.dev, w.Bot, discordgo.PermissionViewChannel)
		w.sink.Wants = bound("justin", "dev-forum", "pa-forum")
	})
	w.AwaitChannel("pa")
}

func TestADMWithNoSharedServerSaysSo(t *testing.T) {
	w := newWorld(t).start()
	w.Inject(discordtest.Fault{Route: sendRoute, Times: 1, Status: http.StatusForbidden, Code: 50278})
	_, err := w.adapter.Send(t.Context(), w.outgoing(w.DM(w.Owner, w.Bot), "hello"))
	w.fails(err, chat.Permanent, "share a server")
}
