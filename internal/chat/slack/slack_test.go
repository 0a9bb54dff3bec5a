package slack_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/slack"
	"justin/internal/chat/slack/slacktest"
	"justin/internal/chat/uplink"
	"justin/internal/test/loopback"
)

type object = slacktest.Object

const owner chat.UserID = "U00000OWN"

var (
	account = chat.Account{Service: "slack", ID: "default"}
	ops     = chat.Address{Account: account, Chat: slacktest.Channel}
)

func connect(url, botToken, appToken string) *slack.Adapter {
	return slack.New(uplink.Config{Account: account, URL: url, Client: loopback.Client(), Dial: loopback.Dial}, botToken, appToken)
}

// workspace has a thread from before the app was installed.
type workspace struct {
	*slacktest.Server
	thread chat.Address
}

func newWorkspace(t *testing.T) workspace {
	w := workspace{slacktest.New(t), ops}
	w.thread.Thread = chat.ThreadID(w.Say(ops, owner, "an old topic"))
	return w
}

func (w workspace) adapter() *slack.Adapter {
	return connect(w.URL, slacktest.BotToken, slacktest.AppToken)
}

func start(t *testing.T) (workspace, *slack.Adapter, *chattest.Sink) {
	w, sink := newWorkspace(t), &chattest.Sink{Wants: chat.Layout{Channels: []chat.Want{{Ref: "#Ops"}, {Ref: "C0123456789"}, {Ref: "dev-forum"}}}}
	adapter := w.adapter()
	chattest.Start(t, adapter, sink)
	return w, adapter, sink
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Harness {
		w := newWorkspace(t)
		change := func(id chat.MessageID, text string, attachments ...object) {
			w.Push("change", "events_api", object{"event": object{"type": "message", "subtype": "message_changed", "channel": ops.Chat, "message": object{
				"user": owner, "ts": id, "thread_ts": w.thread.Thread, "text": text, "edited": object{"user": owner}, "attachments": attachments}}})
		}
		return chattest.Harness{
			Struck: func() { w.Say(w.thread, owner, "👋 ~Monday~ Tuesday") },
			Forward: func() {
				w.Write(w.thread, chattest.Fields(t, `{"user": "U00000OWN", "attachments": [{"is_share": true, "author_name": "Ann", "ts": "1767366240.000100",
					"text": "Disk full", "message_blocks": [{"message": {"blocks": [{"type": "actions", "elements": [
						{"type": "button", "text": {"type": "plain_text", "text": "Log"}, "url": "https://x.test/log"}]}]}}]}]}`))
			},
			ForwardTells: " from Ann, written Fri 2 Jan 2026 15:04 UTC",
			Edit:         func(id chat.MessageID, text string) { change(id, text) },
			Unfurl: func(id chat.MessageID, text string) {
				change(id, text, object{"from_url": "https://x.test/", "title": "A page"})
			},
			New:      func() chat.Adapter { return w.adapter() },
			Stranger: func() chat.Adapter { return connect(w.URL, "xoxb-revoked", slacktest.AppToken) },
			Secrets:  []string{slacktest.BotToken, slacktest.AppToken, "xoxb-revoked"},
			At:       w.thread, Person: owner, Redelivers: true,
			Sent: w.Sent, Fail: w.Fail, Drop: w.Drop,
			Say:     func(text string) { w.Say(w.thread, owner, text) },
			Attach:  func(text string, file chat.File) { w.Attach(w.thread, owner, text, file) },
			Press:   func(b chat.Button) { w.Press(w.thread, owner, b) },
			Content: chattest.Sending(t, func(fields map[string]any) { fields["user"] = owner; w.Write(w.thread, fields) }, content),
			Novel:   func() { w.Write(w.thread, object{"user": owner, "blocks": []object{{"type": "hologram"}}}) },
			Noise: func() {
				w.Write(w.thread, object{"text": "a bot", "user": "U00000BOT", "bot_id": "B2"})
				w.Write(ops, object{"text": "has joined", "user": owner, "subtype": "channel_join"})
				w.Say(ops, "USLACKBOT", "a reminder")
				w.Push("other", "events_api", object{"event": object{"type": "channel_rename", "channel": object{"id": "C1"}}})
			},
			Pings: "<!channel> @here <@U00000002> `<!here>` [all](!everyone) [you](@U00000002)",
		}
	})
}

func TestAnEventIsNotAcknowledgedUnlessStored(t *testing.T) {
	w, _, sink := start(t)
	sink.Break()
	ts := w.Say(ops, owner, "keep this")
	sink.Await(t, "a second try", func(r chattest.Record) bool { return r.Refused > 1 })
	if w.Acknowledged(ts) {
		t.Error("it was acknowledged")
	}
	sink.Mend()
	sink.AwaitMessage(t, "keep this")
}

