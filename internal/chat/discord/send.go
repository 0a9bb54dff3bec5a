package discord

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
	"justin/internal/chat/discord/api"
)

// Discord's limits on buttons.
const (
	buttonsPerRow = 5
	labelLimit    = 80
)

// draft is the body of every message that the bot creates or edits.
type draft struct {
	Content      string                 `json:"content"`
	Notify       notify                 `json:"allowed_mentions"`
	Components   []discordgo.ActionsRow `json:"components,omitzero"`
	Flags        noPreviews             `json:"flags"`
	Nonce        string                 `json:"nonce,omitempty"`
	EnforceNonce bool                   `json:"enforce_nonce,omitempty"`
}

// noPreviews are a message's flags, always sent with the one that keeps Discord
// from fetching the addresses in its text. A model could leak through one, and
// a fetch uses up a one-time link.
type noPreviews discordgo.MessageFlags

func (f noPreviews) MarshalJSON() ([]byte, error) {
	return json.Marshal(discordgo.MessageFlags(f) | discordgo.MessageFlagsSuppressEmbeds)
}

// notify is the one person whom a message may notify. Its zero value, nobody,
// is sent too, as Discord would otherwise obey every mention in the text.
type notify api.ID

func (n notify) MarshalJSON() ([]byte, error) {
	allowed := map[string][]api.ID{"parse": {}}
	if n != 0 {
		allowed["users"] = []api.ID{api.ID(n)}
	}
	return json.Marshal(allowed)
}

func compose(out chat.Outgoing) draft {
	d := draft{Content: out.Text, Notify: notify(api.ParseID(out.Mention.ID)), Components: []discordgo.ActionsRow{}}
	if d.Notify != 0 {
		separator := " "
		if out.Text != "" && slices.Contains([]byte("#>-*`0123456789"), out.Text[0]) {
			separator = "\n" // headings, quotes, lists and fences must begin a line
		}
		d.Content = "<@" + api.ID(d.Notify).String() + ">" + separator + out.Text
	}
	for buttons := range slices.Chunk(out.Buttons, buttonsPerRow) {
		var row discordgo.ActionsRow
		for _, b := range buttons {
			button := discordgo.Button{Label: cut(b.Label, labelLimit), CustomID: b.Command, Style: discordgo.SecondaryButton}
			if b.Danger {
				button.Style = discordgo.DangerButton
			}
			row.Components = append(row.Components, button)
		}
		d.Components = append(d.Components, row)
	}
	return d
}

// cut shortens text to a limit in UTF-16 units, the strictest of the ways in
// which Discord counts.
func cut(text string, limit int) string {
	units := utf16.Encode([]rune(text))
	if len(units) <= limit {
		return text
	}
	return strings.TrimSuffix(string(utf16.Decode(units[:limit-1])), "\ufffd") + "…" // without half a character
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12]) // a nonce has at most 25 characters
}

func paceOf(out chat.Outgoing) api.Pace {
	if out.Background {
		return api.Background
	}
	return api.Urgent
}

// Send implements [chat.Adapter].
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if !out.Background {
		defer a.rest.Replied()
	}
	body := compose(out)
	body.Nonce, body.EnforceNonce = digest(out.Key), true
	req := api.Request{Method: http.MethodPost, Path: api.ChannelPath(api.Target(out.To)) + "/messages", Body: body, File: out.File, Pace: paceOf(out)}
	var sent struct{ ID api.ID }
	err := a.rest.Do(ctx, req, &sent)
	if api.HasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread, discordgo.ErrCodeThreadIsLocked) {
		if err = a.setArchived(ctx, req.Pace, api.Target(out.To), false); err == nil {
			err = a.rest.Do(ctx, req, &sent)
		}
	}
	if api.HasCode(err, discordgo.ErrCodeUnknownMessage) {
		// The nonce is that of a message which arrived and has been deleted. Any
		// ID of this moment stands for it as well as its own would.
		sent.ID, err = a.rest.IDAt(time.Now()), nil
	}
	if err != nil {
		return "", a.explain(err, out.To)
	}
	return chat.MessageID(sent.ID.String()), nil
}

// Edit implements [chat.Editor]. A message keeps the file that it was sent
// with, and an archived thread is archived again afterwards.
func (a *Adapter) Edit(ctx context.Context, which chat.MessageID, out chat.Outgoing) error {
	in := api.Target(out.To)
	req := api.Request{Method: http.MethodPatch, Path: api.MessagePath(in, api.ParseID(which)), Body: compose(out), Pace: paceOf(out)}
	err := a.rest.Do(ctx, req, nil)
	if api.HasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread) {
		if err = a.setArchived(ctx, req.Pace, in, false); err == nil {
			err = a.rest.Do(ctx, req, nil)
			_ = a.setArchived(ctx, req.Pace, in, true) // failing that, Discord archives it in time
		}
	}
	return a.explain(unlessDeleted(err), out.To)
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, which chat.MessageID) error {
	err := a.rest.Do(ctx, api.Request{Method: http.MethodDelete, Path: api.MessagePath(api.Target(at), api.ParseID(which)), Pace: api.Urgent}, nil)
	return a.explain(unlessDeleted(err), at)
}

// unlessDeleted takes a message that no longer exists for a success.
func unlessDeleted(err error) error {
	if api.HasCode(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel) {
		return nil
	}
	return err
}

// Typing implements [chat.Typist].
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	return a.rest.Do(ctx, api.Request{Method: http.MethodPost, Path: api.ChannelPath(api.Target(at)) + "/typing", Pace: api.Background}, nil)
}

// explain adds the fix to a refusal for want of a permission.
func (a *Adapter) explain(err error, at chat.Address) error {
	switch {
	case api.HasCode(err, discordgo.ErrCodeCannotSendMessagesToThisUser, api.CodeNoSharedServer):
		return fmt.Errorf("%w: the person has to share a server with the bot, and allow direct messages from it", err)
	case api.HasCode(err, discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions, discordgo.ErrCodeThreadIsLocked):
		if c, known := a.directory.Channel(api.ParseID(at.Chat)); known {
			wanted := api.Needs(c, true)
			if api.HasCode(err, discordgo.ErrCodeThreadIsLocked) {
				wanted = api.ManageThreads
			}
			if missing := a.directory.Lacks(c, wanted); missing != 0 {
				return fmt.Errorf("%w: %s", err, api.Grant(missing, c))
			}
		}
	}
	return err
}
