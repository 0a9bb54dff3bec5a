package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"justin/internal/chat"
	"justin/internal/journal"
	"justin/internal/model"
	"justin/internal/text/clip"
	"justin/internal/tools"
	"justin/mindsets"
	"justin/workspaces"
)

const (
	downloadLimit = 100 << 20
	voiceLimit    = 25 << 20
	historyLimit  = 40_000
)

// expand adds a message's files, and the earlier messages of a thread that is new to justin.
func (h host) expand(ctx context.Context, m mindsets.Mindset, in journal.Input, message model.Message) model.Message {
	if in.Details.Before != "" {
		message.Text = h.preamble(ctx, in) + message.Text
	}
	for _, file := range in.Details.Files {
		path, err := h.download(ctx, m.Workspace, in.Details.Via, file)
		if err != nil {
			message.Text += fmt.Sprintf("\n[Attached %q, which could not be fetched: %v]", file.Name, err)
			continue
		}
		text, media := h.loadAttachment(ctx, in, m.Workspace.Reach(), path, file)
		message.Text += fmt.Sprintf("\n[Attached, saved as %s]\n%s", path, text)
		message.Media = append(message.Media, media...)
	}
	return message
}

// preamble returns the messages that came before an input in its thread, under a heading, or "" if there are none.
func (h host) preamble(ctx context.Context, in journal.Input) string {
	earlier, err := h.earlier(ctx, in)
	if err != nil {
		slog.Warn("earlier messages not read", "conversation", in.Conversation, "reason", err)
		earlier = "(they could not be read)\n"
	}
	switch {
	case earlier == "":
		return ""
	case in.Details.Before == chat.Next:
		return "[This thread so far]\n" + earlier + "\n"
	}
	return "[Earlier in this thread, already dealt with]\n" + earlier + "\n"
}

func (h host) earlier(ctx context.Context, in journal.Input) (string, error) {
	c, err := journal.View(h.Journal, func(tx *journal.Tx) journal.Conversation { return tx.Conversation(in.Conversation) })
	if err != nil {
		return "", err
	}
	historian, ok := h.Accounts.State(c.Address.Account).Adapter.(chat.Historian)
	if !ok {
		return "", nil
	}
	if _, err := h.Accounts.Await(ctx, c.Address.Account); err != nil {
		return "", err
	}
	messages, err := historian.Earlier(ctx, c.Address, in.Details.Before)
	if err != nil {
		return "", err
	}
	return journal.View(h.Journal, func(tx *journal.Tx) string {
		var text strings.Builder
		for _, m := range messages {
			place := chat.Place{Address: c.Address, Kind: c.Kind, Space: cmp.Or(in.Details.Space, m.Place.Space)}
			if m.Own {
				fmt.Fprintf(&text, "you: %s\n", m.Text)
			} else if h.Intake.Hears(tx, place, m.Sender) {
				fmt.Fprintf(&text, "%s: %s\n", m.Sender.Name, m.Text)
			}
		}
		return clip.Middle(text.String(), historyLimit)
	})
}

func (h host) download(ctx context.Context, into *workspaces.Workspace, via chat.Account, file chat.Attachment) (string, error) {
	downloader, ok := h.Accounts.State(via).Adapter.(chat.Downloader)
	switch {
	case !ok:
		return "", errors.New("its account is not connected")
	case file.Size > downloadLimit:
		return "", fmt.Errorf("it is over %d MiB", downloadLimit>>20)
	}
	body, err := downloader.Download(ctx, file)
	if err != nil {
		return "", err
	}
	defer body.Close()
	return into.SaveAttachment(file.Name, http.MaxBytesReader(nil, io.NopCloser(body), downloadLimit))
}

// loadAttachment returns as much of a saved file as a model can take in.
func (h host) loadAttachment(ctx context.Context, in journal.Input, reach workspaces.Reach, path string, file chat.Attachment) (string, []model.Media) {
	if strings.HasPrefix(file.Type, "audio/") {
		words, err := h.transcribe(ctx, in, reach, path)
		if err != nil {
			return fmt.Sprintf("(not transcribed: %v)", err), nil
		}
		return "It says: " + words, nil
	}
	result, err := tools.ReadFile(ctx, reach, path, 0)
	switch {
	case err != nil:
		return fmt.Sprintf("(%v)", err), nil
	case len(result.Media) > 0:
		return "", result.Media
	}
	return result.Text, nil
}

func (h host) transcribe(ctx context.Context, in journal.Input, reach workspaces.Reach, path string) (string, error) {
	transcribe := h.Settings().Transcribe
	if transcribe == nil {
		return "", errors.New("no provider that is set up can do it")
	}
	audio, err := reach.Bytes(path, voiceLimit)
	if err != nil {
		return "", err
	}
	words, used, err := transcribe(ctx, path, audio)
	if used.Tokens() > 0 || used.Cost > 0 { // some models are billed by time
		spend := func(tx *journal.Tx) { tx.Spend(journal.NewTurn(tx.Conversation(in.Conversation), in), used) }
		err = errors.Join(err, h.Journal.Update(spend))
	}
	return words, err
}
