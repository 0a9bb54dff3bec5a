package msteams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"justin/internal/chat"
	"justin/internal/chat/markdown"
	"justin/internal/chat/uplink"
)

const (
	partLimit = 8000 // within 28 KB in any script, the lowest limit that Teams has had
	// unnamed is the ID of an activity that Teams took without giving it one.
	unnamed chat.MessageID = "unnamed"
)

// Split implements [chat.Adapter].
func (a *Adapter) Split(text string) []string { return markdown.Split(text, markdown.Teams, partLimit) }

// Send implements [chat.Adapter]. Teams would split text with a card itself,
// and then name neither half, so the buttons follow as an activity of their own
// and the message's ID is that of both.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (chat.MessageID, error) {
	message := a.message(out)
	if out.File != nil {
		file, err := a.offer(out)
		if err != nil {
			return "", err
		}
		message.Attachments = []attachment{file}
	}
	if out.Background || len(out.Buttons) == 0 {
		message.Text += uplink.Typed(out.Buttons)
		return a.post(ctx, out, message)
	}
	text, sent := a.ahead.get(out.Key)
	if !sent {
		var err error
		if text, err = a.post(ctx, out, message); err != nil {
			return "", err
		}
		a.ahead.put(out.Key, text, 24*time.Hour)
	}
	buttons := a.activity("message", out.To)
	buttons.Attachments = []attachment{card(out.Buttons)}
	id, err := a.post(ctx, out, buttons)
	if err != nil {
		return "", err
	}
	a.ahead.values.Delete(out.Key)
	return text + " " + id, nil
}

func (a *Adapter) post(ctx context.Context, out chat.Outgoing, message activity) (chat.MessageID, error) {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return "", err
	}
	sent, err := a.call(ctx, http.MethodPost, activities(out.To, ""), message)
	if err != nil {
		return "", err
	}
	return cmp.Or(chat.MessageID(sent.ID), unnamed), nil
}

// Edit implements [chat.Editor]. Any buttons become commands to type.
func (a *Adapter) Edit(ctx context.Context, id chat.MessageID, out chat.Outgoing) error {
	if err := a.Pacer.Wait(ctx, out); err != nil {
		return err
	}
	text, buttons, _ := strings.Cut(string(id), " ")
	if err := a.Delete(ctx, out.To, chat.MessageID(buttons)); err != nil {
		return err
	}
	message := a.message(out)
	message.ID = text
	message.Text += uplink.Typed(out.Buttons)
	return a.change(ctx, http.MethodPut, out.To, chat.MessageID(text), message)
}

// Delete implements [chat.Editor].
func (a *Adapter) Delete(ctx context.Context, at chat.Address, id chat.MessageID) error {
	for one := range strings.FieldsSeq(string(id)) {
		if err := a.change(ctx, http.MethodDelete, at, chat.MessageID(one), nil); err != nil {
			return err
		}
	}
	return nil
}

// change alters one activity, unless that is gone or cannot be named.
func (a *Adapter) change(ctx context.Context, method string, at chat.Address, id chat.MessageID, body any) error {
	if id == unnamed {
		return nil
	}
	_, err := a.call(ctx, method, activities(at, id), body)
	if uplink.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// Typing implements [chat.Typist]. Teams shows none in a team's channel.
func (a *Adapter) Typing(ctx context.Context, at chat.Address) error {
	if isChannel(at.Chat) {
		return nil
	}
	_, err := a.call(ctx, http.MethodPost, activities(at, ""), a.activity("typing", at))
	return err
}

// Direct implements [chat.Messenger], for a person who has added the app.
func (a *Adapter) Direct(ctx context.Context, user chat.UserID) (chat.Address, error) {
	request := newConversation{Bot: a.self(), Members: []party{{ID: string(user)}}, TenantID: a.config.TenantID}
	request.ChannelData.Tenant.ID = a.config.TenantID
	dm, err := a.call(ctx, http.MethodPost, "/conversations", request)
	if err == nil && dm.ID == "" {
		err = errors.New("from Microsoft: no DM was opened")
	}
	return a.place(dm.ID).Address, err
}

// activity names the tenant, without which Teams can refuse what answers nobody.
func (a *Adapter) activity(kind string, at chat.Address) activity {
	return activity{Type: kind, From: a.self(), Conversation: conversation{ID: conversationID(at), TenantID: a.config.TenantID}}
}

// message notifies only by its entities; a tag in the text does nothing alone.
func (a *Adapter) message(out chat.Outgoing) activity {
	message := a.activity("message", out.To)
	message.Text, message.TextFormat = out.Text, "markdown"
	if out.Mention.ID != "" && !isDirect(out.To.Chat) {
		name := uplink.Label(out.Mention)
		mention := entity{Type: "mention", Text: "<at>" + name + "</at>", Mentioned: party{ID: string(out.Mention.ID), Name: name}}
		message.Text, message.Entities = mention.Text+"\n\n"+out.Text, []entity{mention}
	}
	return message
}

func card(buttons []chat.Button) attachment {
	actions := make([]action, len(buttons))
	for i, b := range buttons {
		actions[i] = action{Type: "Action.Execute", Title: b.Label, Verb: b.Command}
	}
	return attachment{
		ContentType: "application/vnd.microsoft.card.adaptive",
		Content:     adaptiveCard{Type: "AdaptiveCard", Version: "1.4", Body: []struct{}{}, Actions: actions},
	}
}

// conversationID names the thread, without which a message begins a new post.
func conversationID(at chat.Address) string {
	if at.Thread == "" {
		return string(at.Chat)
	}
	return string(at.Chat) + ";messageid=" + string(at.Thread)
}

// activities is the path of a message or, without an ID, of all at an address.
func activities(at chat.Address, id chat.MessageID) string {
	return strings.TrimSuffix("/conversations/"+url.PathEscape(conversationID(at))+"/activities/"+url.PathEscape(string(id)), "/")
}

type resource struct {
	party
	Conversations []conversation
}

// call makes a request under /v3, and returns the IDs in its answer.
func (a *Adapter) call(ctx context.Context, method, path string, body any) (answer resource, err error) {
	if a.serviceURL() == "" {
		return answer, uplink.Later(10*time.Second, errors.New("the bot has not heard from Teams yet, so has nowhere to send: write to it once"))
	}
	header, err := a.logIn(ctx)
	if err != nil {
		return answer, err
	}
	address := strings.TrimSuffix(a.serviceURL(), "/") + "/v3" + path
	err = a.api.Decode(ctx, uplink.Request{Method: method, URL: address, Header: header, JSON: body}, &answer)
	return answer, classify(err)
}

// classify goes by Microsoft's code, where a status says too little.
func classify(err error) error {
	refusal, ok := errors.AsType[*uplink.StatusError](err)
	if !ok {
		return err
	}
	var said struct{ Error struct{ Code string } }
	if json.Unmarshal(refusal.Body, &said) == nil && said.Error.Code != "" {
		err = fmt.Errorf("%w (%s)", err, said.Error.Code)
	}
	switch code := said.Error.Code; {
	case refusal.Status == http.StatusUnauthorized:
		return uplink.Refused(err.Error(), "check that the Azure Bot is single-tenant, has this app ID, and has its Teams channel on")
	case refusal.Status == http.StatusNotFound || code == "ConversationNotFound" || code == "BotNotInConversationRoster":
		return uplink.Gone(err)
	case refusal.Status == http.StatusPreconditionFailed: // two changes to one conversation at once
		return uplink.Later(0, err)
	}
	return err
}

func (a *Adapter) serviceURL() string { return *cmp.Or(a.service.Load(), new("")) }
