package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
)

const (
	pollWait = 50 * time.Second
	pageSize = 100 // of updates, which is Telegram's default and its most
)

// Run implements [chat.Adapter].
func (a *Adapter) Run(ctx context.Context, sink chat.Sink) error {
	return a.Keep(ctx, sink, a.lookUp, a.session)
}

// session stands in for the library's loop, which confirms an update as soon as
// a handler has been started for it.
func (a *Adapter) session(ctx context.Context, link *uplink.Link) error {
	self, err := call(ctx, a, (*bot.Bot).GetMe)
	if err != nil {
		return err
	}
	a.self.Store(self)
	if err := link.Arrange(ctx); err != nil {
		return err
	}
	a.offerCommands(ctx, link.Layout().Commands)
	for wait := time.Duration(0); ; {
		updates, err := a.poll(ctx, wait)
		if err != nil {
			return err
		}
		if err := a.store(ctx, link, updates); err != nil {
			return err
		}
		if wait == 0 && len(updates) < pageSize {
			wait = pollWait
			link.Online()
		}
	}
}

// offerCommands fills the menu. Commands can be typed without it.
func (a *Adapter) offerCommands(ctx context.Context, specs []chat.CommandSpec) {
	var menu []models.BotCommand
	for _, spec := range specs {
		name, _, _ := strings.Cut(spec.Name, " ")
		if !slices.ContainsFunc(menu, func(c models.BotCommand) bool { return c.Command == name }) {
			menu = append(menu, models.BotCommand{Command: name, Description: spec.Help})
		}
	}
	if menu == nil {
		return
	}
	if _, err := callWith(ctx, a, (*bot.Bot).SetMyCommands, &bot.SetMyCommandsParams{Commands: menu}); err != nil && ctx.Err() == nil {
		slog.Warn("the command menu was not set", "account", a.Account, "error", err)
	}
}

func (a *Adapter) poll(ctx context.Context, wait time.Duration) ([]update, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+15*time.Second)
	defer cancel()
	query := url.Values{
		"offset":          {strconv.FormatInt(a.offset, 10)},
		"timeout":         {strconv.Itoa(int(wait.Seconds()))},
		"allowed_updates": {`["message","edited_message","callback_query"]`},
	}
	response, err := uplink.Request{Service: "Telegram", URL: a.config.URL + "/bot" + a.config.Token + "/getUpdates?" + query.Encode()}.Do(ctx, a.config.Client)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		OK          bool
		Result      []update
		Description string
		Parameters  struct {
			RetryAfter int `json:"retry_after"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("reading Telegram's updates (%s): %w", response.Status, err)
	}
	if !answer.OK {
		return nil, a.failure(response.StatusCode, answer.Description, answer.Parameters.RetryAfter)
	}
	a.offset = 0 // it has been heard
	return answer.Result, nil
}

// store hands over updates in order. Messages in a row go together, so that a
// backlog is one turn.
func (a *Adapter) store(ctx context.Context, link *uplink.Link, updates []update) error {
	for len(updates) > 0 {
		n := 1
		for n < len(updates) && updates[0].Message != nil && updates[n].Message != nil {
			n++
		}
		var err error
		switch u := updates[0]; {
		case u.Message != nil:
			err = a.receive(ctx, link, updates[:n])
		case u.Edited != nil:
			if m, ok := a.read(u.Edited); ok {
				err = link.Edited(ctx, m)
			}
		case u.Press != nil && u.Press.Message != nil:
			a.pressed(ctx, link, u.Press)
		}
		if err != nil {
			return err
		}
		a.offset, updates = updates[n-1].ID+1, updates[n:]
	}
	return nil
}

func (a *Adapter) receive(ctx context.Context, link *uplink.Link, updates []update) error {
	var batch []chat.Message
	for _, u := range updates {
		if m, ok := a.read(u.Message); ok {
			if err := link.Learn(ctx, m); err != nil {
				return err
			}
			batch = append(batch, m)
		}
	}
	if batch == nil {
		return nil
	}
	return link.Receive(ctx, batch)
}

func (a *Adapter) pressed(ctx context.Context, sink chat.Sink, press *press) {
	answer := sink.Command(ctx, chat.Command{Place: a.placeOf(press.Message), Sender: person(&press.From), Line: press.Data})
	notice := &bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID}
	if parts := markdown.Split(answer, markdown.Plain, 200); len(parts) > 0 {
		notice.Text = parts[0]
	}
	// The command has run, and a press that waited out an absence is too old to answer.
	_, _ = callWith(ctx, a, (*bot.Bot).AnswerCallbackQuery, notice)
}
