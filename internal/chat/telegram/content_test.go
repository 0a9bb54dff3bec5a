package telegram_test

import (
	"strings"
	"testing"

	"justin/internal/chat"
	"justin/internal/chat/chattest"
)

var content = map[string]string{
	"Buy **nothing** ~~milk~~ at [the shop](https://x.test/)": `{"rich_message": {"blocks": [{"type": "paragraph", "text": ["Buy ", {"type": "bold", "text": "**nothing**"}, " ",
		{"type": "strikethrough", "text": "milk"}, " at ", {"type": "url", "text": "the shop", "url": "https://x.test/"}]}]}}`,
	"1. [x] one\n2. two": `{"rich_message": {"blocks": [{"type": "list", "items": [
		{"label": "1.", "value": 1, "has_checkbox": true, "is_checked": true, "blocks": [{"type": "paragraph", "text": "one"}]},
		{"label": "2.", "value": 2, "blocks": [{"type": "paragraph", "text": "two"}]}]}]}}`,
	"| a |  | c |\n| 1 | 2 | 3 |":           `{"rich_message": {"blocks": [{"type": "table", "cells": [[{"text": "a"}, {}, {"text": "c"}], [{"text": "1"}, {"text": "2"}, {"text": "3"}]]}]}}`,
	"(photo, which you cannot read)\nA cat": `{"rich_message": {"blocks": [{"type": "photo", "photo": [{"file_id": "1"}], "caption": {"text": "A cat"}}]}}`,
	"(poll Lunch?, Soup, Rice)":             `{"poll": {"type": "regular", "question": "Lunch?", "options": [{"text": "Soup"}, {"text": "Rice"}]}}`,
	"(checklist Trip, Pack)":                `{"checklist": {"title": "Trip", "tasks": [{"id": 1, "text": "Pack"}]}}`,
	"(dice 🎲, 4)":                           `{"dice": {"emoji": "🎲", "value": 4}}`,
	"Look\n(paid_media, which you cannot":   `{"caption": "Look", "paid_media": {"star_count": 1}}`,
	"(story, which you cannot read)":        `{"story": {"id": 1}, "forward_origin": {"type": "user"}}`,
	"said elsewhere":                        `{"text": "True?", "external_reply": {"origin": {"type": "channel"}}, "quote": {"text": "said elsewhere"}}`,
	"[here](https://x.test/q)": `{"text": "Open it", "reply_to_message": {"from": {"id": 1001}, "text": "here",
		"entities": [{"type": "text_link", "offset": 0, "length": 4, "url": "https://x.test/q"}]}}`,
	"~~see [this](https://x.test/) now~~": `{"caption": "see this now", "photo": [{"file_id": "1"}], "caption_entities": [
		{"type": "strikethrough", "offset": 0, "length": 12}, {"type": "text_link", "offset": 4, "length": 4, "url": "https://x.test/"},
		{"type": "strikethrough", "offset": 5, "length": 99}]}`,
	"<blockquote>Sell</blockquote> No": `{"text": "Sell No", "entities": [{"type": "blockquote", "offset": 0, "length": 4}]}`,
	"~~Monday~~": `{"text": "Why?", "reply_to_message": {"from": {"id": 1001}, "text": "Monday Tuesday"},
		"quote": {"text": "Monday", "entities": [{"type": "strikethrough", "offset": 0, "length": 6}]}}`,
	"(forwarded message from News, Bo)\nRain": `{"text": "Rain", "forward_origin": {"type": "channel", "chat": {"id": -1, "title": "News"}, "author_signature": "Bo"}}`,
	"(forwarded message from Cy)\nSun": `{"text": "True?", "reply_to_message": {"from": {"id": 1001}, "text": "Sun",
		"forward_origin": {"type": "hidden_user", "sender_user_name": "Cy"}}}`,
	"(poll 2+2?, 3 (votes: 1), 4 (votes: 12), correct answer: 4, Count them)": `{"poll": {"type": "quiz", "question": "2+2?", "correct_option_id": 1,
		"explanation": "Count them", "options": [{"text": "3", "voter_count": 1}, {"text": "4", "voter_count": 12}]}}`,
	"(poll Even?, 2, 3, correct answer: 2)": `{"poll": {"question": "Even?", "correct_option_ids": [0, 7], "options": [{"text": "2", "voter_count": 0}, {"text": "3"}]}}`,
	"(checklist Trip, [x] Pack, Go)":        `{"checklist": {"title": "Trip", "tasks": [{"id": 1, "text": "Pack", "completion_date": 5}, {"id": 2, "text": "Go", "completion_date": 0}]}}`,
	"(the task Go)": `{"text": "When?", "reply_to_checklist_task_id": 2,
		"reply_to_message": {"from": {"id": 1001}, "checklist": {"tasks": [{"id": 1, "text": "Pack"}, {"id": 2, "text": "Go"}]}}}`,
	"(added the tasks Eat)": `{"checklist_tasks_added": {"checklist_message": {"message_id": 1}, "tasks": [{"id": 3, "text": "Eat"}]}}`,
	"(unticked Go)": `{"checklist_tasks_done": {"marked_as_not_done_task_ids": [2],
		"checklist_message": {"message_id": 1, "checklist": {"tasks": [{"id": 2, "text": "Go"}]}}}}`,
	", EMAIL:ann@x.test, ":                        `{"contact": {"first_name": "Ann", "vcard": "BEGIN:VCARD\r\nEMAIL:ann@x.test\r\nEND:VCARD"}}`,
	"Nice\n(story by Ann, which you cannot read)": `{"text": "Nice", "reply_to_story": {"id": 1, "chat": {"id": 7, "first_name": "Ann"}}}`,
}

func TestStartGreetsAndListsTheCommands(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	server.Say(group, owner, "/start")
	if !sink.AwaitMessage(t, "/help").Greet {
		t.Error("it asks for no greeting")
	}
}

func TestAnAnonymousAdminIsExplainedOnce(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	server.Push("message", server.Message(group, "777000", object{"text": "news", "sender_chat": object{"id": -1009}, "is_automatic_forward": true}))
	for range 2 {
		server.Push("message", server.Message(group, owner, object{"text": "SECRET", "sender_chat": object{"id": -1001234567890},
			"from": object{"id": 1087968824, "is_bot": true}}))
	}
	server.Say(group, owner, "as myself")
	sink.AwaitMessage(t, "as myself")
	r := sink.Record()
	found := r.Arranged[len(r.Arranged)-1].Problems
	if len(r.Messages) != 1 || len(found) != 1 || !strings.Contains(found[0].Subject, string(group.Chat)) || !strings.Contains(found[0].Fix, "Remain Anonymous") {
		t.Errorf("heard %q, and found %+v", r.Texts(), found)
	}
}

func TestARichMessageCanMentionTheBot(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	server.Push("message", server.Message(group, owner, chattest.Fields(t,
		`{"rich_message": {"blocks": [{"type": "paragraph", "text": [{"type": "mention", "text": "@Justin_bot"}, ", see"]}]}}`)))
	if !sink.AwaitMessage(t, "@Justin_bot, see").Mentioned {
		t.Error("it is no mention")
	}
}
