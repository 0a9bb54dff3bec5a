// Package signal is the adapter for Signal, through signal-cli's HTTP daemon.
//
// The daemon acknowledges a message to Signal before it passes it on, and never
// repeats one. So a message that cannot be stored is held until it can, and
// only the end of the process in between loses it. Group IDs are kept byte for
// byte. A person goes by the number or UUID under which the layout lists them,
// and otherwise by their UUID; their DM has the same ID.
package signal

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Adapter is one Signal account.
type Adapter struct {
	uplink.Keeper
	number      string // as registered with signal-cli: "+15550100"
	api, events uplink.Client
}

// New returns an adapter, which does nothing until it is used.
func New(config uplink.Config, number string) *Adapter {
	api := config.API("signal-cli", "http://127.0.0.1:8080")
	return &Adapter{
		// Signal publishes no limits, and answers haste with a captcha.
		Keeper: uplink.NewKeeper(config.Account, uplink.NewPacer(uplink.Pace{Every: time.Second / 4, Burst: 10}, uplink.EverySecond)),
		number: number,
		api:    api,
		events: uplink.Client{Service: api.Service, HTTP: config.Client}, // a stream takes no timeout
	}
}

// isGroup goes by base64's padding, since a group's ID can start with a plus
// just as a number does.
func isGroup(id chat.ChatID) bool { return strings.HasSuffix(string(id), "=") }

// lookUp understands a group's ID, with or without "group:".
func (a *Adapter) lookUp(ref string) (chat.Place, bool) {
	id := chat.ChatID(strings.TrimPrefix(ref, "group:"))
	_, err := base64.StdEncoding.DecodeString(string(id))
	return chat.Place{Address: chat.Address{Account: a.Account, Chat: id}, Kind: chat.Channel}, err == nil && isGroup(id)
}

// Direct implements [chat.Messenger].
func (a *Adapter) Direct(_ context.Context, user chat.UserID) (chat.Address, error) {
	return chat.Address{Account: a.Account, Chat: chat.ChatID(user)}, nil
}

// params are those of every method that is used here.
type params struct {
	Account     string        `json:"account"`
	Group       chat.ChatID   `json:"groupId,omitempty"`
	Recipients  []chat.ChatID `json:"recipient,omitempty"`
	Message     string        `json:"message,omitempty"`
	Mentions    []string      `json:"mention,omitempty"`
	Attachments []string      `json:"attachments,omitempty"`
	ID          string        `json:"id,omitempty"`
}

func to(at chat.Address) params {
	if isGroup(at.Chat) {
		return params{Group: at.Chat}
	}
	return params{Recipients: []chat.ChatID{at.Chat}}
}

// call runs one of signal-cli's methods, and decodes what it gives into result, if any.
func (a *Adapter) call(ctx context.Context, method string, p params, result any) error {
	p.Account = a.number
	body := map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": p}
	answer := struct {
		ID     int
		Result any
		Error  *rpcError
	}{Result: result}
	switch err := a.api.Decode(ctx, uplink.Request{Method: http.MethodPost, URL: a.api.URL + "/api/v1/rpc", JSON: body}, &answer); {
	case err != nil:
		return classify(err)
	case answer.Error != nil:
		return answer.Error.classify()
	case answer.ID == 0:
		return wrongURL()
	}
	return nil
}

// classify takes no status for final, since the daemon refuses a message in the body of a success.
func classify(err error) error {
	answer, answered := errors.AsType[*uplink.StatusError](err)
	switch {
	case !answered:
		return err
	case answer.Status == http.StatusBadRequest:
		return unknownNumber()
	case answer.Status == http.StatusNotFound || answer.Status == http.StatusMisdirectedRequest:
		return wrongURL()
	}
	return answer
}

func wrongURL() error {
	return uplink.Refused("signal-cli does not answer at this URL", "use the host and port given to its --http option")
}

func unknownNumber() error {
	return uplink.Refused("signal-cli does not have this number", "write it as `signal-cli listAccounts` shows it")
}

// The codes of signal-cli's errors.
const (
	userError     = -1
	untrustedKey  = -4
	rateLimited   = -5
	invalidParams = -32602
)

type rpcError struct {
	Code    int
	Message string
	Data    struct {
		Response struct {
			Results []struct {
				Type              string
				RetryAfterSeconds int
			}
		}
	}
}

func (e *rpcError) classify() error {
	err := errors.New("from signal-cli: " + e.Message)
	var wait time.Duration
	seen := map[string]bool{}
	for _, r := range e.Data.Response.Results {
		seen[r.Type], wait = true, max(wait, time.Duration(r.RetryAfterSeconds)*time.Second)
	}
	says := func(phrase string) bool { return strings.Contains(e.Message, phrase) }
	switch {
	case seen["NETWORK_FAILURE"]: // reported as the user's error, though it passes
		return err
	case e.Code == rateLimited || seen["RATE_LIMIT_FAILURE"]:
		return uplink.Later(cmp.Or(wait, time.Minute), err)
	case e.Code == invalidParams && says("account"):
		return unknownNumber()
	case e.Code == untrustedKey:
		return uplink.Permanent(errors.New("the person's Signal safety number has changed: verify it, then run `signal-cli trust`"))
	case seen["UNREGISTERED_FAILURE"] || says("Group not found") || says("not a member") || says("is not registered"):
		return uplink.Gone(err)
	case e.Code == userError || e.Code == invalidParams || says("AttachmentInvalidException"):
		return uplink.Permanent(err)
	}
	return err
}
