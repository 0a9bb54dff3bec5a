// Package telegram is the adapter for Telegram's Bot API, by long polling.
//
// An update is confirmed only after it is stored, and Telegram keeps the rest
// for a day. A topic is a thread. Bots cannot read a chat's history, so a send
// whose answer was lost cannot be looked for. No error holds the token.
package telegram

import (
	"cmp"
	"context"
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

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Service is Telegram's name in addresses and in the configuration.
const Service chat.Service = "telegram"

// Config describes one bot.
type Config struct {
	Account chat.AccountID
	Token   string
	URL     string       // the Bot API server, if not Telegram's own
	Client  *http.Client // optional; without a timeout, as polls are long
}

// Adapter is one bot.
type Adapter struct {
	uplink.Keeper
	config Config
	self   atomic.Pointer[models.User]
	// uploaded holds the keys of messages whose file has gone ahead of their text.
	uploaded sync.Map
	// offset, which only Run uses, confirms every update before it. It is not
	// stored: repeats are harmless, and Telegram renumbers after a quiet week.
	offset int64
}

// New returns an adapter, which does nothing until it is used.
func New(config Config) *Adapter {
	config.URL = strings.TrimSuffix(cmp.Or(config.URL, "https://api.telegram.org"), "/")
	config.Client = cmp.Or(config.Client, http.DefaultClient)
	config.Token = strings.TrimSpace(config.Token)
	account := chat.Account{Service: Service, ID: config.Account}
	return &Adapter{
		Keeper: uplink.NewKeeper(account, uplink.NewPacer(uplink.Pace{Every: time.Second / 25, Burst: 5}, paceIn)),
		config: config,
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
	self, err := call(ctx, a, (*bot.Bot).GetMe)
	found := []chat.Finding{uplink.Finding("Telegram token", err, "check the network and the Bot API's URL")}
	if err != nil {
		return found
	}
	hook, err := call(ctx, a, (*bot.Bot).GetWebhookInfo)
	if err == nil && hook.URL != "" {
		err = webhookSet()
	}
	found = append(found, uplink.Finding("Telegram updates", err, "try again"))
	if !self.CanReadAllGroupMessages {
		const note = "Telegram privacy mode is on: in groups where the bot is no admin, it hears only commands and replies"
		found = append(found, chat.Finding{Subject: note})
	}
	return found
}

// requestTimeout bounds a request, the upload of a large file included.
const requestTimeout = 2 * time.Minute

// call makes one request through the library, and classifies its error.
func call[T any](ctx context.Context, a *Adapter, method func(*bot.Bot, context.Context) (T, error)) (result T, err error) {
	api, err := bot.New(a.config.Token, bot.WithSkipGetMe(), bot.WithServerURL(a.config.URL), bot.WithHTTPClient(requestTimeout, a.config.Client))
	if err != nil {
		return result, badToken()
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if result, err = method(api, ctx); err != nil {
		err = a.classify(err)
	}
	return result, err
}

// callWith is call for a method that takes parameters.
func callWith[P, T any](ctx context.Context, a *Adapter, method func(*bot.Bot, context.Context, P) (T, error), params P) (T, error) {
	return call(ctx, a, func(api *bot.Bot, ctx context.Context) (T, error) { return method(api, ctx, params) })
}

func (a *Adapter) classify(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return uplink.Unanswered("Telegram", err)
	}
	if limit, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		return a.failure(http.StatusTooManyRequests, limit.Message, limit.RetryAfter)
	}
	if moved, ok := errors.AsType[*bot.MigrateError](err); ok {
		return uplink.Gone(fmt.Errorf("the Telegram group has become the supergroup %d: use that ID", moved.MigrateToChatID))
	}
	for sentinel, status := range map[error]int{
		bot.ErrorBadRequest: http.StatusBadRequest, bot.ErrorUnauthorized: http.StatusUnauthorized,
		bot.ErrorForbidden: http.StatusForbidden, bot.ErrorNotFound: http.StatusNotFound,
	} {
		if errors.Is(err, sentinel) {
			return a.failure(status, strings.TrimPrefix(err.Error(), sentinel.Error()+", "), 0)
		}
	}
	if strings.Contains(err.Error(), "decode response") { // the library quotes the body, which may be a message
		return errors.New("the answer from Telegram was unreadable")
	}
	return a.failure(0, err.Error(), 0)
}

// failure classifies what Telegram said. Its codes are few, so the words count too.
func (a *Adapter) failure(status int, description string, retryAfter int) error {
	err := errors.New("from Telegram: " + strings.ReplaceAll(description, a.config.Token, "***"))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusNotFound:
		return badToken()
	case status == http.StatusConflict && says(err, "webhook is active"):
		return webhookSet()
	case status == http.StatusConflict:
		return uplink.Later(5*time.Second, errors.New("another program is polling with this Telegram token: stop it"))
	case says(err, "chat not found", "thread not found", "TOPIC_DELETED", "was kicked", "was deleted", "is deactivated", "not a member"):
		return uplink.Gone(err)
	}
	return uplink.ByStatus(status, time.Duration(retryAfter)*time.Second, err)
}

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func badToken() error {
	return uplink.Refused("Telegram does not know the bot token", "copy it again from @BotFather")
}

func webhookSet() error {
	return uplink.Refused("the Telegram bot has a webhook, which rules out polling",
		"remove it with the Bot API's deleteWebhook, or make another bot")
}
