package discord

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"time"
	"unicode/utf16"

	"github.com/bwmarrin/discordgo"

	"justin/internal/chat"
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
	Flags        unfetched              `json:"flags"`
	Nonce        string                 `json:"nonce,omitempty"`
	EnforceNonce bool                   `json:"enforce_nonce,omitempty"`
}

// unfetched are a message's flags, always sent with the one that keeps Discord
// from fetching the addresses in its text. A model could leak through one, and
// a fetch uses up a one-time link.
type unfetched discordgo.MessageFlags

func (f unfetched) MarshalJSON() ([]byte, error) {
	return json.Marshal(discordgo.MessageFlags(f) | discordgo.MessageFlagsSuppressEmbeds)
}

// notify is the one person whom a message may notify. Its zero value, nobody,
// is sent too, as Discord would otherwise obey every mention in the text.
type notify id

func (n notify) MarshalJSON() ([]byte, error) {
	allowed := map[string][]id{"parse": {}}
	if n != 0 {
		allowed["users"] = []id{id(n)}
	}
	return json.Marshal(allowed)
}

func compose(out chat.Outgoing) draft {
	d := draft{Content: out.Text, Notify: notify(parseID(out.Mention.ID)), Components: []discordgo.ActionsRow{}}
	if d.Notify != 0 {
		separator := " "
		if out.Text != "" && slices.Contains([]byte("#>-*`0123456789"), out.Text[0]) {
			separator = "\n" // headings, quotes, lists and fences must begin a line
		}
		d.Content = "<@" + id(d.Notify).String() + ">" + separator + out.Text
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
	units, fits := 0, 0
	for i, r := range text {
		if units < limit {
			fits = i
		}
		units += utf16.RuneLen(r)
		if units > limit {
			return text[:fits] + "…"
		}
	}
	return text
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12]) // a nonce has at most 25 characters
}

func paceOf(out chat.Outgoing) pace {
	if out.Background {
		return background
	}
	return urgent
}

// Send implements [chat.Adapter].
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	if !out.Background {
		defer a.rest.gate.replied()
	}
	body := compose(out)
	body.Nonce, body.EnforceNonce = digest(out.Key), true
	req := request{method: http.MethodPost, path: channelPath(target(out.To)) + "/messages", body: body, file: out.File, pace: paceOf(out)}
	var sent struct{ ID id }
	err := a.rest.do(ctx, req, &sent)
	if hasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread, discordgo.ErrCodeThreadIsLocked) {
		if err = a.setArchived(ctx, req.pace, target(out.To), false); err == nil {
			err = a.rest.do(ctx, req, &sent)
		}
	}
	if hasCode(err, discordgo.ErrCodeUnknownMessage) {
		// The nonce is that of a message which arrived and has been deleted. Any
		// ID of this moment stands for it as well as its own would.
		sent.ID, err = a.rest.idAt(time.Now()), nil
	}
	if err != nil {
		return "", a.explain(err, out.To)
	}
	return chat.MessageID(sent.ID.String()), nil
}

// Edit implements [chat.Editor]. A message keeps the file that it was sent
// with, and an archived thread is archived again afterwards.
func (a *Adapter) Edit(ctx context.Context, which chat.MessageID, out chat.Outgoing) error {
	in := target(out.To)
	req := request{method: http.MethodPatch, path: messagePath(in, parseID(which)), body: compose(out), pace: paceOf(out)}
	err := a.rest.do(ctx, req, nil)
	if hasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread) {
		if err = a.setArchived(ctx, req.pace, in, false); err == nil {
			err = a.rest.do(ctx, req, nil)
			_ = a.setArchived(ctx, req.pace, in, true) // failing that, Discord archives it in time
		}
	}
	return a.explain(unlessDeleted(err), out.To)
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, which chat.MessageID) error {
	err := a.rest.do(ctx, request{method: http.MethodDelete, path: messagePath(target(at), parseID(which)), pace: urgent}, nil)
	return a.explain(unlessDeleted(err), at)
}

// unlessDeleted takes a message that no longer exists for a success.
func unlessDeleted(err error) error {
	if hasCode(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel) {
		return nil
	}
	return err
}

// Typing implements [chat.Typist].
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	return a.rest.do(ctx, request{method: http.MethodPost, path: channelPath(target(at)) + "/typing", pace: background}, nil)
}
