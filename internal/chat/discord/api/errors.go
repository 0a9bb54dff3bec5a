package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"justin/internal/chat"
	"justin/internal/chat/uplink"
)

// Error codes for which discordgo has no name.
const (
	CodeUnknownTag     = 10087
	CodeNoSharedServer = 50278
	codeStarterPending = 40058
)

// What the owner has to do about a refused login.
const (
	portal    = "https://discord.com/developers/applications"
	TokenFix  = "open " + portal + ", choose the application, press Reset Token under Bot, and put the new token in .env"
	IntentFix = "open " + portal + `, choose the application, and turn on "Message Content Intent" under Bot, Privileged Gateway Intents`
)

var (
	// ErrToken is the refusal of the bot's token.
	ErrToken       = fmt.Errorf("%w: Discord does not accept the bot's token; %s", chat.ErrRefused, TokenFix)
	errRateLimited = errors.New("waiting for Discord's rate limit")
)

// apiError is an error as Discord words it.
type apiError struct {
	Code       int         `json:"code"`
	Message    string      `json:"message"`
	RetryAfter json.Number `json:"retry_after"`
	Global     bool        `json:"global"`

	status int
}

func (e *apiError) Error() string {
	return fmt.Sprintf("Discord answered %q (HTTP %d, code %d)", cmp.Or(e.Message, http.StatusText(e.status)), e.status, e.Code)
}

func (e *apiError) failure(wait time.Duration) *chat.Failure {
	outcome := chat.Permanent
	switch {
	case e.status >= http.StatusInternalServerError, e.status == http.StatusRequestTimeout:
		outcome = chat.Unknown
	case e.status == http.StatusTooManyRequests:
		outcome = chat.Later
	case e.Code == discordgo.ErrCodeUnknownChannel, e.Code == discordgo.ErrCodeUnknownGuild:
		outcome = chat.Gone
	case e.Code == codeStarterPending, e.Code == CodeUnknownTag, e.Code == discordgo.ErrCodeOpeningDirectMessagesTooFast:
		outcome, wait = chat.Later, time.Second
	case e.Code == discordgo.ErrCodeMaximumNumberOfActiveThreadsReached,
		e.Code == 0 && e.status == http.StatusForbidden: // a proxy's ban, which passes
		outcome, wait = chat.Later, time.Minute
	}
	return &chat.Failure{Outcome: outcome, Wait: wait, Err: e}
}

// HasCode reports whether Discord answered with one of these error codes.
func HasCode(err error, codes ...int) bool {
	e, ok := errors.AsType[*apiError](err)
	return ok && slices.Contains(codes, e.Code)
}

// Permanent returns a failure that no other attempt can cure.
func Permanent(format string, args ...any) error {
	return uplink.Permanent(fmt.Errorf(format, args...))
}

// loginError says why the gateway did not let the bot in.
func loginError(err error) error {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		switch closed.Code {
		case 4004:
			return ErrToken
		case 4014:
			return fmt.Errorf("%w: the bot may not read messages; %s", chat.ErrRefused, IntentFix)
		case 4010, 4011:
			return fmt.Errorf("%w: the bot is in too many servers for one connection (%d); use a bot of its own", chat.ErrRefused, closed.Code)
		case 4012, 4013:
			return fmt.Errorf("%w: Discord no longer accepts this way of logging in (%d); update justin", chat.ErrRefused, closed.Code)
		}
	}
	return fmt.Errorf("logging in to Discord's gateway: %w", err)
}
