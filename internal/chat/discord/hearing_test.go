package discord_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/discord/discordtest"
)

func TestNewPostIsOneMessageInEitherOrder(t *testing.T) {
	w := newWorld(t).start()
	unbound := w.AddForum("ideas")
	first := w.Post(w.dev, w.Owner, "First", "one", "todo")
	events := w.Hold(func() { w.Post(unbound, w.Owner, "Second", "two") })
	w.Emit(events[1])
	w.sink.AwaitMessage(t, "two")
	w.Emit(events[0])

	r := w.flush()
	equal(t, "messages", r.Texts(), []string{"one", "two"})
	equal(t, "posts", r.Posts, nil)
	equal(t, "place", r.Messages[0].Place, chat.Place{
		Address: w.at(first), Kind: chat.Forum, Space: chat.SpaceID(w.Guild), Name: "dev", Title: "First", Author: chat.UserID(w.Owner.ID),
	})
	if second := r.Messages[1]; !r.Messages[0].Opens || !second.Opens || string(second.Place.Chat) != unbound {
		t.Errorf("heard %+v", r.Messages)
	}
}

func TestRedeliveryKeepsItsIdentity(t *testing.T) {
	w := newWorld(t).start()
	events := w.Hold(func() { w.Say(w.main, w.Owner, "again") })
	w.Emit(events[0], events[0])
	w.flush()
	w.Drop()
	w.awaitReconnect()
	w.Emit(events[0])
	w.Say(w.main, w.Owner, "again")
	equal(t, "messages", w.flush().Texts(), []string{"again", "again"})
}

func TestRepliesForwardsAndMentions(t *testing.T) {
	w := newWorld(t).start()
	guest := w.AddUser("guest")
	role := w.AddRole(guest)
	own, theirs := w.send(w.main, "my answer"), w.Say(w.main, guest, "a remark")
	w.Write(discordtest.Message{Channel: w.main, Author: w.Owner, Text: "why?", RepliesTo: string(own)})
	w.Write(discordtest.Message{Channel: w.main, Author: w.Owner, Text: "true?", RepliesTo: theirs})
	w.Write(discordtest.Message{Channel: w.main, Author: w.Owner, Forwards: "passed on"})
	w.Say(w.main, w.Owner, "<@"+w.Bot.ID+"> ask <@"+guest.ID+">")

	var got []string
	for _, m := range w.flush().Messages {
		got = append(got, fmt.Sprintf("%s%v: %q quoting %q of %q, mentioned: %v", m.Sender.Name, m.Sender.Roles, m.Text, m.Quote, m.Quoted, m.Mentioned))
	}
	equal(t, "messages", got, []string{
		`guest[` + role + `]: "a remark" quoting "" of "", mentioned: false`,
		`owner[]: "why?" quoting "my answer" of "", mentioned: true`,
		`owner[]: "true?" quoting "a remark" of "` + guest.ID + `", mentioned: false`,
		`owner[]: "" quoting "(forwarded message)\npassed on" of "", mentioned: false`,
		`owner[]: "ask @guest" quoting "" of "", mentioned: true`,
	})
}

func TestEditsAndDeletions(t *testing.T) {
	w := newWorld(t).start()
	post := w.post()
	at, message := w.at(post), w.Say(w.main, w.Owner, "tpyo")
	w.Edit(w.main, message, "typo")
	w.Delete(w.main, message)
	w.Remove(post)
	r := w.flush()
	if len(r.Edited) != 1 || r.Edited[0].Text != "typo" {
		t.Errorf("edited: %+v", r.Edited)
	}
	equal(t, "deleted", r.Deleted, []chat.MessageID{chat.MessageID(message)})
	equal(t, "gone", r.Gone, []chat.Address{at})
}

func TestGapInTheSessionIsFilledInOrder(t *testing.T) {
	w := newWorld(t).start()
	post := w.post()
	w.Hold(func() {
		w.Say(post, w.Owner, "one")
		w.Say(post, w.Owner, "two")
		w.Post(w.dev, w.Owner, "New", "a new post")
	})
	w.Invalidate()
	w.AwaitOnline(w.Bot)
	w.Say(post, w.Owner, "three")
	w.sink.AwaitMessage(t, "a new post")
	w.awaitReconnect() // during the catch-up, a flush could overtake the thread
	equal(t, "the thread", slices.DeleteFunc(w.flush().Texts()[1:], func(text string) bool { return text == "a new post" }), []string{"one", "two", "three"})
}

// callLog notes the size and order of what a sink is given.
type callLog struct {
	*chattest.Sink
	mu    sync.Mutex
	calls []string
}

func (l *callLog) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, fmt.Sprintf(format, args...))
}

func (l *callLog) Receive(ctx context.Context, messages []chat.Message, marks ...chat.Mark) error {
	if len(messages) > 0 {
		l.note("%d messages", len(messages))
	}
	return l.Sink.Receive(ctx, messages, marks...)
}

func (l *callLog) Posts(ctx context.Context, posts []chat.Post) error {
	l.note("a post that is %v", posts[0].Statuses)
	return l.Sink.Posts(ctx, posts)
}

func TestAbsenceGivesTagsFirstAndThenOneBacklog(t *testing.T) {
	w := newWorld(t).start()
	post := w.post("review")
	w.stop()
	w.SetTags(post, "done")
	for i := range 250 {
		w.Say(post, w.Owner, strconv.Itoa(i))
	}
	w.Archive(post)

	w.sink = w.sink.Restarted()
	log := &callLog{Sink: w.sink}
	w.run(log)
	r := w.sink.Record()
	equal(t, "calls", log.calls, []string{"a post that is [done]", "251 messages"})
	if !slices.IsSortedFunc(r.Messages, func(a, b chat.Message) int { return slices.Compare([]byte(a.ID), []byte(b.ID)) }) {
		t.Error("the backlog is out of order")
	}
}

