package signal_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/signal"
	"justin/internal/chat/signal/signaltest"
	"justin/internal/chat/uplink"
	"justin/internal/test/loopback"
)

type object = signaltest.Object

// group has all that a careless reader would fold, decode or take for a number.
const group chat.ChatID = "+bC/dEf9GhIjKlMnOpQrStUvWxYz0123456789+/AbA="

var (
	account = chat.Account{Service: "signal", ID: "default"}
	owner   = signaltest.Person{Number: "+15550101", UUID: "0a1b2c3d-0000-4000-8000-000000000001"}
)

func connect(url, number string) *signal.Adapter {
	return signal.New(uplink.Config{Account: account, URL: url, Client: loopback.Client()}, number)
}

func start(t *testing.T, layout chat.Layout) (*signaltest.Server, *chattest.Sink) {
	server, sink := signaltest.New(t), &chattest.Sink{Wants: layout}
	chattest.Start(t, connect(server.URL, signaltest.Number), sink)
	return server, sink
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Harness {
		server := signaltest.New(t)
		revised := map[chat.MessageID]any{}
		sentAt := func(id chat.MessageID) json.Number {
			return json.Number(strings.TrimPrefix(string(id), owner.UUID+":"))
		}
		return chattest.Harness{
			Struck: func() {
				server.Push(owner, "dataMessage", server.Message(group, object{"message": "👋 Monday Tuesday",
					"textStyles": []object{{"style": "STRIKETHROUGH", "start": 3, "length": 6}, {"style": "BOLD", "start": 10, "length": 7}}}))
			},
			Edit: func(id chat.MessageID, text string) { // a later edit names the one before it
				edit := server.Message(group, object{"message": text})
				server.Push(owner, "editMessage", object{"targetSentTimestamp": cmp.Or[any](revised[id], sentAt(id)), "dataMessage": edit})
				revised[id] = edit["timestamp"]
			},
			Vote: func(id chat.MessageID) {
				server.Push(owner, "dataMessage", server.Message(group, object{
					"pollVote": object{"authorUuid": owner.UUID, "targetSentTimestamp": sentAt(id), "optionIndexes": []int{1}}}))
			},
			New:      func() chat.Adapter { return connect(server.URL, signaltest.Number) },
			Stranger: func() chat.Adapter { return connect(server.URL, "+15550199") },
			At:       chat.Address{Account: account, Chat: group}, Person: chat.UserID(owner.UUID),
			Layout: chat.Layout{People: []chat.UserID{chat.UserID(owner.UUID)}},
			Sent:   server.Sent, Fail: server.Fail, Drop: server.Drop,
			Say:         func(text string) { server.Say(group, owner, text) },
			Attach:      func(text string, file chat.File) { server.Attach(group, owner, text, file) },
			Content:     chattest.Sending(t, func(fields map[string]any) { server.Push(owner, "dataMessage", server.Message(group, fields)) }, content),
			Novel:       func() { server.Push(owner, "dataMessage", server.Message(group, object{"hologram": object{"id": 1}})) },
			ReplyToFile: func(text string, file chat.File) { server.ReplyToFile(group, owner, text, file) },
			Noise: func() {
				server.Push(owner, "receiptMessage", object{"isRead": true})
				server.Push(owner, "dataMessage", server.Message(group, object{"reaction": object{"emoji": "👍"}}))
				server.Say(group, signaltest.Person{Number: signaltest.Number}, "an echo")
			},
			Pings: "@+15550102 \uFFFC",
		}
	})
}

func TestAPersonGoesByTheIDThatListsThem(t *testing.T) {
	hidden := signaltest.Person{UUID: "0a1b2c3d-0000-4000-8000-00000000000f"}
	stranger := signaltest.Person{Number: "+15550109", UUID: "0a1b2c3d-0000-4000-8000-000000000009"}
	server, sink := start(t, chat.Layout{People: []chat.UserID{"+15550101", "0A1B2C3D-0000-4000-8000-00000000000F"}})
	for who, want := range map[signaltest.Person]string{owner: owner.Number, hidden: "0A1B2C3D-0000-4000-8000-00000000000F", stranger: stranger.UUID} {
		server.Say("", who, who.UUID)
		if m := sink.AwaitMessage(t, who.UUID); string(m.Sender.ID) != want || string(m.Place.Chat) != want || m.Place.Kind != chat.Direct {
			t.Errorf("%+v came as %+v", who, m)
		}
	}
}

func TestWhatCannotBeStoredIsHeldUntilItCan(t *testing.T) {
	server, sink := start(t, chat.Layout{})
	sink.Break()
	server.Say(group, owner, "one")
	server.Say(group, owner, "two")
	sink.Await(t, "offline", func(r chattest.Record) bool { return !r.Online })
	sink.Mend()
	sink.AwaitMessage(t, "two")
	if r := sink.Record(); !slices.Equal(r.Texts(), []string{"one", "two"}) || !r.Online {
		t.Errorf("the sink has %+v", r)
	}
}

func TestMentionsEditsAndDeletions(t *testing.T) {
	server, sink := start(t, chat.Layout{Channels: []chat.Want{{Ref: "group:" + string(group)}, {Ref: "justin"}}})
	if found := sink.Record().Arranged[0].Channels; len(found) != 1 || found["group:"+string(group)].Chat != group {
		t.Errorf("found %+v", found)
	}
	first := server.Message(group, object{"message": "\uFFFC ask \uFFFC", "mentions": []object{
		{"number": "+15550102", "start": 6, "length": 1}, {"number": signaltest.Number, "start": 0, "length": 1},
	}})
	server.Push(owner, "dataMessage", first)
	m := sink.AwaitMessage(t, "ask @+15550102")
	server.Push(owner, "editMessage", object{"targetSentTimestamp": first["timestamp"], "dataMessage": server.Message(group, object{"message": "never mind"})})
	server.Push(owner, "dataMessage", server.Message(group, object{"remoteDelete": object{"timestamp": first["timestamp"]}}))
	r := sink.Await(t, "the deletion", func(r chattest.Record) bool { return r.Deleted != nil })
	if !m.Mentioned || r.Edited[0].ID != m.ID || r.Edited[0].Text != "never mind" || r.Deleted[0] != m.ID {
		t.Errorf("the sink has %+v", r)
	}
}