func TestCatchingUpReadsEveryPageThreadAndDM(t *testing.T) {
	w, sink := newWorkspace(t), new(chattest.Sink)
	chattest.Start(t, w.adapter(), sink)()
	var want []string
	for i := range 240 {
		want = append(want, strconv.Itoa(i))
		w.Say([]chat.Address{ops, w.thread}[i%2], owner, want[i])
	}
	w.Say(chat.Address{Chat: slacktest.DM(owner)}, owner, "in private")
	sink = sink.Restarted()
	chattest.Start(t, w.adapter(), sink)
	if r := sink.Record(); !slices.Equal(r.Texts(), append(want, "in private")) || r.Messages[1].Place.Address != w.thread || r.Messages[240].Place.Kind != chat.Direct {
		t.Errorf("heard %q", r.Texts())
	}
}

func TestARoutineRefreshIsNoOutage(t *testing.T) {
	w, _, sink := start(t)
	w.Push("", "disconnect", nil)
	// Like Slack, repeat an event until a socket acknowledges it.
	for ts := w.Say(ops, owner, "during"); !w.Acknowledged(ts) && len(sink.Record().Offline) == 0; time.Sleep(10 * time.Millisecond) {
		w.Push(ts, "events_api", object{"event": object{"type": "message", "ts": ts, "channel": ops.Chat, "user": owner, "text": "during"}})
	}
	if r := sink.Record(); len(r.Offline) > 0 || len(r.Messages) != 1 {
		t.Errorf("the sink has %+v", r)
	}
}

func TestMentionsLinksEditsAndDeletions(t *testing.T) {
	w, _, sink := start(t)
	ts := w.Write(ops, object{"user": owner, "text": "<@" + slacktest.BotUser + "> /see <http://example.com|example.com>, <https://example.com/?a&amp;b|this> in <#C1|ops>"})
	m := sink.AwaitMessage(t, "/see example.com, [this](https://example.com/?a&b) in #ops")
	now := object{"user": owner, "ts": ts, "text": "changed", "edited": object{"user": owner}}
	w.Write(ops, object{"subtype": "message_changed", "message": now})
	w.Write(ops, object{"subtype": "message_deleted", "deleted_ts": ts, "previous_message": now})
	r := sink.Await(t, "the deletion", func(r chattest.Record) bool { return r.Deleted != nil })
	if !m.Mentioned || m.Sender.Name != "Person" || r.Edited[0].ID != m.ID || r.Edited[0].Text != "changed" || r.Deleted[0] != m.ID {
		t.Errorf("the sink has %+v", r)
	}
}

func TestASlashCommandIsAnsweredPrivately(t *testing.T) {
	w, _, sink := start(t)
	w.Slash(ops.Chat, owner, "usage week")
	w.Answers.AwaitSent(t, "ran usage week")
	if got := sink.Record().Commands[0]; got.Place.Address != ops || got.Sender.ID != owner || len(w.Sent()) > 0 {
		t.Errorf("ran %+v, and posted %+v", got, w.Sent())
	}
}

func TestReferencesAndAThreadsPast(t *testing.T) {
	w, adapter, sink := start(t)
	if found := sink.Record().Arranged[0].Channels; len(found) != 2 || found["#Ops"].Address != ops || found["C0123456789"].Chat != "C0123456789" {
		t.Errorf("found %+v", found)
	}
	if _, err := adapter.Send(t.Context(), chat.Outgoing{To: w.thread, Text: "my answer"}); err != nil {
		t.Fatal(err)
	}
	w.Write(w.thread, object{"text": "a bot", "user": "U00000BOT", "bot_id": "B2"})
	past, err := adapter.Earlier(t.Context(), w.thread, chat.MessageID(w.Say(w.thread, owner, "now")))
	if err != nil || len(past) != 2 || !past[0].Opens || past[0].Text != "an old topic" || !past[1].Own {
		t.Errorf("Earlier = %+v, %v", past, err)
	}
}

func TestADoubtfulUploadIsFound(t *testing.T) {
	w, adapter, _ := start(t)
	out, doubt := chat.Outgoing{Key: "k", To: w.thread, File: &chat.File{Name: "a.txt", Data: []byte("a")}}, chat.Doubt{Since: time.Now()}
	w.Fail(chat.Unknown)
	if _, err := adapter.Send(t.Context(), out); err == nil {
		t.Fatal("the upload succeeded")
	}
	if id, err := adapter.Find(t.Context(), out, doubt); id == "" || err != nil {
		t.Errorf("Find = %q, %v", id, err)
	}
}

func TestAWrongAppTokenIsNamed(t *testing.T) {
	err := connect(newWorkspace(t).URL, slacktest.BotToken, "xapp-revoked").Run(t.Context(), new(chattest.Sink))
	if !errors.Is(err, chat.ErrRefused) || !strings.Contains(err.Error(), "app token") {
		t.Errorf("Run = %v", err)
	}
}
