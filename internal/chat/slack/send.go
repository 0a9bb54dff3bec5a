package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
)

const (
	partLimit   = 2950  // a section block's 3,000, less a mention
	answerLimit = 12000 // a command gets only five answers, so they are long
	keyEvent    = "justin_message"
)

// Split implements [chat.Adapter]. The parts are in Slack's mrkdwn.
func (a *Adapter) Split(text string) []string { return markdown.Split(text, markdown.Slack, partLimit) }

// Send implements [chat.Adapter]. For an upload it returns the file's ID, which
// is all that Slack tells.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return "", err
	}
	if out.File != nil {
		return a.upload(ctx, out)
	}
	p := compose(out)
	p.Thread, p.Metadata = out.To.Thread, metadata{keyEvent, map[string]any{"key": out.Key}}
	var sent struct{ TS chat.MessageID }
	err := a.call(ctx, "chat.postMessage", p, &sent)
	return sent.TS, err
}

// compose returns what a new message and an edit have in common.
func compose(out chat.Outgoing) params {
	return params{Channel: out.To.Chat, post: &post{Text: body(out)}, Blocks: blocks(out)}
}

func (a *Adapter) upload(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if len(out.File.Data) == 0 || out.File.Name == "" {
		return "", uplink.Permanent(errors.New("a file on Slack needs a name and some content"))
	}
	var slot struct {
		ID  chat.MessageID `json:"file_id"`
		URL string         `json:"upload_url"`
	}
	if err := a.call(ctx, "files.getUploadURLExternal", params{Filename: out.File.Name, Length: len(out.File.Data)}, &slot); err != nil {
		return "", err
	}
	request, err := a.fileRequest(slot.URL)
	if err == nil {
		request.Method, request.File, request.FileField = http.MethodPost, out.File, "file"
		err = a.api.Decode(ctx, request)
	}
	if err != nil {
		return "", err
	}
	p := params{ChannelID: out.To.Chat, Thread: out.To.Thread, Files: []uploaded{{slot.ID, out.File.Name}}}
	switch {
	case strings.Contains(out.Text, "://"): // an upload cannot turn previews off, but plain text has no links
		text := block{Type: "section", Text: plainText(plain(out.Text))}
		out.Text = ""
		p.Blocks = append([]block{text}, blocks(out)...)
	case len(out.Buttons) > 0:
		p.Blocks = blocks(out)
	default:
		p.Comment = body(out)
	}
	if err := a.call(ctx, "files.completeUploadExternal", p, nil); err != nil {
		return "", err
	}
	return slot.ID, nil
}

// Edit implements [chat.Editor].
func (a *Adapter) Edit(ctx context.Context, id chat.MessageID, out chat.Outgoing) error {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return err
	}
	if err := a.edits.Wait(ctx); err != nil {
		return uplink.Later(0, err)
	}
	p := compose(out)
	// Unlike a post, an update is parsed like a person's typing, and keeps its blocks, unless told not to.
	p.TS, p.Parse, p.Blocks = string(id), "none", append([]block{}, blocks(out)...)
	return unlessDeleted(a.call(ctx, "chat.update", p, nil))
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, id chat.MessageID) error {
	return unlessDeleted(a.call(ctx, "chat.delete", params{Channel: at.Chat, TS: string(id)}, nil))
}

func unlessDeleted(err error) error {
	if errors.Is(err, apiError("message_not_found")) {
		return nil
	}
	return err
}

// Typing implements [chat.Typist]. Slack lets an app show it only in a thread.
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	if at.Thread == "" {
		return nil
	}
	return a.call(ctx, "assistant.threads.setStatus", params{ChannelID: at.Chat, Thread: at.Thread, Status: "is typing…"}, nil)
}

// Download implements [chat.Downloader].
func (a *Adapter) Download(ctx context.Context, attached chat.Attachment) (io.ReadCloser, error) {
	request, err := a.fileRequest(attached.Ref)
	if err != nil {
		return nil, err
	}
	response, err := a.api.Do(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("downloading from Slack: %s", response.Status)
	case response.Request.URL.Query().Has("redir"):
		err = errors.New("the bot may not read this file: Slack answered with its sign-in page")
	default:
		return response.Body, nil
	}
	response.Body.Close()
	return nil, uplink.ByStatus(response.StatusCode, 0, err)
}

// fileRequest gives the bot's token to no server but Slack's.
func (a *Adapter) fileRequest(link string) (uplink.Request, error) {
	if !uplink.Leads(link, a.api.URL, "slack.com", "slack-gov.com") {
		return uplink.Request{}, uplink.Permanent(errors.New("the link to this file does not lead to Slack"))
	}
	return uplink.Request{URL: link, Header: a.bot}, nil
}

func body(out chat.Outgoing) string {
	if out.Mention.ID == "" {
		return out.Text
	}
	return "<@" + string(out.Mention.ID) + ">\n" + out.Text
}

func plainText(text string) label { return label{Type: "plain_text", Text: text, Emoji: new(false)} }

// blocks lays out a message that has buttons.
func blocks(out chat.Outgoing) []block {
	if len(out.Buttons) == 0 {
		return nil
	}
	var buttons []block
	for i, b := range out.Buttons {
		button := block{Type: "button", Action: strconv.Itoa(i), Value: b.Command, Text: plainText(b.Label)}
		if b.Danger {
			button.Style = "danger"
		}
		buttons = append(buttons, button)
	}
	text := label{Type: "mrkdwn", Text: cmp.Or(body(out), " "), Verbatim: true} // or @here would notify
	return []block{{Type: "section", Text: text}, {Type: "actions", Elements: buttons}}
}
