package discord_test

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/discord"
	"justin/internal/chat/discord/discordtest"
	"justin/internal/chat/uplink"
	"justin/internal/test/loopback"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

const (
	sendRoute = "POST /channels/*/messages"
	postRoute = "POST /channels/*/threads"
	editRoute = "PATCH /channels/*"
)

var account = chat.Account{Service: "discord", ID: "default"}

// world is a server with #justin and the forum #dev, both bound.
type world struct {
	*discordtest.Server
	t         testing.TB
	main, dev string
	adapter   *discord.Adapter
	sink      *chattest.Sink
	stop      func()
}

func bound(refs ...string) (layout chat.Layout) {
	for _, ref := range refs {
		layout.Channels = append(layout.Channels, chat.Want{Ref: ref, Bound: true})
	}
	return layout
}

func emptyWorld(t testing.TB, refs ...string) *world {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	return &world{Server: discordtest.New(t), t: t, sink: &chattest.Sink{Wants: bound(refs...)}}
}

func newWorld(t testing.TB) *world {
	w := emptyWorld(t, "justin", "dev-forum")
	w.main = w.AddChannel("justin")
	w.dev = w.AddForum("dev", "todo", "in progress", "review", "blocked", "done", "cancelled", "bug")
	return w
}

func adapterFor(s *discordtest.Server, token string, guilds ...chat.SpaceID) *discord.Adapter {
	return discord.New(uplink.Config{Account: account, URL: s.URL, Client: loopback.Client(), Dial: loopback.Dial}, token, guilds)
}

func (w *world) start() *world {
	w.t.Helper()
	w.adapter = adapterFor(w.Server, w.Bot.Token)
	w.stop = chattest.Start(w.t, w.adapter, w.sink)
	return w
}

// restart keeps only the marks, and does meanwhile while nothing runs.
func (w *world) restart(meanwhile func()) {
	w.t.Helper()
	w.stop()
	meanwhile()
	w.sink = w.sink.Restarted()
	w.start()
}

// launch runs the adapter without waiting for it to be online.
func (w *world) launch(sink chat.Sink) <-chan error {
	w.adapter = adapterFor(w.Server, w.Bot.Token)
	ended := make(chan error, 1)
	go func() { ended <- w.adapter.Run(w.t.Context(), sink) }()
	return ended
}

// run is start for a sink that wraps the world's.
func (w *world) run(sink chat.Sink) <-chan error {
	w.t.Helper()
	ended := w.launch(sink)
	w.await("online", func(r chattest.Record) bool { return r.Online })
	return ended
}

func (w *world) await(what string, done func(chattest.Record) bool) chattest.Record {
	w.t.Helper()
	return w.sink.Await(w.t, what, done)
}

func (w *world) awaitReconnect() chattest.Record {
	w.t.Helper()
	return w.await("offline, then online", func(r chattest.Record) bool { return r.Online && len(r.Offline) > 0 })
}

// flush returns the record once every event so far has been dealt with.
func (w *world) flush() chattest.Record {
	w.t.Helper()
	text := "flush " + rand.Text()
	w.Say(w.DM(w.Owner, w.Bot), w.Owner, text)
	w.sink.AwaitMessage(w.t, text)
	r := w.sink.Record()
	r.Messages = slices.DeleteFunc(slices.Clone(r.Messages), func(m chat.Message) bool { return strings.HasPrefix(m.Text, "flush ") })
	return r
}

func (w *world) at(channel string) chat.Address {
	if c := w.Channel(channel); c.Parent != "" {
		return chat.Address{Account: account, Chat: chat.ChatID(c.Parent), Thread: chat.ThreadID(channel)}
	}
	return chat.Address{Account: account, Chat: chat.ChatID(channel)}
}

func (w *world) outgoing(channel, text string) chat.Outgoing {
	return chat.Outgoing{Key: rand.Text(), To: w.at(channel), Text: text}
}

func (w *world) send(channel, text string) chat.MessageID {
	w.t.Helper()
	id, err := w.adapter.Send(w.t.Context(), w.outgoing(channel, text))
	w.must(err)
	return id
}

func (w *world) show(post string, statuses ...chat.Status) {
	w.t.Helper()
	for _, status := range statuses {
		w.must(w.adapter.Show(w.t.Context(), w.at(post), chat.Look{Status: status}))
	}
}

// post opens a person's post, and returns once the adapter has heard it.
func (w *world) post(tags ...string) string {
	w.t.Helper()
	text := "please " + rand.Text()
	post := w.Post(w.dev, w.Owner, "Fix login", text, tags...)
	w.sink.AwaitMessage(w.t, text)
	return post
}

func (w *world) ticket(in string, number int64) chat.NewPost {
	return chat.NewPost{Key: rand.Text(), In: w.at(in), Ticket: number, Title: "Build the blog", Text: "The brief.", Status: chat.Todo, Follow: chat.UserID(w.Owner.ID)}
}

// requests returns the routes that were called while during ran.
func (w *world) requests(during func()) []string {
	before := len(w.Requests())
	during()
	var routes []string
	for _, r := range w.Requests()[before:] {
		routes = append(routes, r.Route)
	}
	return routes
}

