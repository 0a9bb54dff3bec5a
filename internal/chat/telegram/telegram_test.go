package telegram_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/telegram"
	"justin/internal/chat/telegram/telegramtest"
	"justin/internal/chat/uplink"
	"justin/internal/test/loopback"
)

type object = telegramtest.Object

const owner chat.UserID = "1001"

var (
	account = chat.Account{Service: "telegram", ID: "default"}
	group   = chat.Address{Account: account, Chat: "-1001234567890"}
	topic   = chat.Address{Account: account, Chat: group.Chat, Thread: "77"}
)

func connect(url, token string) *telegram.Adapter {
	return telegram.New(uplink.Config{Account: account, URL: url, Client: loopback.Client()}, token)
}

func start(t *testing.T, layout chat.Layout) (*telegramtest.Server, *telegram.Adapter, *chattest.Sink) {
	server, sink := telegramtest.New(t), &chattest.Sink{Wants: layout}
	adapter := connect(server.URL, telegramtest.Token)
	chattest.Start(t, adapter, sink)
	return server, adapter, sink
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Harness {
		server := telegramtest.New(t)
		push := func(kind, format string, args ...any) {
			server.Push(kind, server.Message(topic, owner, chattest.Fields(t, fmt.Sprintf(format, args...))))
		}
		return chattest.Harness{
			Struck: func() {
				push("message", `{"text": "👋 Monday Tuesday", "entities": [{"type": "strikethrough", "offset": 3, "length": 6}]}`)
			},
			Forward: func() {
				push("message", `{"text": "Disk full", "forward_origin": {"type": "user", "date": %d, "sender_user": {"id": 7, "first_name": "Ann"}},
					"reply_markup": {"inline_keyboard": [[{"text": "Log", "url": "https://x.test/log"}]]}}`, chattest.ForwardedAt)
			},
			ForwardTells: " from Ann, written Fri 2 Jan 2026 15:04 UTC",
			Edit: func(id chat.MessageID, text string) {
				push("edited_message", `{"message_id": %s, "text": %q}`, id, text)
			},
			Unfurl: func(id chat.MessageID, text string) {
				push("edited_message", `{"message_id": %s, "text": %q, "link_preview_options": {"url": "https://x.test/"}}`, id, text)
			},
			Vote: func(id chat.MessageID) {
				push("message", `{"checklist_tasks_done": {"marked_as_done_task_ids": [9],
					"checklist_message": {"message_id": %s, "checklist": {"tasks": [{"id": 4, "text": "Soup"}, {"id": 9, "text": "Rice"}]}}}}`, id)
			},
			New:      func() chat.Adapter { return connect(server.URL, telegramtest.Token) },
			Stranger: func() chat.Adapter { return connect(server.URL, "1:revoked") },
			Secrets:  []string{telegramtest.Token, "1:revoked"},
			Layout:   chat.Layout{Commands: []chat.CommandSpec{{Name: "mindset add", Help: "Add a mindset"}}},
			At:       topic, Person: owner, Redelivers: true,
			Sent: server.Sent, Fail: server.Fail, Drop: server.Drop,
			Say:     func(text string) { server.Say(topic, owner, text) },
			Attach:  func(text string, file chat.File) { server.Attach(topic, owner, text, file) },
			Press:   func(b chat.Button) { server.Press(topic, owner, b) },
			Content: chattest.Sending(t, func(fields map[string]any) { server.Push("message", server.Message(topic, owner, fields)) }, content),
			Novel:   func() { server.Push("message", server.Message(topic, owner, object{"hologram": object{"id": 1}})) },
			ReplyToFile: func(text string, file chat.File) {
				server.Push("message", server.Message(topic, owner, object{"text": text, "reply_to_message": server.Attach(topic, owner, "", file)}))
			},
			Noise: func() {
				server.Push("message", server.Message(topic, "5", object{"text": "a bot", "from": object{"id": 5, "is_bot": true}}))
				server.Push("message", server.Message(topic, "777000", object{"text": "a channel", "sender_chat": object{"id": -1009}}))
				server.Push("message", server.Message(topic, owner, object{"new_chat_title": "a notice"}))
				for _, notice := range []string{"pinned_message", "forum_topic_closed", "video_chat_started", "left_chat_member", "checklist_tasks_done"} {
					server.Push("message", server.Message(topic, owner, object{notice: object{}}))
				}
				server.Say(topic, owner, "/status@another_bot")
			},
			Pings: "@someone **@else_too** [look](tg://user?id=5) <a href=\"tg://user?id=6\">here</a>",
		}
	})
}

