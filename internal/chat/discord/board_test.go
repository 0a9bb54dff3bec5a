package discord_test

import (
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/discordtest"
)

func TestReplyAndStatusTakeTwoRequests(t *testing.T) {
	w := newWorld(t).start()
	var post string
	routes := w.requests(func() {
		post = w.post("bug")
		w.send(post, "the answer")
		w.show(post, chat.Review)
		w.flush()
		w.show(post, chat.Review)
	})
	equal(t, "requests", routes, []string{"POST /channels/" + post + "/messages", "PATCH /channels/" + post})
	equal(t, "tags", w.Tags(post), []string{"bug", "review"})
}

func TestClosingAndReopening(t *testing.T) {
	w := newWorld(t).start()
	post := w.post("bug", "todo", "review")
	state := func() []any {
		c := w.Channel(post)
		return []any{strings.Join(w.Tags(post), ", "), c.Archived, c.Locked}
	}
	w.show(post, chat.Done)
	equal(t, "closed", state(), []any{"bug, done", true, false})
	w.restart(func() {})
	w.must(w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.Cancelled, Locked: true}))
	equal(t, "retagged while archived", state(), []any{"bug, cancelled", true, true})
	w.show(post, chat.Todo)
	equal(t, "reopened", state(), []any{"bug, todo", false, false})
	w.Hold(func() { w.Archive(post) })
	w.show(post, chat.Done)
	equal(t, "archived unnoticed", state(), []any{"bug, done", true, false})
}

func TestRefusedRetagIsAFailure(t *testing.T) {
	w := newWorld(t).start()
	post := w.post("bug", "review")
	w.Deny(w.dev, w.Bot, discordgo.PermissionManageThreads)
	w.flush()
	w.fails(w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.Done}), chat.Permanent, "Manage Threads")
	w.SetTags(post, "done")
	equal(t, "reports", reported(w.flush(), post), [][]chat.Status{{chat.Done}})
}

func TestOnlyAPersonsStatusIsReported(t *testing.T) {
	w := newWorld(t).start()
	post := w.post()
	w.show(post, chat.InProgress, chat.Review)
	w.SetTags(post, "review", "bug")
	w.Archive(post)
	w.Say(post, w.Owner, "a week later")
	equal(t, "reports so far", reported(w.flush(), post), nil)

	for _, tags := range [][]string{{"review", "done"}, {"bug"}, {"in progress"}} {
		w.SetTags(post, tags...)
		w.flush()
	}
	equal(t, "reports", reported(w.flush(), post), [][]chat.Status{{chat.Review, chat.Done}, nil, {chat.InProgress}})
}

func TestLateEventsAreNotTakenForAPersons(t *testing.T) {
	for name, order := range map[string][]int{
		"in order": {0, 1, 2, 3, 4}, "reversed": {4, 3, 2, 1, 0}, "twice": {0, 1, 2, 2, 3, 4, 1, 3}, "some lost": {3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).start()
			post := w.post("review")
			events := w.Hold(func() {
				w.Archive(post)
				w.Update(post, func(c *discordtest.Channel) { c.Archived = false })
				w.show(post, chat.InProgress, chat.Review, chat.InProgress)
			})
			for _, i := range order {
				w.Emit(events[i])
			}
			equal(t, "reports", reported(w.flush(), post), nil)
			w.SetTags(post, "cancelled")
			equal(t, "reports", reported(w.flush(), post), [][]chat.Status{{chat.Cancelled}})
		})
	}
}

func TestEchoOfAShowWhoseAnswerWasLost(t *testing.T) {
	w := newWorld(t).start()
	post := w.post("todo")
	w.Inject(discordtest.Fault{Route: editRoute, Times: 1, Status: http.StatusBadGateway, Applied: true})
	events := w.Hold(func() {
		w.fails(w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.Blocked}), chat.Unknown, "502")
		w.show(post, chat.Todo)
	})
	w.Emit(events...)
	equal(t, "reports", reported(w.flush(), post), nil)
	equal(t, "tags", w.Tags(post), []string{"todo"})
}

func TestSnapshotOlderThanAShowIsNotReported(t *testing.T) {
	w := newWorld(t).start()
	post := w.post("todo")
	w.Archive(post)
	w.flush()
	w.Inject(discordtest.Fault{Route: "GET /channels/" + w.dev + "/threads/archived/public", Times: 1, Delay: func() {
		if err := w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.InProgress}); err != nil {
			t.Error(err)
		}
	}})
	w.Drop()
	w.awaitReconnect()
	equal(t, "reports", reported(w.flush(), post), nil)
	equal(t, "tags", w.Tags(post), []string{"in progress"})
}