func TestCatchUpPagesThroughArchivedThreads(t *testing.T) {
	w := newWorld(t).start()
	w.restart(func() {
		w.Archive(w.Post(w.dev, w.Owner, "Oldest", "on the last page"))
		for range 220 {
			post := w.Post(w.dev, w.Owner, "Later", "")
			w.Update(post, func(c *discordtest.Channel) { c.Archived, c.Messages = true, nil })
		}
	})
	r := w.sink.Record()
	equal(t, "messages", r.Texts(), []string{"on the last page"})
	equal(t, "posts", len(r.Posts), 221)
}

func TestCatchUpReadsDMsAndRoles(t *testing.T) {
	w := newWorld(t)
	friend, guest := w.AddUser("friend"), w.AddUser("guest")
	role := w.AddRole(guest)
	w.sink.Wants.People = []chat.UserID{chat.UserID(friend.ID)}
	w.start().restart(func() {
		w.Say(w.DM(friend, w.Bot), friend, "in private")
		w.Say(w.main, guest, "in the channel")
	})
	equal(t, "kind", w.sink.AwaitMessage(t, "in private").Place.Kind, chat.Direct)
	equal(t, "roles", w.sink.AwaitMessage(t, "in the channel").Sender.Roles, []chat.RoleID{chat.RoleID(role)})
}

func TestFirstInstallAnswersNoHistoryButCanReadIt(t *testing.T) {
	w := newWorld(t)
	old := w.Post(w.dev, w.Owner, "Old", "the opening", "review")
	for i := range 120 {
		w.Say(old, w.Owner, strconv.Itoa(i))
	}
	earlierInstall := w.Post(w.dev, w.Bot, "#7 From an earlier install", "brief")
	hung := w.StartThread(w.main, w.Say(w.main, w.Owner, "in the channel"), w.Owner, "Aside")
	w.start().restart(func() {})
	r := w.flush()
	equal(t, "messages", r.Texts(), nil)
	if len(r.Posts) != 2 || !r.Posts[0].Old || r.Posts[0].Own || string(r.Posts[1].Thread) != earlierInstall || !r.Posts[1].Own || r.Posts[1].Ticket != 0 {
		t.Errorf("posts: %+v", r.Posts)
	}

	earlier := func(thread string) (texts []string) {
		messages, err := w.adapter.Earlier(t.Context(), w.at(thread), chat.MessageID(w.Say(thread, w.Owner, "now")))
		w.must(err)
		return chattest.Record{Messages: messages}.Texts()
	}
	texts := earlier(old)
	equal(t, "the past", []string{texts[0], texts[1], texts[len(texts)-1]}, []string{"the opening", "20", "119"})
	w.Delete(old, old)
	equal(t, "without its opening", earlier(old)[0], "21")
	equal(t, "outside a forum", earlier(hung), []string{"in the channel"})
}

func TestUnreadableChannelHoldsUpNothingAndIsReadLater(t *testing.T) {
	w := newWorld(t).start()
	secret := w.AddChannel("secret")
	w.Deny(secret, w.Bot, discordgo.PermissionViewChannel)
	w.restart(func() {
		w.Say(secret, w.Owner, "not for the bot")
		w.Say(w.main, w.Owner, "stuck")
		w.Post(w.dev, w.Owner, "Fine", "fine")
		w.Inject(discordtest.Fault{Route: "GET /channels/" + w.main + "/messages", Status: http.StatusInternalServerError})
	})
	equal(t, "at first", w.sink.Record().Texts(), []string{"fine"})
	w.Heal()
	w.sink.AwaitMessage(t, "stuck")
	equal(t, "forbidden requests", w.count(http.StatusForbidden), 0)
}

func TestThreadDeletedDuringAbsenceIsNoticed(t *testing.T) {
	w := newWorld(t).start()
	kept, deleted := w.post(), w.post()
	w.restart(func() {
		w.sink.Open = []chat.Address{w.at(kept), w.at(deleted)}
		w.Remove(deleted)
	})
	equal(t, "gone", w.await("the deletion", func(r chattest.Record) bool { return len(r.Gone) > 0 }).Gone, w.sink.Open[1:])
}

func TestUnlistedServerIsNotHeard(t *testing.T) {
	w := newWorld(t)
	chattest.Start(t, adapterFor(w.Server, w.Bot.Token, "123456789012345678"), w.sink)
	w.Say(w.main, w.Owner, "elsewhere")
	equal(t, "messages", w.flush().Texts(), nil)
}

func TestAForwardedAlertIsReadAlsoWhenItIsRepliedTo(t *testing.T) {
	w := newWorld(t).start()
	alert := discordgo.MessageEmbed{Type: discordgo.EmbedTypeRich, Title: "Disk full", Fields: []*discordgo.MessageEmbedField{{Name: "Host", Value: "ada"}}}
	forward := w.Write(discordtest.Message{Channel: w.main, Author: w.Owner, Card: alert})
	w.Write(discordtest.Message{Channel: w.main, Author: w.Owner, Text: "fix this", RepliesTo: forward})
	w.Write(discordtest.Message{Channel: w.main, Author: w.Owner, Forwards: "a link", Card: discordgo.MessageEmbed{Type: discordgo.EmbedTypeArticle, Title: "its preview"}})

	var quotes []string
	for _, m := range w.flush().Messages {
		quotes = append(quotes, m.Quote)
	}
	equal(t, "quotes", quotes, []string{"(forwarded message)\nDisk full\nHost: ada", "(forwarded message)\nDisk full\nHost: ada", "(forwarded message)\na link"})
}
