package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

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
	options := []slack.MsgOption{
		slack.MsgOptionText(body(out), false),
		slack.MsgOptionMetadata(slack.SlackMetadata{EventType: keyEvent, EventPayload: map[string]any{"key": out.Key}}),
		noPreview(),
	}
	if out.To.Thread != "" {
		options = append(options, slack.MsgOptionTS(string(out.To.Thread)))
	}
	if len(out.Buttons) > 0 {
		options = append(options, slack.MsgOptionBlocks(blocks(out)...))
	}
	_, ts, err := a.api.PostMessageContext(ctx, string(out.To.Chat), options...)
	return chat.MessageID(ts), classify(err)
}

// noPreview keeps Slack from fetching a URL that a model wrote.
func noPreview() slack.MsgOption {
	return slack.MsgOptionCompose(slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
}

func (a *Adapter) upload(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if len(out.File.Data) == 0 || out.File.Name == "" {
		return "", uplink.Permanent(errors.New("a file on Slack needs a name and some content"))
	}
	upload := slack.UploadFileParameters{
		Reader: bytes.NewReader(out.File.Data), FileSize: len(out.File.Data), Filename: out.File.Name, Title: out.File.Name,
		Channel: string(out.To.Chat), ThreadTimestamp: string(out.To.Thread), Blocks: slack.Blocks{BlockSet: blocks(out)},
	}
	switch {
	case strings.Contains(out.Text, "://"): // an upload cannot turn previews off, but plain text has no links
		text := slack.NewSectionBlock(slack.NewTextBlockObject(slack.PlainTextType, plain(out.Text), false, false), nil, nil)
		out.Text = ""
		upload.Blocks.BlockSet = append([]slack.Block{text}, blocks(out)...)
	case len(out.Buttons) == 0:
		upload.InitialComment = body(out)
	}
	file, err := a.api.UploadFileContext(ctx, upload)
	if err != nil {
		return "", classify(err)
	}
	return chat.MessageID(file.ID), nil
}

// Edit implements [chat.Editor].
func (a *Adapter) Edit(ctx context.Context, id chat.MessageID, out chat.Outgoing) error {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return err
	}
	if err := a.edits.Wait(ctx); err != nil {
		return uplink.Later(0, err)
	}
	// Unlike a post, an update is parsed like a person's typing unless told not to.
	_, _, _, err := a.api.UpdateMessageContext(ctx, string(out.To.Chat), string(id),
		slack.MsgOptionText(body(out), false), slack.MsgOptionParse(false), noPreview(), slack.MsgOptionBlocks(blocks(out)...))
	return unlessDeleted(err)
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, id chat.MessageID) error {
	_, _, err := a.api.DeleteMessageContext(ctx, string(at.Chat), string(id))
	return unlessDeleted(err)
}

func unlessDeleted(err error) error {
	if code(err) == "message_not_found" {
		return nil
	}
	return classify(err)
}

// Typing implements [chat.Typist]. Slack lets an app show it only in a thread.
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	if at.Thread == "" {
		return nil
	}
	return classify(a.api.SetAssistantThreadsStatusContext(ctx, slack.AssistantThreadsSetStatusParameters{
		ChannelID: string(at.Chat), ThreadTS: string(at.Thread), Status: "is typing…",
	}))
}

// Download implements [chat.Downloader]. The library gives the token to no host
// but Slack's. A failure shows on reading.
func (a *Adapter) Download(ctx context.Context, attached chat.Attachment) (io.ReadCloser, error) {
	r, w := io.Pipe()
	go func() { w.CloseWithError(classify(a.api.GetFileContext(ctx, attached.Ref, w))) }()
	return r, nil
}

func body(out chat.Outgoing) string {
	if out.Mention.ID == "" {
		return out.Text
	}
	return "<@" + string(out.Mention.ID) + ">\n" + out.Text
}

// blocks lays out a message that has buttons.
func blocks(out chat.Outgoing) []slack.Block {
	if len(out.Buttons) == 0 {
		return nil
	}
	var buttons []slack.BlockElement
	for i, b := range out.Buttons {
		button := slack.NewButtonBlockElement(strconv.Itoa(i), b.Command, slack.NewTextBlockObject(slack.PlainTextType, b.Label, false, false))
		if b.Danger {
			button.Style = slack.StyleDanger
		}
		buttons = append(buttons, button)
	}
	text := &slack.TextBlockObject{Type: slack.MarkdownType, Text: cmp.Or(body(out), " "), Verbatim: true} // or @here would notify
	return []slack.Block{slack.NewSectionBlock(text, nil, nil), slack.NewActionBlock("", buttons...)}
}
