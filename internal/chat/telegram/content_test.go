package telegram_test

import (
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
}

func TestStartListsTheCommands(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	server.Say(group, owner, "/start")
	sink.AwaitMessage(t, "/help")
}

func TestARichMessageCanMentionTheBot(t *testing.T) {
	server, _, sink := start(t, chat.Layout{})
	server.Push("message", server.Message(group, owner, chattest.Fields(t,
		`{"rich_message": {"blocks": [{"type": "paragraph", "text": [{"type": "mention", "text": "@Justin_bot"}, ", see"]}]}}`)))
	if !sink.AwaitMessage(t, "@Justin_bot, see").Mentioned {
		t.Error("it is no mention")
	}
}
