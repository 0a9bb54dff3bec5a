package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"unicode/utf16"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
	"justin/internal/lazy"
)

const (
	partLimit    = 4000 // Telegram's 4,096, less a mention
	captionLimit = 1024
	uploadLimit  = 50 << 20
)

// Split implements [chat.Adapter]. The parts are in Telegram's HTML.
func (a *Adapter) Split(text string) []string {
	parts := markdown.Split(text, markdown.Telegram, partLimit)
	for i, part := range parts {
		// A @name notifies its owner unless it is code, and markup takes no room.
		parts[i] = mentionsAndExceptions().ReplaceAllStringFunc(part, func(match string) string {
			if match[0] == '@' {
				return "<code>" + match + "</code>"
			}
			return match
		})
	}
	return parts
}

// mentionsAndExceptions matches a @name, or a stretch in which none is a mention.
var mentionsAndExceptions = lazy.Regexp(`(?s)\B@\w+|<pre>.*?</pre>|<code>.*?</code>|<a .*?</a>|https?://[^\s<]+`)

// Send implements [chat.Adapter].
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if out.File != nil && len(out.File.Data) > uploadLimit {
		return "", uplink.Permanent(errors.New("the file is past Telegram's limit of 50 MB"))
	}
	if out.File != nil && len(utf16.Encode([]rune(body(out)))) > captionLimit {
		if _, done := a.uploaded.Load(out.Key); !done {
			if _, err := a.Send(ctx, chat.Outgoing{To: out.To, File: out.File}); err != nil {
				return "", err
			}
			a.uploaded.Store(out.Key, true)
		}
		out.File = nil
	}
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return "", err
	}
	method, p := "sendMessage", compose(out)
	p.Topic, p.Silent = out.To.Thread, out.Background
	if out.File != nil {
		method, p.Document = "sendDocument", out.File
	}
	var sent struct {
		ID json.Number `json:"message_id"`
	}
	if err := a.call(ctx, method, p, &sent); err != nil {
		return "", err
	}
	a.uploaded.Delete(out.Key)
	return chat.MessageID(sent.ID), nil
}

// Edit implements [chat.Editor].
func (a *Adapter) Edit(ctx context.Context, id chat.MessageID, out chat.Outgoing) error {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return err
	}
	out.File = nil // only text is edited
	p := compose(out)
	p.Message = id
	if err := a.call(ctx, "editMessageText", p, nil); !says(err, "message is not modified", "message to edit not found") {
		return err
	}
	return nil
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, id chat.MessageID) error {
	if err := a.call(ctx, "deleteMessage", params{Chat: at.Chat, Message: id}, nil); !says(err, "message to delete not found") {
		return err
	}
	return nil
}

// Typing implements [chat.Typist].
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	return a.call(ctx, "sendChatAction", params{Chat: at.Chat, Topic: at.Thread, Action: "typing"}, nil)
}

// Download implements [chat.Downloader]. Telegram gives bots files of up to 20 MB.
func (a *Adapter) Download(ctx context.Context, attached chat.Attachment) (io.ReadCloser, error) {
	var found struct {
		Path string `json:"file_path"`
	}
	if err := a.call(ctx, "getFile", params{File: attached.Ref}, &found); err != nil {
		return nil, err
	}
	return a.api.Open(ctx, uplink.Request{URL: a.api.URL + "/file" + a.path(found.Path)})
}

// compose returns what a new message and an edit have in common. Without
// previews, Telegram fetches no URL that a model wrote.
func compose(out chat.Outgoing) params {
	p := params{Chat: out.To.Chat, ParseMode: "HTML"}
	if out.File != nil {
		p.Caption = body(out)
	} else {
		p.Text, p.Previews.Off = body(out), true
	}
	var row []button
	for _, b := range out.Buttons {
		row = append(row, button{Text: b.Label, Data: b.Command})
	}
	if row != nil {
		p.Keyboard.Rows = [][]button{row}
	}
	return p
}

func body(out chat.Outgoing) string {
	if out.Mention.ID == "" || !isGroup(out.To.Chat) {
		return out.Text
	}
	return fmt.Sprintf("<a href=\"tg://user?id=%s\">%s</a>\n%s", url.QueryEscape(string(out.Mention.ID)), uplink.Label(out.Mention), out.Text)
}
