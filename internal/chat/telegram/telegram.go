// Package telegram is the adapter for Telegram's Bot API, by long polling.
//
// An update is confirmed only after it is stored, and Telegram keeps the rest
// for a day. A topic is a thread. Bots cannot read a chat's history, so a send
// whose answer was lost cannot be looked for. No error holds the token.
package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Adapter is one bot.
type Adapter struct {
	uplink.Keeper
	token string
	api   uplink.Client
	self  atomic.Pointer[user]
	// uploaded holds the keys of messages whose file has gone ahead of their text.
	uploaded sync.Map
	// offset, which only Run uses, confirms every update before it. It is not
	// stored: repeats are harmless, and Telegram renumbers after a quiet week.
	offset int64
	// anonymous, which only Run uses, has a finding for each group with an unnamed sender.
	anonymous []chat.Finding
}

// New returns an adapter, which does nothing until it is used.
func New(config uplink.Config, token string) *Adapter {
	return &Adapter{
		Keeper: uplink.NewKeeper(config.Account, uplink.NewPacer(uplink.Pace{Every: time.Second / 25, Burst: 5}, paceIn)),
		api:    config.API("Telegram", "https://api.telegram.org"),
		token:  strings.TrimSpace(token),
	}
}

// paceIn keeps to one message a second in a DM, and twenty a minute in a group.
func paceIn(id chat.ChatID) uplink.Pace {
	if isGroup(id) {
		return uplink.Pace{Every: 4 * time.Second, Burst: 5}
	}
	return uplink.EverySecond(id)
}

func isGroup(id chat.ChatID) bool { return strings.HasPrefix(string(id), "-") }

// lookUp understands a chat's ID, and "CHAT:topic:TOPIC".
func (a *Adapter) lookUp(ref string) (chat.Place, bool) {
	id, topic, _ := strings.Cut(ref, ":topic:")
	_, notID := strconv.ParseInt(id, 10, 53) // longer numbers belong to other services
	_, notTopic := strconv.Atoi(cmp.Or(topic, "0"))
	return a.place(chat.ChatID(id), chat.ThreadID(topic)), notID == nil && notTopic == nil
}

func (a *Adapter) place(id chat.ChatID, topic chat.ThreadID) chat.Place {
	place := chat.Place{Address: chat.Address{Account: a.Account, Chat: id, Thread: topic}, Kind: chat.Direct}
	if isGroup(id) {
		place.Kind = chat.Channel
	}
	return place
}

// Direct implements [chat.Messenger]. A person's DM has their own ID.
func (a *Adapter) Direct(_ context.Context, user chat.UserID) (chat.Address, error) {
	return chat.Address{Account: a.Account, Chat: chat.ChatID(user)}, nil
}

// Link implements [chat.Linker]. Telegram has no links to basic groups.
func (a *Adapter) Link(at chat.Address) string {
	if group, ok := strings.CutPrefix(string(at.Chat), "-100"); ok {
		return "https://t.me/c/" + group + "/" + string(cmp.Or(at.Thread, "1"))
	}
	if self := a.self.Load(); self != nil && !isGroup(at.Chat) {
		return "https://t.me/" + self.Username
	}
	return ""
}

// Check implements [chat.Checker].
func (a *Adapter) Check(ctx context.Context, _ chat.Layout) []chat.Finding {
	var self user
	err := a.call(ctx, "getMe", params{}, &self)
	found := []chat.Finding{uplink.Finding("Telegram token", err, "check the network and the Bot API's URL")}
	if err != nil {
		return found
	}
	var hook struct{ URL string }
	if err = a.call(ctx, "getWebhookInfo", params{}, &hook); err == nil && hook.URL != "" {
		err = webhookSet()
	}
	found = append(found, uplink.Finding("Telegram updates", err, "try again"))
	if !self.ReadsAll {
		const note = "Telegram privacy mode is on: in groups where the bot is no admin, it hears only commands and replies"
		found = append(found, chat.Finding{Subject: note})
	}
	return found
}

// params are those of all the methods used. Each sets the few that it needs.
type params struct {
	Chat      chat.ChatID    `json:"chat_id"`
	Topic     chat.ThreadID  `json:"message_thread_id"`
	Message   chat.MessageID `json:"message_id"`
	Text      string         `json:"text"`
	Caption   string         `json:"caption"`
	ParseMode string         `json:"parse_mode"`
	Previews  previews       `json:"link_preview_options,omitzero"`
	Keyboard  keyboard       `json:"reply_markup,omitzero"`
	Silent    bool           `json:"disable_notification,omitzero"`
	Document  *chat.File     `json:"-"`
	Action    string         `json:"action"`
	File      string         `json:"file_id"`
	Press     string         `json:"callback_query_id"`
	Commands  []command      `json:"commands"`
	Offset    int64          `json:"offset,omitzero"`
	Timeout   int            `json:"timeout,omitzero"`
	Updates   []string       `json:"allowed_updates"`
}

type previews struct {
	Off bool `json:"is_disabled"`
}

type command struct {
	Name string `json:"command"`
	Help string `json:"description"`
}

// call runs a method, and decodes what it gives into result, if any.
func (a *Adapter) call(ctx context.Context, method string, p params, result any) error {
	answer := struct {
		OK     bool
		Result any
	}{Result: result}
	request := uplink.Request{Method: http.MethodPost, URL: a.api.URL + a.path(method), Form: p, File: p.Document, FileField: "document"}
	err := a.api.Decode(ctx, request, &answer)
	if refusal, ok := errors.AsType[*uplink.StatusError](err); ok {
		return a.classify(refusal)
	} else if err == nil && !answer.OK {
		return errors.New("the answer from Telegram was unreadable")
	}
	return err
}

// path is that of one of the bot's methods or files.
func (a *Adapter) path(name string) string {
	return "/bot" + url.PathEscape(a.token) + "/" + name
}

// classify goes by Telegram's words too, since its codes are few.
func (a *Adapter) classify(refusal *uplink.StatusError) error {
	var said struct {
		Description string
		Parameters  struct {
			RetryAfter int   `json:"retry_after"`
			MovedTo    int64 `json:"migrate_to_chat_id"`
		}
	}
	if json.Unmarshal(refusal.Body, &said) != nil { // a proxy's page, whose status says nothing about the request
		return refusal
	}
	err := errors.New("from Telegram: " + strings.ReplaceAll(said.Description, a.token, "***"))
	switch status := refusal.Status; {
	case status == http.StatusUnauthorized || status == http.StatusNotFound:
		return uplink.Refused("Telegram does not know the bot token", "copy it again from @BotFather")
	case status == http.StatusConflict && says(err, "webhook is active"):
		return webhookSet()
	case status == http.StatusConflict:
		return uplink.Later(5*time.Second, errors.New("another program is polling with this Telegram token: stop it"))
	case said.Parameters.MovedTo != 0:
		return uplink.Gone(fmt.Errorf("the Telegram group has become the supergroup %d: use that ID", said.Parameters.MovedTo))
	case says(err, "chat not found", "thread not found", "TOPIC_DELETED", "was kicked", "was deleted", "is deactivated", "not a member"):
		return uplink.Gone(err)
	}
	return uplink.ByStatus(refusal.Status, time.Duration(said.Parameters.RetryAfter)*time.Second, err)
}

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func webhookSet() error {
	return uplink.Refused("the Telegram bot has a webhook, which rules out polling",
		"remove it with the Bot API's deleteWebhook, or make another bot")
}