func TestOwnPostIsRetaggedBeforeItIsAnnounced(t *testing.T) {
	w := newWorld(t)
	w.Update(w.dev, func(c *discordtest.Channel) { c.RequireTag = true })
	w.start()
	ticket := w.ticket(w.dev, 12)
	ticket.Title, ticket.Text = "A long\ntitle "+strings.Repeat("🙂", 200), "@everyone @here <@&1234> <@"+w.Owner.ID+">"
	var post string
	w.Emit(w.Hold(func() {
		thread, err := w.adapter.OpenPost(t.Context(), ticket)
		w.must(err)
		post = string(thread)
		w.show(post, chat.InProgress)
	})...)
	w.Say(post, w.Owner, "how is it going?")

	r, c := w.flush(), w.Channel(post)
	equal(t, "reports", r.Posts, nil)
	equal(t, "ticket", r.Messages[0].Place.Ticket, 12)
	equal(t, "followers", c.Followers, []string{w.Owner.ID})
	equal(t, "pings", c.Messages[0].Pings, nil)
	if !strings.HasPrefix(c.Name, "#12 A long title 🙂") || !utf8.ValidString(c.Name) {
		t.Errorf("the title is %q", c.Name)
	}
}

func TestPostBehindACutResponseIsFound(t *testing.T) {
	for name, meanwhile := range map[string]func(*discordtest.Channel){
		"as it was": func(*discordtest.Channel) {},
		"archived":  func(c *discordtest.Channel) { c.Archived = true },
		"renamed":   func(c *discordtest.Channel) { c.Name = "My own title" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).start()
			ticket, since := w.ticket(w.dev, 1), time.Now()
			w.Post(w.dev, w.Owner, "#1 Build the blog", ticket.Text)
			w.Post(w.dev, w.Bot, "#12 Build the blog", ticket.Text)
			found, err := w.adapter.FindPost(t.Context(), ticket, since)
			w.must(err)
			equal(t, "before the attempt", found, "")

			w.Inject(discordtest.Fault{Route: postRoute, Times: 1, Cut: true, Applied: true})
			_, err = w.adapter.OpenPost(t.Context(), ticket)
			w.fails(err, chat.Unknown, "")
			post := w.Threads(w.dev)[2].ID
			w.restart(func() { w.Update(post, meanwhile) })
			w.Inject(discordtest.Fault{Route: "GET /guilds/*/threads/active", Times: 1, Status: http.StatusInternalServerError})
			_, err = w.adapter.FindPost(t.Context(), ticket, since)
			w.fails(err, chat.Unknown, "500")
			found, err = w.adapter.FindPost(t.Context(), ticket, since)
			w.must(err)
			equal(t, "found", string(found), post)
		})
	}
}

func TestTicketInATextChannel(t *testing.T) {
	w := newWorld(t).start()
	ticket, since := w.ticket(w.main, 3), time.Now()
	ticket.Text = "For @everyone, @here and <@&1234>."
	w.Inject(discordtest.Fault{Route: "POST /channels/*/messages/*/threads", Times: 1, Status: http.StatusTooManyRequests})
	_, err := w.adapter.OpenPost(t.Context(), ticket)
	w.fails(err, chat.Unknown, "429")
	w.ForgetNonces()
	thread, err := w.adapter.FindPost(t.Context(), ticket, since)
	w.must(err)
	again, err := w.adapter.FindPost(t.Context(), ticket, since)
	w.must(err)
	equal(t, "found again", again, thread)

	w.show(string(thread), chat.InProgress, chat.Done)
	said, c := w.Said(w.main, ""), w.Channel(string(thread))
	if len(said) != 1 || said[0].Text != "-# Ticket #3 · done\n"+ticket.Text || len(said[0].Pings) > 0 || c.Name != "#3 Build the blog" || !c.Archived {
		t.Errorf("the channel has %+v and the thread is %+v", said, c)
	}
}

func TestDeletedTagIsPutBack(t *testing.T) {
	w := newWorld(t).start()
	post := w.post()
	w.Hold(func() { w.Update(w.dev, func(c *discordtest.Channel) { c.Tags = c.Tags[1:] }) })
	w.fails(w.adapter.Show(t.Context(), w.at(post), chat.Look{Status: chat.Todo}), chat.Later, "10087")
	w.Await("the tag", func() bool { return len(w.Channel(w.dev).Tags) == 7 })
	w.flush()
	w.show(post, chat.Todo)
	equal(t, "tags", w.Tags(post), []string{"todo"})
	equal(t, "warnings", w.sink.Record().Warnings, nil)
}

func TestLongArchivedPostIsReportedUnlessAShowOvertakesIt(t *testing.T) {
	w := newWorld(t)
	retagged, shown := w.Post(w.dev, w.Owner, "Old", "old", "done"), w.Post(w.dev, w.Owner, "Old", "old", "review")
	w.Archive(retagged)
	w.Archive(shown)
	w.start()
	w.sink.Break() // so that reports wait behind a message
	w.Say(w.main, w.Owner, "first in line")
	w.SetTags(retagged, "todo")
	w.send(shown, "this reopens it")
	w.Press(w.button(), w.Owner, "Ping").Await("ran") // by when the adapter has seen the reopening
	w.show(shown, chat.Done)
	w.sink.Mend()
	r := w.flush()
	equal(t, "the retagged one", reported(r, retagged), [][]chat.Status{{chat.Todo}})
	equal(t, "the shown one", reported(r, shown), nil)
}

func (w *world) button() discordtest.Message {
	out := w.outgoing(w.main, "a button")
	out.Buttons = []chat.Button{{Label: "Ping", Command: "ping"}}
	_, err := w.adapter.Send(w.t.Context(), out)
	w.must(err)
	return w.AwaitMessage(w.main, out.Text)
}
