package telegram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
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
		parts[i] = mentionsAndExceptions.ReplaceAllStringFunc(part, func(match string) string {
			if match[0] == '@' {
				return "<code>" + match + "</code>"
			}
			return match
		})
	}
	return parts
}

// mentionsAndExceptions matches a @name, or a stretch in which none is a mention.
var mentionsAndExceptions = regexp.MustCompile(`(?s)\B@\w+|<pre>.*?</pre>|<code>.*?</code>|<a .*?</a>|https?://[^\s<]+`)

// Send implements [chat.Adapter].
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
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
	sent, err := a.post(ctx, out)
	if err != nil {
		return "", err
	}
	a.uploaded.Delete(out.Key)
	return chat.MessageID(strconv.Itoa(sent.ID)), nil
}

func (a *Adapter) post(ctx context.Context, out chat.Outgoing) (*models.Message, error) {
	if out.File == nil {
		return callWith(ctx, a, (*bot.Bot).SendMessage, &bot.SendMessageParams{
			ChatID: string(out.To.Chat), MessageThreadID: number(out.To.Thread),
			Text: body(out), ParseMode: models.ParseModeHTML, ReplyMarkup: keyboard(out.Buttons),
			LinkPreviewOptions: noPreview(), DisableNotification: out.Background,
		})
	}
	if len(out.File.Data) > uploadLimit {
		return nil, uplink.Permanent(errors.New("the file is past Telegram's limit of 50 MB"))
	}
	return callWith(ctx, a, (*bot.Bot).SendDocument, &bot.SendDocumentParams{
		ChatID: string(out.To.Chat), MessageThreadID: number(out.To.Thread),
		Caption: body(out), ParseMode: models.ParseModeHTML, ReplyMarkup: keyboard(out.Buttons),
		Document: &models.InputFileUpload{Filename: out.File.Name, Data: bytes.NewReader(out.File.Data)},
	})
}

// Edit implements [chat.Editor].
func (a *Adapter) Edit(ctx context.Context, id chat.MessageID, out chat.Outgoing) error {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return err
	}
	_, err := callWith(ctx, a, (*bot.Bot).EditMessageText, &bot.EditMessageTextParams{
		ChatID: string(out.To.Chat), MessageID: number(id),
		Text: body(out), ParseMode: models.ParseModeHTML, ReplyMarkup: keyboard(out.Buttons), LinkPreviewOptions: noPreview(),
	})
	if says(err, "message is not modified", "message to edit not found") {
		return nil
	}
	return err
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, id chat.MessageID) error {
	_, err := callWith(ctx, a, (*bot.Bot).DeleteMessage, &bot.DeleteMessageParams{ChatID: string(at.Chat), MessageID: number(id)})
	if says(err, "message to delete not found") {
		return nil
	}
	return err
}

// Typing implements [chat.Typist].
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	_, err := callWith(ctx, a, (*bot.Bot).SendChatAction, &bot.SendChatActionParams{
		ChatID: string(at.Chat), MessageThreadID: number(at.Thread), Action: models.ChatActionTyping,
	})
	return err
}

// Download implements [chat.Downloader]. Telegram gives bots files of up to 20 MB.
func (a *Adapter) Download(ctx context.Context, attached chat.Attachment) (io.ReadCloser, error) {
	found, err := callWith(ctx, a, (*bot.Bot).GetFile, &bot.GetFileParams{FileID: attached.Ref})
	if err != nil {
		return nil, err
	}
	return uplink.Download(ctx, a.config.Client, "Telegram", a.config.URL+"/file/bot"+a.config.Token+"/"+found.FilePath)
}

func body(out chat.Outgoing) string {
	if out.Mention.ID == "" || !isGroup(out.To.Chat) {
		return out.Text
	}
	return fmt.Sprintf("<a href=\"tg://user?id=%s\">%s</a>\n%s", url.QueryEscape(string(out.Mention.ID)), uplink.Label(out.Mention), out.Text)
}

// noPreview keeps Telegram from fetching a URL that a model wrote.
func noPreview() *models.LinkPreviewOptions { return &models.LinkPreviewOptions{IsDisabled: new(true)} }

func keyboard(buttons []chat.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	row := make([]models.InlineKeyboardButton, len(buttons))
	for i, b := range buttons {
		row[i] = models.InlineKeyboardButton{Text: b.Label, CallbackData: b.Command}
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{row}}
}

// number reads an ID that this package wrote; none is zero.
func number[ID ~string](id ID) int {
	n, _ := strconv.Atoi(string(id))
	return n
}
