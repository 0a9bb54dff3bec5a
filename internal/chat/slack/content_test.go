package slack_test

import (
	"testing"

	"justin/internal/chat/chattest"
)

var content = map[string]string{
	"Sum these\n| Item | Cost |\n| [Tea](https://x.test/) bags | 1200 |": `{"text": "Sum these", "attachments": [{"fallback": "[no preview available]", "blocks": [
		{"type": "table", "rows": [[{"type": "raw_text", "text": "Item"}, {"type": "raw_text", "text": "Cost"}], [
			{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [
				{"type": "link", "text": "Tea", "url": "https://x.test/"}, {"type": "text", "text": " bags"}]}]},
			{"type": "raw_number", "value": 1200}]]}]}]}`,
	"Above\n| a |  |": `{"text": "Above", "blocks": [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [{"type": "text", "text": "Above"}]}]},
		{"type": "table", "rows": [[{"type": "raw_text", "text": "a"}, null]]}]}`,
	"first\n(forwarded message)\nsecond":                           `{"attachments": [{"is_share": true, "text": "first"}, {"is_share": true, "fallback": "second"}]}`,
	"(file Plan https://x.test/doc)":                               `{"subtype": "file_share", "files": [{"name": "Plan", "is_external": true, "url_private": "https://x.test/doc"}]}`,
	"(file, which you cannot read)":                                `{"subtype": "file_share", "files": [{"id": "F1", "file_access": "check_file_info"}]}`,
	"Kept\n(lever, which you cannot":                               `{"text": "Kept", "blocks": [{"type": "actions", "elements": [{"type": "lever"}]}]}`,
	"a new subtype":                                                `{"subtype": "novel", "client_msg_id": "1", "text": "a new subtype"}`,
	"cp ~/a ~/b, `~x~`, a~b~c, ~~y~~ and ~~[z](https://x.test/)~~": "{\"text\": \"cp ~/a ~/b, `~x~`, a~b~c, ~~y~~ and ~<https://x.test/|z>~\"}",
	"| ~~9~~ |": `{"blocks": [{"type": "table", "rows": [[{"type": "text", "text": "9", "style": {"strike": true}}]]}]}`,
	"Alert\nhttps://x.test/1\n[Mute](https://x.test/2)": `{"attachments": [{"is_share": true, "ts": 1767366240, "title": "Alert", "title_link": "https://x.test/1",
		"actions": [{"type": "button", "text": "Mute", "url": "https://x.test/2"}]}]}`,
}

func TestAForwardBringsItsFilesAndAPreviewNothing(t *testing.T) {
	w, _, sink := start(t)
	w.Write(ops, chattest.Fields(t, `{"user": "U00000OWN", "text": "See", "attachments": [
		{"is_share": true, "text": "A chart", "files": [{"name": "chart.png", "url_private": "https://files.slack.com/1"}]},
		{"from_url": "https://x.test/", "title": "A page", "text": "Its own words"}]}`))
	if m := sink.AwaitMessage(t, "See"); m.Quote != "(forwarded message)\nA chart" || len(m.Files) != 1 {
		t.Errorf("heard %+v", m)
	}
}
