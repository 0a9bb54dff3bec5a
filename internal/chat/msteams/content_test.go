package msteams_test

import (
	"fmt"
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
	"justin/internal/chat/msteams/msteamstest"
)

func withHTML(text, source string) string {
	return fmt.Sprintf(`{"text": %q, "recipient": {"name": "justin"}, "attachments": [{"contentType": "text/html", "content": %q}]}`, text, source)
}

var content = map[string]string{
	"Read [The plan](https://x.test/plan)": withHTML("Read The plan", `<p>Read <a href="https://x.test/plan">The plan</a></p>`),
	"| Tea":                                withHTML("Item Cost Tea 3", `<table><tr><td>Item</td><td>Cost</td></tr><tr><td>Tea</td><td>3</td></tr></table>`),
	"Disk full, Host, db1": `{"attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": {"type": "AdaptiveCard", "body": [
		{"type": "TextBlock", "text": "Disk full"}, {"type": "FactSet", "facts": [{"title": "Host", "value": "db1"}]}]}}]}`,
	"(attachment plan.docx, which you cannot read)": `{"text": "See", "attachments": [{"contentType": "reference", "name": "plan.docx"}]}`,
}

func TestHTMLRunsNoForwardAndBreaksNoCommand(t *testing.T) {
	server, _, sink := start(t)
	for _, c := range []struct{ text, source, want, quote string }{
		{"/stop", `<blockquote itemtype="http://schema.skype.com/Forward"><p>/stop</p></blockquote>`, "", "(forwarded message)\n/stop"},
		{"/ask https://x.test", `/ask <a href="https://x.test">https://x.test</a>`, "/ask https://x.test", ""},
		{"a", `<blockquote itemtype="http://schema.skype.com/Reply">unheard</blockquote><p><span>justin</span> <a href="https://x.test">a</a></p>`, "[a](https://x.test)", ""},
	} {
		server.Push(server.Activity(thread, owner, chattest.Fields(t, withHTML(c.text, c.source))))
		all := sink.Record().Messages
		if m := all[len(all)-1]; m.Text != c.want || m.Quote != c.quote {
			t.Errorf("%s came as %q, quoting %q", c.source, m.Text, m.Quote)
		}
	}
}

func TestAChannelIsKnownByName(t *testing.T) {
	server := msteamstest.New(t)
	sink := &chattest.Sink{Wants: chat.Layout{People: []chat.UserID{owner}, Channels: []chat.Want{{Ref: "ops"}}}}
	chattest.Start(t, connect(server, msteamstest.AppPassword), sink)
	server.Push(server.Activity(thread, owner, object{"text": "hello", "channelData": object{"team": object{"id": "19:team@thread.tacv2"}}}))
	if all := sink.Record().Arranged; all[len(all)-1].Channels["ops"].Chat != thread.Chat {
		t.Errorf("found %+v", all)
	}
}

func TestARefusalIsExplainedOnceUntilAPostIsAdmitted(t *testing.T) {
	server, _, sink := start(t)
	for range 3 {
		server.PushWith(server.Token(msteamstest.TeamsKey, object{"aud": "other"}), server.Activity(dm, owner, nil))
		server.Push(server.Activity(dm, owner, object{"conversation": object{"id": dm.Chat, "tenantId": "elsewhere"}}))
	}
	server.Say(dm, owner, "hello")
	server.Push(server.Activity(dm, owner, object{"from": 1}))
	all := sink.Record().Arranged
	if len(all) != 4 || all[3].Problems != nil {
		t.Fatalf("reported %+v", all)
	}
	token, tenant := all[1].Problems[0], all[2].Problems[0]
	if !strings.Contains(token.Fix, "MSTEAMS_APP_ID") || !strings.Contains(tenant.Problem, "elsewhere") || !strings.Contains(tenant.Fix, "MSTEAMS_TENANT_ID") {
		t.Errorf("reported %+v and %+v", token, tenant)
	}
}
