package telegram

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
)

const (
	pollWait = 50 * time.Second
	pageSize = 100 // of updates, which is Telegram's default and its most

	anonymousLimit = 20 // of groups, since anyone can add the bot to one
)

// Run implements [chat.Adapter].
func (a *Adapter) Run(ctx context.Context, sink chat.Sink) error {
	return a.Keep(ctx, sink, a.lookUp, a.session)
}

func (a *Adapter) session(ctx context.Context, link *uplink.Link) error {
	self := new(user)
	if err := a.call(ctx, "getMe", params{}, self); err != nil {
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
	var menu []command
	for _, spec := range specs {
		name, _, _ := strings.Cut(spec.Name, " ")
		if !slices.ContainsFunc(menu, func(c command) bool { return c.Name == name }) {
			menu = append(menu, command{name, spec.Help})
		}
	}
	if menu == nil {
		return
	}
	if err := a.call(ctx, "setMyCommands", params{Commands: menu}, nil); err != nil && ctx.Err() == nil {
		slog.Warn("the command menu was not set", "account", a.Account, "error", err)
	}
}

func (a *Adapter) poll(ctx context.Context, wait time.Duration) (updates []update, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait+15*time.Second)
	defer cancel()
	query := params{Offset: a.offset, Timeout: int(wait.Seconds()), Updates: []string{"message", "edited_message", "callback_query"}}
	if err = a.call(ctx, "getUpdates", query, &updates); err == nil {
		a.offset = 0 // it has been heard
	}
	return updates, err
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
			batch = append(batch, m)
		} else if err := a.explainAnonymous(ctx, link, u.Message); err != nil {
			return err
		}
	}
	if batch == nil {
		return nil
	}
	return link.Take(ctx, batch...)
}

// explainAnonymous says, once for a group, why what is written there in a chat's name is not heard.
func (a *Adapter) explainAnonymous(ctx context.Context, link *uplink.Link, in *message) error {
	f := chat.Finding{
		Subject: fmt.Sprintf("did not hear an anonymous sender in the chat %q", in.Chat.ID),
		Fix:     "Telegram does not say who it was: turn off Remain Anonymous in their admin rights, and write as a person, not as a channel",
	}
	if in.SenderChat == nil || in.Automatic || slices.Contains(a.anonymous, f) || len(a.anonymous) == anonymousLimit {
		return nil
	}
	slog.Warn(f.Subject, "account", a.Account, "fix", f.Fix)
	a.anonymous = append(a.anonymous, f)
	return link.Report(ctx, a.anonymous...)
}

func (a *Adapter) pressed(ctx context.Context, sink chat.Sink, press *press) {
	answer := sink.Command(ctx, chat.Command{Place: a.placeOf(press.Message), Sender: press.From.person(), Line: press.Data})
	notice := params{Press: press.ID}
	if parts := markdown.Split(answer, markdown.Plain, 200); len(parts) > 0 {
		notice.Text = parts[0]
	}
	// The command has run, and a press that waited out an absence is too old to answer.
	_ = a.call(ctx, "answerCallbackQuery", notice, nil)
}
