package signal

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
)

const (
	// partLimit is about what Signal shows without "Read more". Past 2,000
	// bytes, signal-cli carries the rest in the way that Signal's apps expect.
	partLimit   = 1900
	uploadLimit = 100 << 20
	// placeholder stands in a text where a mention is shown.
	placeholder = "\uFFFC"
)

// Split implements [chat.Adapter]. The parts are plain text.
func (a *Adapter) Split(text string) []string { return markdown.Split(text, markdown.Plain, partLimit) }

// Send implements [chat.Adapter]. Signal has no buttons, so commands are shown.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	p := to(out.To)
	p.Message = out.Text + uplink.Typed(out.Buttons)
	if out.Mention.ID != "" && isGroup(out.To.Chat) {
		p.Message, p.Mentions = placeholder+" "+p.Message, []string{"0:1:" + string(out.Mention.ID)}
	}
	if file := out.File; file != nil {
		if len(file.Data) == 0 || len(file.Data) > uploadLimit {
			return "", uplink.Permanent(errors.New("a file on Signal must hold between 1 byte and 100 MB"))
		}
		mimeType, _, _ := strings.Cut(http.DetectContentType(file.Data), ";")
		content := base64.StdEncoding.EncodeToString(file.Data)
		p.Attachments = []string{"data:" + mimeType + ";filename=" + url.QueryEscape(file.Name) + ";base64," + content}
	}
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return "", err
	}
	var sent struct{ Timestamp json.Number }
	err := a.call(ctx, "send", p, &sent)
	return chat.MessageID(sent.Timestamp), err
}

// Typing implements [chat.Typist].
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	return a.call(ctx, "sendTyping", to(at), nil)
}

// Download implements [chat.Downloader], from the copy that signal-cli has saved.
func (a *Adapter) Download(ctx context.Context, attached chat.Attachment) (io.ReadCloser, error) {
	var file struct{ Data []byte }
	if err := a.call(ctx, "getAttachment", params{ID: attached.Ref}, &file); err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(file.Data)), nil
}
