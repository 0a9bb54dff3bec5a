package msteams_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/msteams"
	"justin/internal/chat/msteams/msteamstest"
	"justin/internal/chat/uplink"
	"justin/internal/test/loopback"
)

type object = msteamstest.Object

const owner chat.UserID = "00000000-0000-4000-8000-000000000001"

var (
	account = chat.Account{Service: "msteams", ID: "default"}
	thread  = chat.Address{Account: account, Chat: msteamstest.Channel, Thread: "1600000000000"}
	dm      = chat.Address{Account: account, Chat: msteamstest.DM(owner)}
)

func connect(server *msteamstest.Server, password string) *msteams.Adapter {
	return connectWith(server, msteams.Config{AppPassword: password})
}

func connectWith(server *msteamstest.Server, config msteams.Config) *msteams.Adapter {
	config.AppID, config.TenantID, config.Listen = msteamstest.AppID, msteamstest.TenantID, server.Listen
	return msteams.New(uplink.Config{Account: account, URL: server.URL, Client: loopback.Client()}, config)
}

func start(t *testing.T) (*msteamstest.Server, *msteams.Adapter, *chattest.Sink) {
	server, sink := msteamstest.New(t), new(chattest.Sink)
	adapter := connect(server, msteamstest.AppPassword)
	chattest.Start(t, adapter, sink)
	return server, adapter, sink
}

func TestContract(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Harness {
		server := msteamstest.New(t)
		sayHTML := func(text, source string) {
			server.Push(server.Activity(thread, owner, chattest.Fields(t, withHTML(text, source))))
		}
		return chattest.Harness{
			Struck: func() { sayHTML("👋 Monday Tuesday", "<p>👋 <s>Monday</s> Tuesday</p>") },
			Forward: func() {
				sayHTML("Disk full Log", `<blockquote itemtype="http://schema.skype.com/Forward">Disk full <a href="https://x.test/log">Log</a></blockquote>`)
			},
			Edit: func(id chat.MessageID, text string) {
				server.Push(server.Activity(thread, owner, object{"id": id, "type": "messageUpdate", "text": text, "channelData": object{"eventType": "editMessage"}}))
			},
			New:      func() chat.Adapter { return connect(server, msteamstest.AppPassword) },
			Stranger: func() chat.Adapter { return connect(server, "an-expired-secret") },
			Secrets:  []string{msteamstest.AppPassword, msteamstest.AccessToken, "an-expired-secret"},
			At:       thread, Person: owner,
			Sent: server.Sent, Fail: server.Fail, Drop: server.Drop,
			Say:     func(text string) { server.Say(thread, owner, text) },
			Attach:  func(text string, file chat.File) { server.Attach(thread, owner, text, file) },
			Press:   func(b chat.Button) { server.Press(thread, owner, b) },
			Content: chattest.Sending(t, func(fields map[string]any) { server.Push(server.Activity(thread, owner, fields)) }, content),
			Novel: func() {
				server.Push(server.Activity(thread, owner, object{"attachments": []object{{"contentType": "hologram"}}}))
			},
			Noise: func() {
				server.Push(server.Activity(thread, owner, object{"text": "a bot", "from": object{"id": "28:other"}}))
				server.Push(server.Activity(thread, owner, object{"type": "conversationUpdate", "text": "a notice"}))
			},
			Pings: "<at>Everyone</at> @channel",
		}
	})
}

// elsewhere is a server that nothing should ever call.
func elsewhere(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the adapter called another host: %s", r.URL)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestOnlyTeamsInThisTenantIsBelieved(t *testing.T) {
	server, adapter, sink := start(t)
	token := func(claims object) string { return server.Token(msteamstest.TeamsKey, claims) }
	sound := token(nil)
	for name, c := range map[string]struct {
		token  string
		fields object
		want   int
	}{
		"no token":            {"", nil, 401},
		"a wrong signature":   {sound[:len(sound)-8] + "AAAAAAAA", nil, 401},
		"an unknown key":      {server.Token("unknown", nil), nil, 401},
		"an unendorsed key":   {server.Token(msteamstest.WebChatKey, nil), nil, 401},
		"another issuer":      {token(object{"iss": "https://example.com"}), nil, 401},
		"another bot":         {token(object{"aud": "other"}), nil, 401},
		"an expired token":    {token(object{"exp": time.Now().Add(-time.Hour).Unix()}), nil, 401},
		"no expiry":           {token(object{"exp": nil}), nil, 401},
		"no service URL":      {token(object{"serviceurl": ""}), object{"serviceUrl": ""}, 401},
		"another service URL": {sound, object{"serviceUrl": elsewhere(t)}, 401},
		"another tenant":      {sound, object{"conversation": object{"id": dm.Chat, "tenantId": "other"}}, 403},
		"no tenant":           {sound, object{"conversation": object{"id": dm.Chat}}, 403},
		"Web Chat":            {sound, object{"channelId": "webchat"}, 403},
		"a malformed body":    {sound, object{"from": 1}, 400},
		"a huge body":         {sound, object{"summary": strings.Repeat("x", 1<<20)}, 413},
	} {
		activity := server.Activity(dm, owner, c.fields)
		activity["text"] = name
		if got := server.PushWith(c.token, activity); got != c.want {
			t.Errorf("%s: status %d, want %d", name, got, c.want)
		}
	}
	if r := sink.Record(); len(r.Messages)+len(r.Marks) > 0 {
		t.Errorf("the sink has %+v", r)
	}
	_, err := adapter.Send(t.Context(), chat.Outgoing{To: dm, Text: "hello"})
	if outcome, _ := chat.Classify(err); outcome != chat.Later {
		t.Errorf("with no verified service URL, Send = %v", err)
	}
}

