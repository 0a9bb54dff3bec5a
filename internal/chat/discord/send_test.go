package discord_test

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/discordtest"
)

func TestRepeatedSendIsOneMessage(t *testing.T) {
	w := newWorld(t).start()
	out := w.outgoing(w.main, "once")
	w.Inject(discordtest.Fault{Route: sendRoute, Times: 1, Cut: true, Applied: true})
	_, err := w.adapter.Send(t.Context(), out)
	w.fails(err, chat.Unknown, "")
	id, err := w.adapter.Send(t.Context(), out)
	w.must(err)
	equal(t, "messages", len(w.Said(w.main, "once")), 1)

	w.Delete(w.main, string(id))
	_, err = w.adapter.Send(t.Context(), out)
	w.must(err)
	equal(t, "after a person deleted it", len(w.Said(w.main, "once")), 0)
}

func TestFindLooksPastOtherMessages(t *testing.T) {
	w := newWorld(t).start()
	doubt := chat.Doubt{Since: time.Now()}
	for range 150 {
		w.Say(w.main, w.Owner, "the answer")
	}
	other := w.send(w.main, "progress")
	out := w.outgoing(w.main, "the answer\u200b \n")
	find := func() chat.MessageID {
		id, err := w.adapter.Find(t.Context(), out, doubt)
		w.must(err)
		return id
	}
	equal(t, "before it is sent", find(), "")
	sent := w.send(w.main, "the answer")
	equal(t, "by its text", find(), sent)
	out.Text, doubt.After = "", other
	equal(t, "by its place", find(), sent)
}

func TestFindDoesNotTrustAHistoryThatItMayNotRead(t *testing.T) {
	w := newWorld(t)
	w.Deny(w.main, w.Bot, discordgo.PermissionReadMessageHistory)
	w.start().send(w.main, "it is there")
	_, err := w.adapter.Find(t.Context(), w.outgoing(w.main, "it is there"), chat.Doubt{Since: time.Now().Add(-time.Hour)})
	w.fails(err, chat.Permanent, "Read Message History")
}

func TestArchivedThreadsAreRepaired(t *testing.T) {
	w := newWorld(t).start()
	post := w.post()
	draft := w.send(post, "a draft")
	w.must(w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.Done, Locked: true}))
	w.must(w.adapter.Edit(t.Context(), draft, w.outgoing(post, "final")))
	equal(t, "archived after an edit", w.Channel(post).Archived, true)
	w.send(post, "a reminder")
	equal(t, "messages", len(w.Said(post, "final"))+len(w.Said(post, "a reminder")), 2)
	equal(t, "reports", reported(w.flush(), post), nil)
}

func TestLongReplyFitsWithAMention(t *testing.T) {
	w := newWorld(t).start()
	text := "```" + strings.Repeat("header", 20) + "\n" + strings.Repeat("🙂 世界\n", 600) + strings.Repeat("x", 4000) + "\n```"
	for _, part := range w.adapter.Split(text) {
		out := w.outgoing(w.main, part)
		out.Mention.ID = chat.UserID(w.Owner.ID)
		_, err := w.adapter.Send(t.Context(), out)
		w.must(err)
	}
	var emoji, letters int
	for _, m := range w.Said(w.main, "") {
		equal(t, "fences at the start of a line", strings.Count(m.Text, "\n```"), 2)
		emoji, letters = emoji+strings.Count(m.Text, "🙂 世界"), letters+strings.Count(m.Text, "x")
	}
	equal(t, "what arrived", []int{emoji, letters}, []int{600, 4000})
}

func TestBurstMeetsNoRateLimit(t *testing.T) {
	w := newWorld(t)
	var posts []string
	for range 70 {
		posts = append(posts, w.Post(w.dev, w.Owner, "Old", "old"))
	}
	w.Limit()
	w.start()
	var all sync.WaitGroup
	for _, post := range posts {
		all.Go(func() {
			if _, err := w.adapter.Send(t.Context(), w.outgoing(post, "an answer")); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	equal(t, "429s", w.count(http.StatusTooManyRequests), 0)
}

func TestStuckChannelHoldsUpNoOther(t *testing.T) {
	w := newWorld(t).start()
	hung, free := w.post(), w.post()
	w.Limit()
	for i := range 5 {
		w.send(w.main, strconv.Itoa(i))
	}
	reached := make(chan struct{})
	w.Inject(discordtest.Fault{Route: "POST /channels/" + hung + "/messages", Hang: true, Delay: func() { close(reached) }})
	ctx, cancel := context.WithCancel(t.Context())
	var all sync.WaitGroup
	for channel, outcome := range map[string]chat.Outcome{w.main: chat.Later, hung: chat.Unknown} {
		all.Go(func() {
			_, err := w.adapter.Send(ctx, w.outgoing(channel, "stuck"))
			w.fails(err, outcome, "context canceled")
		})
	}
	<-reached
	w.send(free, "through")
	cancel()
	all.Wait()
	equal(t, "429s", w.count(http.StatusTooManyRequests), 0)
}

func TestLinks(t *testing.T) {
	w := newWorld(t).start()
	post, dm := w.post(), w.DM(w.Owner, w.Bot)
	equal(t, "a post", w.adapter.Link(w.at(post)), "https://discord.com/channels/"+w.Guild+"/"+post)
	equal(t, "a DM", w.adapter.Link(w.at(dm)), "https://discord.com/channels/@me/"+dm)
}

// BenchmarkExchange is a new post and its reply, with the fake's own work.
func BenchmarkExchange(b *testing.B) {
	w := newWorld(b).start()
	for b.Loop() {
		b.StopTimer()
		time.Sleep(25 * time.Millisecond) // within Discord's limit
		b.StartTimer()
		w.send(w.post(), "the answer")
	}
}