func (w *world) count(status int) (n int) {
	for _, r := range w.Requests() {
		if r.Status == status {
			n++
		}
	}
	return n
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) fails(err error, want chat.Outcome, saying string) {
	w.t.Helper()
	if got, _ := chat.Classify(err); err == nil || got != want || !strings.Contains(err.Error(), saying) {
		w.t.Errorf("got %v with outcome %d, want outcome %d saying %q", err, got, want, saying)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// reported lists the statuses of each report about a post.
func reported(r chattest.Record, post string) (all [][]chat.Status) {
	for _, p := range r.Posts {
		if string(p.Thread) == post {
			all = append(all, p.Statuses)
		}
	}
	return all
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Harness {
		w := &world{Server: discordtest.New(t), t: t}
		thread := w.Post(w.AddForum("dev"), w.AddBot("other"), "A post", "by a bot")
		stranger := w.AddUser("stranger")
		return chattest.Harness{
			Struck: func() { w.Say(thread, w.Owner, "👋 ~~Monday~~ Tuesday") },
			Forward: func() {
				w.Write(discordtest.Message{Channel: thread, Author: w.Owner, Fields: chattest.Fields(t, `{"message_snapshots": [{"message": {
					"content": "Disk full", "timestamp": "2026-01-02T15:04:00.123000+00:00",
					"components": [{"type": 1, "components": [{"type": 2, "label": "Log", "url": "https://x.test/log"}]}]}}]}`)})
			},
			ForwardTells: ", written Fri 2 Jan 2026 15:04 UTC",
			Edit:         func(id chat.MessageID, text string) { w.Edit(thread, string(id), text) },
			Unfurl:       func(id chat.MessageID, _ string) { w.Unfurl(thread, string(id)) },
			Vote:         func(id chat.MessageID) { w.Vote(thread, string(id), w.Owner, 2) },
			New:          func() chat.Adapter { return adapterFor(w.Server, w.Bot.Token) },
			Stranger:     func() chat.Adapter { return adapterFor(w.Server, "a-wrong-token") },
			Say:          func(text string) { w.Say(thread, w.Owner, text) },
			Attach:       func(text string, f chat.File) { w.Say(thread, w.Owner, text, discordtest.File(f)) },
			Press: func(b chat.Button) {
				said := w.Said(thread, "")
				w.Press(said[len(said)-1], w.Owner, b.Label)
			},
			Content: chattest.Sending(t, func(fields map[string]any) {
				w.Write(discordtest.Message{Channel: thread, Author: w.Owner, Fields: fields})
			}, content),
			Novel: func() {
				w.Write(discordtest.Message{Channel: thread, Author: w.Owner, Fields: map[string]any{"hologram": 1}})
			},
			ReplyToFile: func(text string, f chat.File) {
				w.Write(discordtest.Message{Channel: thread, Author: w.Owner, Text: text, RepliesTo: w.Say(thread, w.Owner, "", discordtest.File(f))})
			},
			Noise: func() {
				w.Say(thread, w.AddBot("noisy"), "a bot")
				w.Write(discordtest.Message{Channel: thread, Author: stranger, Text: "a webhook", Webhook: true})
				w.Write(discordtest.Message{Channel: thread, Author: w.Owner, Text: "a new title", Type: 4})
			},
			Fail: func(how chat.Outcome) {
				fault := map[chat.Outcome]discordtest.Fault{
					chat.Unknown:   {Status: http.StatusBadGateway, Applied: true},
					chat.Later:     {Status: http.StatusTooManyRequests},
					chat.Gone:      {Status: http.StatusNotFound, Code: 10003},
					chat.Permanent: {Status: http.StatusForbidden, Code: 50013},
				}[how]
				fault.Route, fault.Times = sendRoute, 1
				w.Inject(fault)
			},
			Sent:   w.sent,
			Drop:   w.Drop,
			Person: chat.UserID(w.Owner.ID), At: w.at(thread), Layout: bound("dev-forum"),
			Secrets: []string{w.Bot.Token, "a-wrong-token"}, Redelivers: true,
			Pings: "@everyone @here <@&1234> <@" + stranger.ID + ">",
		}
	})
}

func (w *world) sent() (all []chattest.Sent) {
	for _, c := range append(w.Threads(w.AwaitChannel("dev")), w.Channel(w.DM(w.Owner, w.Bot))) {
		for _, m := range c.Messages {
			sent := chattest.Sent{ID: chat.MessageID(m.ID), To: w.at(c.ID), Text: m.Text, Fetched: m.Fetched}
			for _, who := range m.Pings {
				sent.Pings = append(sent.Pings, chat.UserID(who))
			}
			for _, b := range m.Buttons {
				sent.Buttons = append(sent.Buttons, chat.Button{Label: b.Label, Command: b.Command})
			}
			for _, f := range m.Files {
				sent.File = new(chat.File(f))
			}
			if m.Author == w.Bot {
				all = append(all, sent)
			}
		}
	}
	return all
}
