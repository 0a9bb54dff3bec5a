package slack

import "justin/internal/chat"

// params are those of all the methods used. Each sets the few that it needs.
type params struct {
	*post
	Channel   chat.ChatID   `json:"channel"`
	ChannelID chat.ChatID   `json:"channel_id"` // as newer methods call it
	Thread    chat.ThreadID `json:"thread_ts"`
	TS        string        `json:"ts"`
	Blocks    []block       `json:"blocks"`
	Metadata  metadata      `json:"metadata,omitzero"`
	Parse     string        `json:"parse"`
	Status    string        `json:"status"`
	User      chat.UserID   `json:"user"`
	Users     chat.UserID   `json:"users"`

	Filename string     `json:"filename"`
	Length   int        `json:"length,omitzero"`
	Files    []uploaded `json:"files"`
	Comment  string     `json:"initial_comment"`

	Types        string `json:"types"`
	NoArchived   bool   `json:"exclude_archived,omitzero"`
	Oldest       string `json:"oldest"`
	WithMetadata int    `json:"include_all_metadata,omitzero"`
	Limit        int    `json:"limit,omitzero"`
	Cursor       string `json:"cursor"`
}

// post is a text to show. Unfurling stays false, so that Slack fetches no URL that a model wrote.
type post struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// response is the answer to a command.
type response struct {
	post
	Type    string `json:"response_type"`
	Replace bool   `json:"replace_original"`
	Thread  string `json:"thread_ts,omitzero"`
}

type uploaded struct {
	ID    chat.MessageID `json:"id"`
	Title string         `json:"title"`
}

// block is a part of a message's layout, or a button within one.
type block struct {
	Type     string  `json:"type"`
	Text     label   `json:"text,omitzero"`
	Elements []block `json:"elements,omitzero"`
	Action   string  `json:"action_id,omitzero"`
	Value    string  `json:"value,omitzero"`
	Style    string  `json:"style,omitzero"`
}

type label struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitzero"` // only plain text may have it
	Verbatim bool   `json:"verbatim,omitzero"`
}