func TestTheBotsNameBecomesAMention(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	for typed, want := range map[string]string{"/approve@Justin_Bot 3 once": "/approve 3 once", "👋 hi @justin_bot": "👋 hi", "@justin_bot": "@justin_bot"} {
		server.Say(topic, owner, typed)
		if !sink.AwaitMessage(t, want).Mentioned {
			t.Errorf("%q is no mention", typed)
		}
	}
	server.Say(topic, owner, "ask @justin_bot_two")
	if m := sink.AwaitMessage(t, "ask @justin_bot_two"); m.Mentioned || m.Quote != "" || m.Place.Title != "A topic" {
		t.Errorf("an ordinary message in a topic came as %+v", m)
	}
}

func TestRepliesForwardsAndEdits(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	reply := server.Message(group, owner, object{"text": "why?", "message_thread_id": 9, "reply_to_message": object{"text": "No.", "from": object{"id": telegramtest.BotID}}})
	server.Push("message", reply)
	if m := sink.AwaitMessage(t, "why?"); !m.Mentioned || m.Quote != "No." || m.Quoted != "" || m.Place.Address != group {
		t.Errorf("a reply outside topics came as %+v", m)
	}
	server.Push("message", server.Message(group, owner, object{"text": "/approve 3 once", "forward_origin": object{"type": "not invented yet"}}))
	if m := sink.AwaitMessage(t, ""); m.Quote != "(forwarded message)\n/approve 3 once" {
		t.Errorf("a forward came as %+v", m)
	}
	server.Push("edited_message", server.Message(group, owner, object{"text": "why not?", "message_id": reply["message_id"]}))
	r := sink.Await(t, "the edit", func(r chattest.Record) bool { return r.Edited != nil })
	if r.Edited[0].ID != r.Messages[0].ID || r.Edited[0].Text != "why not?" {
		t.Errorf("the edit came as %+v", r.Edited)
	}
}

func TestALongBacklogIsStoredBeforeGoingOnline(t *testing.T) {
	server, sink := telegramtest.New(t), new(chattest.Sink)
	var want []string
	for i := range 250 {
		want = append(want, strconv.Itoa(i))
		server.Say(topic, owner, want[i])
	}
	chattest.Start(t, connect(server.URL, telegramtest.Token), sink)
	if got := sink.Record().Texts(); !slices.Equal(got, want) {
		t.Errorf("heard %q", got)
	}
}

func TestReferences(t *testing.T) {
	server, adapter, sink := start(t, chat.Layout{
		People:   []chat.UserID{owner},
		Channels: []chat.Want{{Ref: "ops"}, {Ref: "-1001234567890:topic:77"}, {Ref: "123456789012345678"}, {Ref: "dev-forum", Bound: true}},
	})
	server.Say(topic, owner, "hello")
	sink.AwaitMessage(t, "hello")
	arranged := sink.Record().Arranged
	if found := arranged[len(arranged)-1].Channels; len(found) != 2 || found["ops"].Address != group || found["-1001234567890:topic:77"].Address != topic {
		t.Errorf("found %+v", found)
	}
	if link := adapter.Link(topic); link != "https://t.me/c/1234567890/77" {
		t.Errorf("the link is %s", link)
	}
}

func TestTextTooLongForACaptionFollowsItsFile(t *testing.T) {
	server, adapter, _ := start(t, chat.Layout{})
	out := chat.Outgoing{Key: "k", To: topic, Text: strings.Repeat("long ", 400), File: &chat.File{Name: "a.txt", Data: []byte("a")}}
	if _, err := adapter.Send(t.Context(), out); err != nil {
		t.Fatal(err)
	}
	if sent := server.Sent(); len(sent) != 2 || sent[0].File == nil || sent[1].Text != out.Text {
		t.Errorf("sent %+v", sent)
	}
}

func TestAWebhookIsNamedAsTheObstacle(t *testing.T) {
	server := telegramtest.New(t)
	server.SetWebhook("https://example.com/hook")
	err := connect(server.URL, telegramtest.Token).Run(t.Context(), new(chattest.Sink))
	if !errors.Is(err, chat.ErrRefused) || !strings.Contains(err.Error(), "deleteWebhook") {
		t.Errorf("Run = %v", err)
	}
}

func TestAStickerAPlaceAndAContactAreMessages(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	for want, fields := range map[string]object{
		"(sticker 👍)":                            {"sticker": object{"emoji": "👍"}},
		"(location 51.5, -0.12)\n(venue Museum)": {"location": object{"latitude": 51.5, "longitude": -0.12}, "venue": object{"title": "Museum"}},
		"(contact Ann, +15550102)":               {"contact": object{"first_name": "Ann", "phone_number": "+15550102"}},
	} {
		server.Push("message", server.Message(group, owner, fields))
		sink.AwaitMessage(t, want)
	}
}