func TestWhatIsNotStoredIsNotAcknowledged(t *testing.T) {
	server, _, sink := start(t)
	server.Say(thread, owner, "hello")
	sink.Break()
	if status := server.Say(thread, owner, "keep this"); status != http.StatusServiceUnavailable {
		t.Errorf("status %d", status)
	}
}

func TestMentionsEditsAndDeletions(t *testing.T) {
	server, _, sink := start(t)
	server.Push(server.Activity(thread, owner, object{"id": thread.Thread, "text": "<at>justin</at>&nbsp;/ask <at>Ann</at>\n", "entities": []object{
		{"type": "mention", "text": "<at>justin</at>", "mentioned": object{"id": "28:" + msteamstest.AppID}},
		{"type": "mention", "text": "<at>Ann</at>", "mentioned": object{"id": "29:ann"}},
	}}))
	m := sink.AwaitMessage(t, "/ask @Ann")
	server.Push(server.Activity(thread, owner, object{"id": m.ID, "type": "messageUpdate", "text": "changed", "channelData": object{"eventType": "editMessage"}}))
	server.Push(server.Activity(thread, owner, object{"id": m.ID, "type": "messageDelete"}))
	if r := sink.Record(); !m.Mentioned || !m.Opens || r.Edited[0].Text != "changed" || r.Deleted[0] != m.ID {
		t.Errorf("the sink has %+v", r)
	}
}

func TestAFileInADMCanBeFetchedAfterARestart(t *testing.T) {
	server, _, sink := start(t)
	server.Attach(dm, owner, "read this", chat.File{Name: "notes.txt", Data: []byte("notes")})
	attached := sink.AwaitMessage(t, "read this").Files[0]
	restarted := connect(server, msteamstest.AppPassword)
	chattest.Start(t, restarted, new(chattest.Sink))
	server.Say(dm, owner, "well?")
	body, err := restarted.Download(t.Context(), attached)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if data, _ := io.ReadAll(body); string(data) != "notes" {
		t.Errorf("downloaded %q", data)
	}
}

func TestLinksToOtherHostsAreNotFollowed(t *testing.T) {
	server, adapter, sink := start(t)
	other := elsewhere(t)
	server.Push(server.Activity(dm, owner, object{"text": "look", "attachments": []object{
		{"contentType": "image/png", "contentUrl": other},
		{"contentType": "application/vnd.microsoft.teams.file.download.info", "content": object{"downloadUrl": other}},
	}}))
	for _, attached := range append(sink.AwaitMessage(t, "look").Files, chat.Attachment{Ref: other}) {
		if _, err := adapter.Download(t.Context(), attached); err == nil {
			t.Errorf("downloaded %+v", attached)
		}
	}
}

func TestADocumentGoesOnlyToThePersonWhoAcceptsItInTheirDM(t *testing.T) {
	server, adapter, _ := start(t)
	server.Say(dm, owner, "the report, please")
	out := chat.Outgoing{Key: "k", To: thread, Text: "here", File: &chat.File{Name: "report.txt", Data: []byte("report")}}
	if _, err := adapter.Send(t.Context(), out); err == nil || !strings.Contains(err.Error(), "in a DM") {
		t.Errorf("in a channel, Send = %v", err)
	}
	out.To = dm
	if _, err := adapter.Send(t.Context(), out); err != nil {
		t.Fatal(err)
	}
	accept := server.Sent()[0].Buttons[0]
	server.Press(chat.Address{Chat: msteamstest.DM("other")}, "other", accept)
	server.Press(dm, owner, accept)
	if sent := server.Sent(); len(sent) != 3 || sent[1].File != nil || sent[2].File == nil || string(sent[2].File.Data) != "report" {
		t.Errorf("sent %+v", sent)
	}
}

func TestTopLevelStyleLeavesThreads(t *testing.T) {
	server, sink := msteamstest.New(t), new(chattest.Sink)
	chattest.Start(t, connectWith(server, msteams.Config{AppPassword: msteamstest.AppPassword, TopLevel: true}), sink)
	server.Say(thread, owner, "hello")
	if at := sink.AwaitMessage(t, "hello").Place; at.Chat != thread.Chat || at.Thread != "" {
		t.Errorf("heard at %+v", at)
	}
}

func TestADecidedApprovalLosesItsButtons(t *testing.T) {
	server, adapter, _ := start(t)
	server.Say(thread, owner, "hello")
	out := chat.Outgoing{Key: "k", To: thread, Text: "May I?", Buttons: []chat.Button{{Label: "Deny", Command: "deny 1"}}}
	id, err := adapter.Send(t.Context(), out)
	if err != nil {
		t.Fatal(err)
	}
	out.Text, out.Buttons = "May I? Denied.", nil
	if err := adapter.Edit(t.Context(), id, out); err != nil {
		t.Fatal(err)
	}
	if sent := server.Sent(); len(sent) != 1 || sent[0].Text != out.Text || sent[0].Buttons != nil {
		t.Errorf("Teams shows %+v", sent)
	}
}

func TestAReplyCarriesItsQuoteAndWhoWroteThat(t *testing.T) {
	server, _, sink := start(t)
	for writer, want := range map[string]chat.UserID{"28:" + msteamstest.AppID: "", "29:" + string(owner): owner, "29:ann": "ann"} {
		server.Push(server.Activity(thread, owner, object{"text": `<quoted messageId="1"/> about ` + writer, "entities": []object{
			{"type": "quotedReply", "quotedReply": object{"messageId": "1", "senderId": writer, "preview": "Ship it"}},
		}}))
		if m := sink.AwaitMessage(t, "about "+writer); m.Text != "about "+writer || m.Quote != "Ship it" || m.Quoted != want || m.Mentioned != (want == "") {
			t.Errorf("heard %+v", m)
		}
	}
}
